"""Commands for what waits for the owner."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    bold,
    call,
    dim,
    plural,
    prints,
    run_bare,
    show,
)

_LISTED_OF_A_KIND = 5
_KEYS = {"a": "approve", "r": "reject", "s": "snooze"}
# A key that only some kinds have, and what it is called.
_EXTRA_KEYS = {"contradiction": ("o", "the [o]lder holds")} | dict.fromkeys(
    ["adopt", "agent_kill", "agent_memory", "lesson"], ("e", "[e]dit and approve")
)


def _heading(group: Reply) -> str:
    choices = f"approve: {group['approve']}; reject: {group['reject']}"
    return f"{bold(group['title'])} ({group['count']:,})  {dim(choices)}"


def _item(item: Reply, *, in_full: bool) -> Iterator[str]:
    yield f"  {item['id']}  {item['summary']}"
    details = item["details"]
    if not in_full and len(details) > 3:
        details = [*details[:2], f"and {len(details) - 2} more lines"]
    yield from (dim(f"{'':14}{line}") for line in details)


def _show_queue(reply: Reply, *, in_full: bool) -> Iterator[str]:
    for group in reply["groups"]:
        yield _heading(group)
        items = [item for item in reply["items"] if item["kind"] == group["kind"]]
        for item in items[: None if in_full else _LISTED_OF_A_KIND]:
            yield from _item(item, in_full=in_full)
        if not in_full and (more := len(items[_LISTED_OF_A_KIND:])):
            yield dim(f"  and {more:,} more: brainctl review --kind {group['kind']}")
        yield ""
    snoozed = f" {reply['snoozed']:,} snoozed." if reply["snoozed"] else ""
    if reply["items"]:
        yield dim(
            f"Decide with `brainctl review -i`, or `review approve|reject|snooze ID`.{snoozed}"
        )
    else:
        yield f"Nothing waits for you.{snoozed}"


def _render(reply: Reply) -> Iterator[str]:
    if "decided" in reply:
        for row in reply["decided"]:
            yield f"{bold(row['decision'].capitalize())} {row['id']}. {row['result']}"
        yield from (
            f"{alarming('Not done')} {row['id']}: {row['error']}" for row in reply["failed"]
        )
    elif "items" in reply:
        asked = click.get_current_context().params
        yield from _show_queue(reply, in_full=bool(asked["kind"] or asked["in_full"]))


_PRINTS = prints(_render, is_no=lambda reply: bool(reply.get("failed")))


@_PRINTS
def _list(
    kind: str | None, snoozed: bool, interactive: bool, public_only: bool, **_: bool
) -> Reply:
    if not interactive:
        return call("review", kind=kind, snoozed=snoozed, public_only=public_only)
    if "--json" in sys.argv:
        raise UsageError("--interactive prints no JSON; leave one of the two out")
    _sit(call("review", kind=kind, snoozed=snoozed, public_only=public_only))
    return {}


@click.group(invoke_without_command=True)
@click.option("-i", "--interactive", is_flag=True, help="Go through them, a key for each.")
@click.option("--kind", shell_complete=completion.review_kinds, help="Only this kind, in full.")
@click.option("--all", "in_full", is_flag=True, help="All of each kind, not just the first five.")
@click.option("--snoozed", is_flag=True, help="Those that you have put off.")
@click.option(
    "--no-private", "public_only", is_flag=True, help="Leave out what agents may not see."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.pass_context
def review(context: click.Context, /, **options: Any) -> None:
    """Show what waits for your decision, the weightiest first."""
    run_bare(context, _list, options)


def _sit(queue: Reply) -> None:
    groups, decided = {group["kind"]: group for group in queue["groups"]}, 0
    for number, item in enumerate(queue["items"], 1):
        position = dim(f"{number} of {len(queue['items'])}")
        show(["", f"{position}  {_heading(groups[item['kind']])}", *_item(item, in_full=True)])
        try:
            decided += _put_to_the_owner(item)
        except click.Abort:
            break
    show(["", f"Decided {decided:,} of {plural(len(queue['items']), 'item')}."])


def _put_to_the_owner(item: Reply) -> bool:
    """Raises Abort when they quit."""
    extra, offer = _EXTRA_KEYS.get(item["kind"], ("a", ""))
    offers = filter(None, ["[a]pprove", offer, "[r]eject", "[s]nooze", "[n]ext", "[q]uit"])
    question, keys = (
        ", ".join(offers),
        click.Choice([*_KEYS, extra, "n", "q"], case_sensitive=False),
    )
    while (key := click.prompt(question, "n", type=keys, show_choices=False)) not in "nq":
        terms = {"keep": "older"} if key == "o" else {}
        terms |= {"wording": click.prompt("The belief, as a sentence")} if key == "e" else {}
        try:
            show(
                [
                    call("decide", id=item["id"], decision=_KEYS.get(key, "approve"), **terms)[
                        "result"
                    ]
                ]
            )
        except BrainError as error:
            show([alarming(str(error))])
        else:
            return True
    if key == "q":
        raise click.Abort
    return False


def _decide(decision: str, ids: tuple[str, ...], kind: str | None, **terms: Any) -> Reply:
    """Of several, one that cannot be decided stops no other."""
    if bool(ids) == bool(kind):
        raise UsageError("Give the ids that `brainctl review` shows, or --kind for all of a kind.")
    if terms.get("wording") and len(ids) != 1:
        raise UsageError("--as rewords one entry, so give one id.")
    chosen = ids or [item["id"] for item in call("review", kind=kind)["items"]]
    decided, failed = [], []
    for item in chosen:
        try:
            decided.append(call("decide", id=item, decision=decision, **terms))
        except BrainError as error:
            if len(ids) == 1:
                raise
            failed.append({"id": item, "error": str(error)})
    return {"decided": decided, "failed": failed, "notices": [] if chosen else ["None waits."]}


_IDS = click.argument("ids", metavar="ID...", nargs=-1)
_KIND = click.option("--kind", help="All that wait of this kind, in place of ids.")


@review.command("list")
@click.option("--kind", shell_complete=completion.review_kinds, help="Only this kind.")
@click.option("--all", "in_full", is_flag=True, help="All of each kind, not just the first five.")
@_PRINTS
def list_items(kind: str | None, **_: bool) -> Reply:
    """The same as `review` alone."""
    return call("review", kind=kind)


@review.command()
@_IDS
@_KIND
@click.option(
    "--keep", type=click.Choice(["newer", "older"]), help="Which side of a contradiction holds."
)
@click.option(
    "--as", "wording", metavar="SENTENCE", help="Take it in these words. For a jot, its note."
)
@_PRINTS
def approve(ids: tuple[str, ...], kind: str | None, **terms: Any) -> Reply:
    """Carry out what is proposed."""
    return _decide("approve", ids, kind, **terms)


@review.command()
@_IDS
@_KIND
@_PRINTS
def reject(ids: tuple[str, ...], kind: str | None) -> Reply:
    """Turn a proposal down for good."""
    return _decide("reject", ids, kind)


@review.command()
@_IDS
@_KIND
@click.option("--days", type=int, default=7, show_default=True, help="For how long.")
@_PRINTS
def snooze(ids: tuple[str, ...], kind: str | None, days: int) -> Reply:
    """Put a proposal off."""
    return _decide("snooze", ids, kind, days=days)


def _show_adoption(reply: Reply) -> Iterator[str]:
    for row in reply["entries"]:
        read = row["belief"] or f"{alarming('not understood:')} {row['entry'][:100]}"
        yield f"{row['kind']:<11} {read} " + dim(f"({row['path']}, line {row['line']})")
    if reply["entries"]:
        yield (
            f"\n{reply['proposed']:,} proposed, {reply['not_understood']:,} not understood. "
            "None is in effect yet. Go through them: brainctl review -i --kind adopt"
        )
    else:
        yield "No entry is left to adopt. For a list under another name, give FILE and --kind."


@click.command()
@click.argument("file", shell_complete=completion.paths, required=False)
@click.option(
    "--kind",
    type=click.Choice(["kills", "findings", "hypotheses", "predictions"]),
    help="What FILE holds.",
)
@prints(_show_adoption)
def adopt(file: str | None, kind: str | None) -> Reply:
    """Propose the beliefs in your own lists, for you to confirm.

    It reads headings, lists and tables in the notes that are named like a kill list, findings,
    hypotheses or predictions, or in FILE.
    """
    is_here = file is not None and Path(file).exists()
    return call("adopt", file=str(Path(file).absolute()) if file and is_here else file, kind=kind)
