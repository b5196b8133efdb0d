"""Commands that run a scheduled job now."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from brain_daemon.core.briefing import MEASURES, exam_scores
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.forecasts import show_forecast
from brain_daemon.interfaces.cli.nightly import show_correction, show_miss
from brain_daemon.interfaces.cli.output import Reply, bold, call, dim, plural, prints
from brain_daemon.interfaces.cli.oversight import show_audited_bot


def _show_cluster(row: Reply) -> Iterator[str]:
    yield f"{bold(row['outcome'].upper())} {row['claim']} " + dim(
        f"({plural(len(row['notes']), 'note')})"
    )
    for stage in row["stages"]:
        line = f"  {stage['stage']}: {stage['reason']}"
        yield dim(line) if stage["passed"] else line


def _show_audited(row: Reply) -> Iterator[str]:
    yield f"{bold('IN DOUBT' if row['concerns'] else 'no concern')} {row['claim']}"
    yield from (f"  {concern}" for concern in row["concerns"])


_LISTS: dict[str, Callable[[Any], Iterable[str]]] = {
    "clusters": _show_cluster,
    "findings": _show_audited,
    "forecasts": show_forecast,
    "bots": show_audited_bot,
    "corrections": show_correction,
    "routed": lambda row: [f"{bold('ADDED')} {row['text']} → {row['note']} {dim(row['id'])}"],
    "flagged": lambda row: [f"{bold('UNSURE')} {row['text']} {dim(row['id'])}"],
    "misses": show_miss,
    "actions": lambda action: [action],
    "stages": lambda row: [
        f"{row['stage']:<9}{row['done']:,} done and {row['waiting']:,} waiting, "
        f"of {row['given']:,} {row['counted']}"
    ],
    "proposed": lambda row: [f"{bold('TO REVIEW')} {row['summary']} {dim(row['id'])}"],
    "flags": lambda flag: [f"{bold('FLAG')} {flag}"],
}


def _show_job(reply: Reply) -> Iterator[str]:
    for key, value in reply.items():
        if key in _LISTS:
            yield from (line for row in value for line in _LISTS[key](row))
        if key in MEASURES:
            yield from [exam_scores(reply)] if key == MEASURES[0] else []
        elif isinstance(value, bool):
            yield f"{key.replace('_', ' ')}: {'yes' if value else 'no'}"
        elif key not in ("job", "notices"):
            yield f"{key.replace('_', ' ')}: {len(value) if key in _LISTS else value}"


@click.group()
def job() -> None:
    """Run a scheduled job now."""


@job.command("run")
@click.argument("name", shell_complete=completion.jobs)
@prints(_show_job)
def run_job(name: str) -> Reply:
    """Run the job NAME.

    The jobs are rescan, maintain, truth-check, route, backfill, resolve, decay, promote, audit,
    predict, exam, health, briefing, backup and canary. `audit` runs both `audit-trades` and
    `audit-findings`. The optional ones are tune-dataset, tune-train, drift, skills and tensions.
    """
    return call("run_job", name=name)


def _show_sweep(reply: Reply) -> Iterator[str]:
    yield dim("threshold  clusters  findings  reach the model  stopped before it")
    for row in reply["thresholds"]:
        stages = ", ".join(f"{count} at {stage}" for stage, count in row["stopped_by"].items())
        mark = "*" if row["threshold"] == reply["threshold"] else " "
        yield (
            f"{row['threshold']:8.2f}{mark}  {row['clusters']:8}  {row['findings']:8}  "
            f"{row['reach_the_model']:15}  {row['stopped']}" + (f" ({stages})" if stages else "")
        )
    yield dim(f"* In use: {reply['threshold']:g} (beliefs.cluster_threshold).")


@click.command()
@click.option(
    "--sweep", is_flag=True, help="Promote nothing; count what other thresholds would do."
)
@prints(lambda reply: _show_sweep(reply) if "thresholds" in reply else _show_job(reply))
def promote(sweep: bool) -> Reply:
    """Put the notes that agree through the promotion gate."""
    return call("sweep") if sweep else call("run_job", name="promote")
