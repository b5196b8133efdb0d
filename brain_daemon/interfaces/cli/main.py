"""The `brainctl` command. Its modules import nothing heavy until a command needs it."""

import gc
import sys
from typing import Any

import click

from brain_daemon import __version__
from brain_daemon.core.errors import UsageError
from brain_daemon.interfaces.cli import (
    agents,
    backups,
    beliefs,
    completion,
    demo,
    forecasts,
    health,
    hypotheses,
    jobs,
    kills,
    learning,
    lifecycle,
    nightly,
    notes,
    oversight,
    records,
    review,
    service,
    sources,
    status,
    tuning,
)
from brain_daemon.interfaces.cli.output import print_json_error

_GROUPS: dict[str, list[click.Command]] = {
    "Start": [
        demo.demo,
        lifecycle.init,
        lifecycle.run,
        service.service,
        lifecycle.open_dashboard,
        status.status,
        completion.completion,
    ],
    "Notes": [notes.ask, notes.capture, nightly.brief, nightly.truth, nightly.exam],
    "Killed beliefs": [kills.check, kills.kill, kills.kills, kills.revive],
    "Beliefs": [
        beliefs.claims,
        beliefs.why,
        beliefs.verify,
        beliefs.deprecate,
        beliefs.supersede,
        beliefs.unmerge,
        hypotheses.hypothesis,
        jobs.promote,
    ],
    "Your decisions": [review.review, nightly.undo, review.adopt],
    "Forecasts": [forecasts.predict, forecasts.resolve, forecasts.forecasts, forecasts.calibration],
    "Bots": [oversight.verdicts, oversight.oversight],
    "Events": [sources.sources, records.event, records.decisions],
    "Agents": [agents.hooks, agents.mcp, agents.edits, agents.traces],
    "Learning": [learning.worth, tuning.tune, learning.drift, learning.tensions],
    "Health": [health.health, health.doctor, health.watchdog, backups.backup, backups.restore],
    "Upkeep": [status.sync, status.rebuild, jobs.job, status.pause, status.resume],
}


_COMMONEST = "init run status ask kill check review brief open doctor".split()


def _describe(title: str, commands: list[click.Command], formatter: click.HelpFormatter) -> None:
    with formatter.section(title):
        formatter.write_dl([(f"{c.name:<11}", c.get_short_help_str(200)) for c in commands])


def _describe_all(context: click.Context, _option: click.Parameter, is_wanted: bool) -> None:
    if is_wanted and not context.resilient_parsing:
        formatter = context.make_formatter()
        for title, commands in _GROUPS.items():
            _describe(title, commands, formatter)
        click.echo(formatter.getvalue(), nl=False)
        context.exit()


class _Brainctl(click.Group):
    def format_commands(self, _context: click.Context, formatter: click.HelpFormatter) -> None:
        _describe("Most used", [self.commands[name] for name in _COMMONEST], formatter)
        with formatter.section("All commands (each takes --help)"):
            formatter.write_dl(
                [(title, " ".join(c.name or "" for c in own)) for title, own in _GROUPS.items()]
            )

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.UsageError as error:
            if "--json" in sys.argv:
                print_json_error(UsageError(error.format_message()))
            raise


@click.group(
    "brainctl",
    cls=_Brainctl,
    commands=[command for commands in _GROUPS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_describe_all,
    help="Describe every command and exit.",
)
def main() -> None:
    """A local memory that stops you from re-believing what you have disproven."""
    # At Python's default of 700 objects, collecting takes a tenth of the imports that follow, and
    # a third of weighing a large ledger.
    gc.set_threshold(100_000, 20, 20)
