"""`demo`: a tour in a throwaway home."""

from collections.abc import Iterator

import click

from brain_daemon.interfaces.cli.kills import disproof, show_check
from brain_daemon.interfaces.cli.lifecycle import show_in_a_browser
from brain_daemon.interfaces.cli.notes import show_hits
from brain_daemon.interfaces.cli.output import Reply, bold, dim, prints, progress, show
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
    yield "\nThat home is gone. `--open` shows a month of one, and `brainctl init` makes yours."


def _announce(reply: Reply) -> None:
    progress.clear()
    show_in_a_browser(reply)
    show([reply["url"], *reply["notices"], "All of it is made up. Ctrl-C ends it, and deletes it."])


@click.command()
@click.option("--open", "in_a_browser", is_flag=True, help="Show a made-up month in the dashboard.")
@prints(lambda reply: _show_demo(reply) if reply else [])
def demo(in_a_browser: bool) -> Reply:
    """See a recall, a caught re-belief and a veto, in a throwaway home."""
    from brain_daemon.runtime.demo import run_demo, serve_a_month

    if in_a_browser:
        serve_a_month(progress, _announce)
        return {}
    return run_demo(progress)
