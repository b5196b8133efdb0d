"""Commands for the event log."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from brain_daemon.core.errors import UsageError
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.kills import disproof
from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    bold,
    call,
    dim,
    plural,
    prints,
    text_or_stdin,
)


@click.group()
def event() -> None:
    """Record, find, govern and move events."""


def _payload(text: str | None, file: str | None, from_stdin: bool) -> Any:
    if [text is not None, file is not None, from_stdin].count(True) != 1:
        raise UsageError("Give one of --payload, --payload-file and --payload-stdin.")
    if text is None:
        from brain_daemon.core.encoding import decode

        text = decode(Path(file).read_bytes()).text if file else text_or_stdin(("-",))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The payload is not JSON: {error}") from error


@event.command()
@click.option("--source", required=True, help="Where it comes from.")
@click.option("--type", required=True, help="What kind of event it is.")
@click.option("--payload", metavar="JSON", help="An object with a `summary`.")
@click.option(
    "--payload-file",
    metavar="FILE",
    shell_complete=completion.paths,
    help="Read the payload from this file.",
)
@click.option("--payload-stdin", is_flag=True, help="Read the payload from standard input.")
@click.option("--actor", help="Who did it.")
@click.option("--ts", metavar="TIME", help="When it happened, if not now.")
@click.option(
    "--attachment", "attachment_uri", metavar="URI", help="A file or page that it is about."
)
@click.option("--dedupe-key", help="Recording this key again adds nothing.")
@click.option(
    "--corrects", type=int, metavar="ID", help="An earlier event that this one supersedes."
)
@prints(
    lambda reply: [
        f"{'Already recorded as' if reply['deduped'] else 'Recorded'} event {reply['event_id']}."
    ]
)
def record(
    payload: str | None, payload_file: str | None, payload_stdin: bool, **fields: Any
) -> Reply:
    """Append an event to the log."""
    return call("record_event", payload=_payload(payload, payload_file, payload_stdin), **fields)


def _filtered(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--until", metavar="TIME", help="Up to and including this date or time."),
        click.option("--since", metavar="TIME", help="From this date or time on."),
        click.option("--actor", help="Only by this actor."),
        click.option("--type", help="Only of this type."),
        click.option("--source", help="Only from this source."),
    ):
        command = option(command)
    return command


def _show_events(reply: Reply) -> Iterator[str]:
    for row in reply["events"]:
        payload = json.dumps(row["payload"], ensure_ascii=False)
        yield f"{row['id']} {dim(row['ts'])} {row['source']} {row['type']} {payload[:160]}"
    if not reply["events"]:
        yield "No event matches."


@event.command()
@_filtered
@click.option("--limit", type=int, default=100, show_default=True, help="How many.")
@click.option("--order", type=click.Choice(["desc", "asc"]), default="desc", help="By time.")
@prints(_show_events)
def query(**filters: Any) -> Reply:
    """List events."""
    return call("query_events", **filters)


def show_record(row: Reply) -> Iterator[str]:
    standing = [row["provenance_status"], row["review_status"].replace("_", " ")]
    standing += [row["lifecycle_status"]] * (row["lifecycle_status"] != "active")
    standing += ["questioned"] * row.get("questioned", False)
    about = f"{row['ts'][:10]}, {row['source']} {row['type']}; {', '.join(standing)}"
    yield f"{bold('event ' + str(row['id']))}  {dim(about)}"
    for kill in row.get("killed", []):
        yield from disproof(kill, "   ")
    yield f"   {row['summary']}"


@event.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--source", help="Only from this source.")
@click.option("--limit", type=int, default=10, show_default=True, help="How many.")
@click.option("--session", is_flag=True, help="Include edits and narration.")
@prints(
    lambda reply: (
        [line for row in reply["events"] for line in show_record(row)] or ["No event matches."]
    )
)
def search(query: tuple[str, ...], **options: Any) -> Reply:
    """Search recorded events by words and by meaning."""
    return call("search_events", query=text_or_stdin(query), **options)


def _show_in_full(reply: Reply) -> Iterator[str]:
    yield from show_record(reply)
    names = (
        "channel",
        "actor",
        "attachment_uri",
        "sensitivity_tier",
        "memory_type",
        "stale_after",
        "note",
    )
    yield from (f"   {name.replace('_', ' ')}: {reply[name]}" for name in names if reply[name])
    uses = [use for use in ("evidence", "instruction") if reply[f"can_use_as_{use}"]]
    yield f"   can be used as: {', '.join(uses) or 'nothing'}"
    for edge in reply["edges"]:
        state = f"{edge['review_status']}, weight {edge['weight_now']:.2f}"
        state += "" if edge["live"] else ", not live"
        yield f"   {edge['from_event_id']} {edge['relation']} {edge['to_event_id']}  {dim(state)}"
    yield from json.dumps(reply["payload"], indent=2, ensure_ascii=False).split("\n")


_of_an_event = click.argument("event_id", metavar="ID", type=int)


@event.command()
@_of_an_event
@prints(_show_in_full)
def show(event_id: int) -> Reply:
    """Show a recorded event, with its governance and its edges."""
    return call("show_event", id=event_id)


@event.command()
@_of_an_event
@click.option(
    "--review",
    "review_status",
    help="confirmed, evidence_only, restricted, rejected, stale, merged or pending.",
)
@click.option(
    "--lifecycle", "lifecycle_status", help="active, stale, superseded, disputed or rejected."
)
@click.option(
    "--sensitivity", "sensitivity_tier", help="public, internal, confidential or restricted."
)
@click.option("--memory-type", help="decision, lesson, constraint and so on.")
@click.option("--stale-after", metavar="TIME", help="When it stops being current.")
@click.option(
    "--evidence/--no-evidence",
    "can_use_as_evidence",
    default=None,
    help="Whether searches may find it.",
)
@click.option(
    "--instruction/--no-instruction",
    "can_use_as_instruction",
    default=None,
    help="Whether agents may act on it.",
)
@prints(_show_in_full)
def govern(event_id: int, **changes: Any) -> Reply:
    """Say how far a recorded event is trusted, and who may see it."""
    return call("govern_event", id=event_id, **changes)


@event.command()
@click.argument("from_event_id", metavar="FROM", type=int)
@click.argument("relation")
@click.argument("to_event_id", metavar="TO", type=int)
@click.option("--why", "rationale", help="The reason.")
@click.option("--weight", type=float, help="From 0 to 1; at 0 the edge is off.  [default: 0.5]")
@click.option("--valid-from", metavar="TIME", help="When it starts to hold.")
@click.option("--valid-until", metavar="TIME", help="When it stops.")
@click.option(
    "--decay", "decay_weight", type=float, help="The weight that it loses each day after that."
)
@prints(lambda reply: [f"{'Made' if reply['created'] else 'Replaced'} edge {reply['edge_id']}."])
def link(**edge: Any) -> Reply:
    """Say how one event bears on another.

    RELATION is supports, contradicts, evolved_into, supersedes, depends_on, related_to, informs or
    triggered_by.
    """
    return call("link_events", **edge)


@event.command()
@_of_an_event
@click.option("--why", help="The reason, which is logged.")
@click.option("--secret-stdin", is_flag=True, help="Take out only the text on standard input.")
@prints(
    lambda reply: [
        f"Event {reply['event_id']} {'is' if reply['changed'] else 'was already'} redacted."
    ]
)
def redact(event_id: int, why: str | None, secret_stdin: bool) -> Reply:
    """Wipe an event that holds a secret, from the log and the index. It cannot be undone."""
    if sys.stdin.isatty() and not secret_stdin:
        for row in call("export_events", after=max(0, event_id - 1), limit=1)["events"]:
            click.confirm(
                f"Wipe {row['source']} {row['type']} of {row['ts'][:10]}, "
                f"{json.dumps(row['payload'])[:200]}?",
                abort=True,
                err=True,
            )
    secret = text_or_stdin(("-",)).strip() if secret_stdin else None
    return call("redact_event", id=event_id, why=why, secret=secret)


def _pages(filters: dict[str, Any]) -> Iterator[Reply]:
    after = 0
    while page := call("export_events", after=after, **filters)["events"]:
        yield from page
        after = page[-1]["id"]


@event.command()
@_filtered
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    shell_complete=completion.paths,
    help="Write a new file, and not to standard output.",
)
@prints(
    lambda reply: [f"Wrote {plural(reply['count'], 'event')} to {reply['path']}"] if reply else []
)
def export(output: str | None, **filters: Any) -> Reply:
    """Write the log as one JSON object a line, with governance and edges."""
    if output is None and click.get_current_context().params["as_json"]:
        return {"events": list(_pages(filters))}
    if output is None:
        sys.stdout.writelines(json.dumps(row) + "\n" for row in _pages(filters))
        return {}
    path, count = Path(output).expanduser().absolute(), 0
    path.touch(0o600, exist_ok=False)
    try:
        with path.open("w") as stream:
            for row in _pages(filters):
                stream.write(json.dumps(row) + "\n")
                count += 1
    except BaseException:  # Half an export must not pass for a whole one.
        path.unlink()
        raise
    return {"path": str(path), "count": count}


def _show_import(reply: Reply) -> Iterator[str]:
    others = (
        plural(reply[f"{noun}s".replace(" ", "_")], noun)
        for noun in ("edge", "review action", "trace")
    )
    yield (
        f"Imported {plural(reply['imported'], 'event')}, {', '.join(others)}. "
        f"{reply['already_here']:,} events were here already; "
        f"{plural(reply['skipped'], 'row')} skipped."
    )


@event.command("import")
@click.argument("file", shell_complete=completion.paths)
@prints(_show_import)
def import_(file: str) -> Reply:
    """Take in an Open Brane events.db, or an export. Doing so again adds only what is new."""
    return call("import_events", file=str(Path(file).expanduser().absolute()))


def _show_decisions(reply: Reply) -> Iterator[str]:
    for row in reply["decisions"]:
        yield from show_record(row)
        for edge in row["contradictions"]:
            unreviewed = dim(" (an agent says so; not reviewed)") * (
                edge["review_status"] == "pending"
            )
            yield f"   {alarming('contradicted')} by event {edge['from_event_id']}{unreviewed}:"
            yield f"     {edge['summary']}"
    if not reply["decisions"]:
        is_filtered = click.get_current_context().params["questioned"]
        yield "No decision is in question." if is_filtered else "No event of the type `decision`."


@click.command()
@click.option("--questioned", is_flag=True, help="Only those under a live contradiction.")
@prints(_show_decisions)
def decisions(questioned: bool) -> Reply:
    """List the active decisions among the events."""
    return call("decisions", questioned=questioned)
