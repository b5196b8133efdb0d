"""`demo`: a tour in a throwaway home."""

from collections.abc import Iterator

import click

from brain_daemon.interfaces.cli.kills import disproof, show_check
from brain_daemon.interfaces.cli.notes import show_hits
from brain_daemon.interfaces.cli.output import Reply, bold, dim, prints, progress
from brain_daemon.interfaces.cli.oversight import show_verdicts


def _show_demo(reply: Reply) -> Iterator[str]:
    def step(title: str, command: str) -> str:
        return f"\n{bold(title)}\n{dim('$ brainctl ' + command)}"

    said = reply["said"]
    yield step(
        "1. Three notes were dropped in the inbox. Recall one by its meaning.",
        f'ask "{said["question"]}"',
    )
    yield from show_hits(reply["recall"])
    yield step("2. Kill a belief that cost money.", f'kill "{reply["kill"]["claim"]}" --why …')
    yield from disproof(reply["kill"])
    yield step("3. Weeks later it comes back, in other words.", f'check "{said["relapse"]}"')
    yield from show_check(reply["check"])
    yield step(
        "4. Its opposite uses nearly the same words, and passes.", f'check "{said["opposite"]}"'
    )
    yield from show_check(reply["opposite"])
    yield step("5. A bot logs two trades. One acts on the dead idea.", "verdicts")
    yield from show_verdicts(reply["verdicts"])
    yield "\nThat home is gone now. Make your own with `brainctl init`."


@click.command()
@prints(_show_demo)
def demo() -> Reply:
    """See a recall, a caught re-belief and a veto, in a throwaway home."""
    from brain_daemon.runtime.demo import run_demo

    return run_demo(progress)
