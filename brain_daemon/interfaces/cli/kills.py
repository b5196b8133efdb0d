"""Commands for the kill list."""

from collections.abc import Iterator

import click

from brain_daemon.core.errors import UsageError
from brain_daemon.core.values import epitaph, read_dollars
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

_INCOMPLETE = 3
_GENERATED = ("*.lock", "*-lock.json", "*-lock.yaml", "*.min.js", "*.map", "*.svg")


def disproof(kill: Reply, indent: str = "") -> Iterator[str]:
    when = dim(f"({epitaph(kill['date'], kill['cost'])})")
    verdict = alarming("KILLED") if kill.get("sure", True) else bold("POSSIBLY")
    yield f"{indent}{verdict} {kill['claim']} {when}"
    for label, key in (
        ("why", "why"),
        ("revive if", "revive_if"),
        ("rule", "rule"),
        ("in", "quote"),
    ):
        if kill.get(key):
            yield f"{indent}  {label}: " + (f'"{kill[key]}"' if key == "quote" else kill[key])
    if kill.get("watch"):
        yield f"{indent}  watch: {', '.join(kill['watch'])}"
    for key in ("like", "unlike"):
        yield from (f'{indent}  {key}: "{example}"' for example in kill.get(key, ()))


def show_check(reply: Reply) -> Iterator[str]:
    for match in reply["matches"]:
        yield from disproof(match)
    if not reply["matches"]:
        among = plural(reply["kills_checked"], "killed belief")
        is_complete = reply.get("complete", True)
        yield (
            f"No match among {among}."
            if is_complete
            else f"INCOMPLETE: no match so far among {among}."
        )


def _show_check_or_lesson(reply: Reply) -> Iterator[str]:
    if "example" not in reply:
        yield from show_check(reply)
        return
    does = "brings back" if reply["is_relapse"] else "does not bring back"
    yield f'{"Noted" if reply["changed"] else "Already noted"}: "{reply["example"]}"'
    yield f"  {does}: {reply['claim']}"


def _check_exit_code(reply: Reply) -> int:
    return 1 if reply.get("matches") else 0 if reply.get("complete", True) else _INCOMPLETE


def _staged_changes() -> str:
    import subprocess

    plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--unified=2"]
    paths = [":/", *(f":(top,exclude){pattern}" for pattern in _GENERATED)]
    git = ["git", "-c", "core.quotePath=false"]
    for command in (["rev-parse", "--git-dir"], ["diff", "--cached", *plain, "--", *paths]):
        done = subprocess.run(
            [*git, *command], capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode:
            raise UsageError(f"git cannot show the staged changes: {done.stderr.strip()}")
    return done.stdout or "."  # With nothing staged there is nothing to match.


@click.command()
@click.argument("text", nargs=-1)
@click.option("--staged", is_flag=True, help="Check git's staged changes, as a pre-commit hook.")
@click.option("--is", "is_of", metavar="KILL", help="Teach that TEXT brings back this kill.")
@click.option("--is-not", "is_not_of", metavar="KILL", help="Teach that it does not.")
@prints(_show_check_or_lesson, is_no=_check_exit_code)
def check(text: tuple[str, ...], staged: bool, is_of: str | None, is_not_of: str | None) -> Reply:
    """Does this bring back a killed belief? Exits 1 if so.

    TEXT is a proposal, a question, a command, a diff or a long text; - reads standard input.
    KILL is an entry's heading, a part of it, or the start of its id. A check that finds nothing
    but could not finish exits 3.
    """
    if bool(text) == staged:
        raise UsageError("give either TEXT or --staged")
    if is_of is not None and is_not_of is not None:
        raise UsageError("give only one of --is and --is-not")
    said = _staged_changes() if staged else text_or_stdin(text)
    if is_of is None and is_not_of is None:
        return call("check", text=said)
    return call("teach", text=said, kill=is_of or is_not_of or "", is_relapse=is_of is not None)


def _show_kill(reply: Reply) -> Iterator[str]:
    yield from disproof(reply)
    if not reply["changed"]:
        yield "It was already on the list; nothing changed."


@click.command()
@click.argument("claim")
@click.option("--why", help="What disproved it. A new kill needs one.")
@click.option("--cost", metavar="USD", help="What believing it cost.")
@click.option("--rule", metavar="EXPR", help="Veto the trades that match: 'price > 0.80'.")
@click.option("--revive-if", metavar="TEXT", help="What would change your mind.")
@click.option("--watch", metavar="WORD", multiple=True, help="Always compare texts that have it.")
@prints(_show_kill)
def kill(claim: str, cost: str | None, watch: tuple[str, ...], **terms: str | None) -> Reply:
    """Add a belief to the kill list, or amend its entry.

    CLAIM is a name, or the belief as you held it: "Weekend spreads are tight enough to quote".
    """
    dollars = None if cost is None else read_dollars(cost)
    return call("kill", claim=claim, cost=dollars, watch=list(watch), **terms)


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
