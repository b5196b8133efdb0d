"""Commands for the ledger: what is believed, why, and the owner's rulings."""

from collections.abc import Iterator
from typing import Any

import click

from brain_daemon.interfaces.cli.output import Reply, alarming, bold, call, dim, plural, prints

_LISTED = 50
_STATES = "valid in-use decayed finding active session deprecated killed".split()
_AS_OF = click.option("--as-of", metavar="DATE", help="As it stood at the end of that day.")


def _flags(belief: Reply) -> list[str]:
    named = {
        "narration": belief["durability"] == "session",
        "decayed": belief["decayed"],
        "finding": belief["finding"] == "confirmed",
        "unconfirmed finding": belief["finding"] == "unconfirmed",
    }
    return [name for name, applies in named.items() if applies]


def standing(belief: Reply) -> str:
    if belief["status"] != "active":
        return f"{alarming(belief['status'].upper())} {belief['reason']}"
    against = f", {belief['against']} against" if belief["against"] else ""
    weighed = f"trust {belief['trust']:.2f}, {plural(belief['sources'], 'source')}{against}"
    return dim(", ".join([weighed, *_flags(belief)]))


def _show_claims(reply: Reply) -> Iterator[str]:
    shown = reply["claims"][:_LISTED] if len(reply["claims"]) == reply["total"] else reply["claims"]
    if shown:
        yield dim("id        trust  conf  sources  domain      claim")
    for belief in shown:
        marks = [belief["status"]] * (belief["status"] != "active") + _flags(belief)
        yield (
            f"{belief['id'][:8]}  {belief['trust']:5.2f}  {belief['confidence']:.2f}  "
            f"{belief['sources']:7}  {belief['domain']:<10}  {belief['text']}"
            + (bold(f" [{', '.join(marks)}]") if marks else "")
        )
    if more := reply["total"] - len(shown):
        yield dim(f"and {more:,} more, which --limit or --json lists")
    if not shown and any(click.get_current_context().params[key] for key in ("state", "domain")):
        yield "No claim matches."
    elif not shown:
        yield (
            "None yet. A claim is a note's `claim:` field, or a heading that states "
            "something, in memory/, learning/ or hypotheses/."
        )


@click.command()
@click.option("--all", is_flag=True, help="Also the killed, the deprecated and narration.")
@click.option("--domain", metavar="NAME", help="Only this domain's.")
@click.option(
    "--state", type=click.Choice(_STATES), metavar="STATE", help=f"Only: {', '.join(_STATES)}."
)
@_AS_OF
@click.option("--limit", type=int, help="How many.")
@prints(_show_claims)
def claims(**filters: Any) -> Reply:
    """List the valid beliefs, the most trusted first."""
    return call("claims", **filters)


def _show_why(reply: Reply) -> Iterator[str]:
    belief = reply["claim"]
    yield f"{bold(belief['text'])}  {dim(belief['id'][:8])}"
    yield from (f"  also worded: {wording}" for wording in belief["rewordings"])
    yield f"  {standing(belief)}"
    yield (
        f"  On {reply['as_of']}: confidence {belief['confidence']:.2f} "
        f"(alpha {belief['alpha']:.2f}, beta {belief['beta']:.2f}). "
        f"Half-life in {belief['domain']}: {reply['half_life_days']:g} days."
    )
    yield f"\n{bold('Evidence')}" + ("" if reply["evidence"] else "\n  none")
    for piece in reply["evidence"]:
        about = ", ".join([piece["source_type"], *["inherited"] * piece["inherited"]])
        weighed = f"{piece['polarity']:<7}  {piece['date']}  weight {piece['weight']:.2f}"
        yield f"  {weighed}  {piece['source']} {dim(f'({about})')}"
        paths = [path for path in piece["paths"] if path != piece["source"]]
        if paths:
            yield dim(
                f"           in {', '.join(paths[:3])}"
                + f" and {len(paths) - 3} more" * (len(paths) > 3)
            )
    if reply["ties"]:
        yield f"\n{bold('Ties')}"
    for tie in reply["ties"]:
        yield f"  {tie['relation']}: {tie['text']} " + dim(f"({tie['id'][:8]}, {tie['status']})")
    yield f"\n{bold('History')}"
    if earlier := len(reply["history"][:-_LISTED]):
        yield dim(f"  {earlier:,} earlier, which --json lists")
    yield from (f"  {dim(row['ts'][:10])}  {row['what']}" for row in reply["history"][-_LISTED:])


@click.command()
@click.argument("claim", nargs=-1, required=True)
@_AS_OF
@prints(_show_why)
def why(claim: tuple[str, ...], as_of: str | None) -> Reply:
    """Show a belief's evidence and history.

    CLAIM is its wording, the start of its id, or words that only it has.
    """
    return call("why", claim=" ".join(claim), as_of=as_of)


def _show_ruling(reply: Reply) -> Iterator[str]:
    yield reply["claim"]["text"]
    yield f"  {standing(reply['claim'])}"
    if not reply["changed"]:
        yield "Nothing changed."


@click.command()
@click.argument("claim")
@prints(_show_ruling)
def verify(claim: str) -> Reply:
    """Say that you have checked a belief, and it holds today.

    It counts as one fresh source, however often you do it, and restores a deprecated belief.
    CLAIM is its wording or the start of its id.
    """
    return call("verify", claim=claim)


@click.command()
@click.argument("claim")
@click.option("--why", help="What changed.")
@prints(_show_ruling)
def deprecate(claim: str, why: str | None) -> Reply:
    """Retire a belief that no longer holds.

    For one that was never true and must not come back, use kill.
    """
    return call("deprecate", claim=claim, why=why)


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--why", help="What changed.")
@prints(_show_ruling)
def supersede(old: str, new: str, why: str | None) -> Reply:
    """Retire a belief in favour of another.

    NEW is a claim in the ledger, or a new sentence.
    """
    return call("supersede", claim=old, by=new, why=why)


@click.command()
@click.argument("claim")
@prints(_show_ruling)
def unmerge(claim: str) -> Reply:
    """Part a claim from those that it was taken to reword.

    That includes a killed belief that it was mistaken for.
    """
    return call("unmerge", claim=claim)
