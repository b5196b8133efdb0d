"""Commands for the kill list."""

from collections.abc import Iterator

import click

from brain_daemon.core.values import epitaph, read_dollars
from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    call,
    dim,
    plural,
    prints,
    text_or_stdin,
)


def disproof(kill: Reply, indent: str = "") -> Iterator[str]:
    when = dim(f"({epitaph(kill['date'], kill['cost'])})")
    yield f"{indent}{alarming('KILLED')} {kill['claim']} {when}"
    for label, key in (
        ("why", "why"),
        ("revive if", "revive_if"),
        ("rule", "rule"),
        ("in", "quote"),
    ):
        if kill.get(key):
            yield f"{indent}  {label}: " + (f'"{kill[key]}"' if key == "quote" else kill[key])


def show_check(reply: Reply) -> Iterator[str]:
    for match in reply["matches"]:
        yield from disproof(match)
    if not reply["matches"]:
        yield f"No match among {plural(reply['kills_checked'], 'killed belief')}."


@click.command()
@click.argument("text", nargs=-1, required=True)
@prints(show_check, is_no=lambda reply: bool(reply["matches"]))
def check(text: tuple[str, ...]) -> Reply:
    """Does this bring back a killed belief? Exits 1 if so.

    TEXT is a proposal, a question or a long text; - reads standard input.
    """
    return call("check", text=text_or_stdin(text))


def _show_kill(reply: Reply) -> Iterator[str]:
    yield from disproof(reply)
    if not reply["changed"]:
        yield "It was already on the list; nothing changed."


@click.command()
@click.argument("claim")
@click.option("--why", required=True, help="What disproved it.")
@click.option("--cost", metavar="USD", help="What believing it cost.")
@click.option("--rule", metavar="EXPR", help="Veto the trades that match: 'price > 0.80'.")
@click.option("--revive-if", metavar="TEXT", help="What would change your mind.")
@prints(_show_kill)
def kill(claim: str, why: str, cost: str | None, rule: str | None, revive_if: str | None) -> Reply:
    """Add a belief to the kill list, or amend its entry.

    Word CLAIM as you believed it: "Weekend spreads are tight enough for market making".
    """
    dollars = None if cost is None else read_dollars(cost)
    return call("kill", claim=claim, why=why, cost=dollars, rule=rule, revive_if=revive_if)


@click.command()
@click.argument("claim")
@click.option("--why", help="What changed your mind.")
@prints(lambda reply: [f"{'Revived' if reply['changed'] else 'Already revived'}: {reply['claim']}"])
def revive(claim: str, why: str | None) -> Reply:
    """Lift a kill, and its rule.

    CLAIM is its wording, or the start of its id.
    """
    return call("revive", claim=claim, why=why)


def _show_kills(reply: Reply) -> Iterator[str]:
    for entry in reply["kills"]:
        yield from disproof(entry)
        yield dim(f"  id: {entry['id'][:12]}")
    if not reply["kills"]:
        yield 'The kill list is empty. Add to it with: brainctl kill "BELIEF" --why "REASON"'


@click.command()
@prints(_show_kills)
def kills() -> Reply:
    """List the killed beliefs."""
    return call("kills")
