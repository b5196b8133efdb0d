"""Commands for persona drift, tensions, and what each feature is worth."""

import json
from collections.abc import Iterator
from typing import Any

import click

from brain_daemon.interfaces.cli.output import (
    Reply,
    alarming,
    bold,
    call,
    dim,
    plural,
    prints,
    run_bare,
)


def _show_day(row: Reply) -> str:
    state = {True: alarming("DRIFTED "), False: "steady  ", None: "sampled "}[row["drifted"]]
    aspects = row["aspects"].items()
    scores = "  ".join(f"{name} {one['score']:.1f}/{one['line']:.1f}" for name, one in aspects)
    marks = [plural(row["replies"], "reply", "replies"), *["baseline"] * row["in_baseline"]]
    marks += [f"you: {row['label']}"] if row["label"] else []
    moved = ", ".join(m for _, one in aspects for m in one["moved"]) if row["drifted"] else ""
    return f"{row['day']}  {state} {scores}  {dim(', '.join(marks))}  {moved}".rstrip()


def _show_drift(reply: Reply) -> Iterator[str]:
    yield from map(_show_day, reply["days"])
    if reply["baseline_days"] < reply["baseline_needs"]:
        yield f"The baseline has {reply['baseline_days']} of its {reply['baseline_needs']} days."
    else:
        yield dim("Each score stands before its alarm line.")
    if trial := reply["cross_validation"]:
        yield (
            f"On your {reply['labels']} labels the classifier gets {trial['classifier']:.0%} right "
            f"in cross-validation, and the line {trial['line']:.0%}. "
            f"The {reply['decided_by']} decides."
        )
    if not reply["enabled"]:
        yield "Daily sampling is off (drift.enabled). To sample now: brainctl job run drift"
    yield dim(reply["advisory"])


@prints(_show_drift)
def _list_days(limit: int) -> Reply:
    return call("drift", limit=limit)


@click.group(invoke_without_command=True)
@click.option("--limit", default=14, show_default=True, help="How many days to list.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.pass_context
def drift(context: click.Context, /, **options: Any) -> None:
    """Has the assistant's manner changed? (optional, advisory)"""
    run_bare(context, _list_days, options)


@drift.command()
@click.argument("day")
@click.argument("verdict", type=click.Choice(["drifted", "fine", "none"], case_sensitive=False))
@prints(_show_drift)
def label(day: str, verdict: str) -> Reply:
    """Say how the assistant was on DAY. `none` takes a label back."""
    return call("drift_label", day=day, label=verdict)


def _show_kinds(reply: Reply) -> Iterator[str]:
    for row in reply["kinds"]:
        state = "; it no longer comes" * row["is_muted"]
        yield f"{row['kind']:<30}{row['useful']} useful, {row['not_useful']} not{state}"
    yield f"{reply['waiting']:,} to rate: brainctl review --kind tension"
    if not reply["enabled"]:
        yield "The daily scan is off (tensions.enabled). To scan now: brainctl job run tensions"


@click.command()
@prints(_show_kinds)
def tensions() -> Reply:
    """Show how you have rated each kind of tension (optional)."""
    return call("tensions")


def _duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.1f} s"


def _show_worth(reply: Reply) -> Iterator[str]:
    rows, off = reply["features"], []
    yield dim(f"{'Since ' + reply['since']:<17}{'model time':>12}{'to review':>11}  did for you")
    for row in rows:
        deeds = (f"{what}: {n:,.{2 * ('dollars' in what)}f}" for what, n in row["did"].items() if n)
        did = "; ".join(deeds) or ("nothing" if row["did"] else "what the others stand on")
        if (
            not row["enabled"]
            and did == "nothing"
            and not row["model_seconds"] + row["review_items"]
        ):
            off.append(row["feature"])
            continue
        cost = f"{_duration(row['model_seconds']):>12}{row['review_items']:>11,}"
        yield f"{row['feature']:<17}{cost}  {did}{dim(' (off)') * (not row['enabled'])}"
    yield from [dim(f"Off: {', '.join(off)}.")] if off else []
    if idle := [row for row in rows if row["did_nothing"]]:
        yield ""
        yield bold(f"These have done nothing for you since {reply['since']}. To turn one off:")
        yield from (f"  {row['feature']:<16}{row['off_with']}" for row in idle)
        if sum(row["off_with"].startswith("schedule.off") for row in idle) > 1:
            yield dim(
                f"  schedule.off is one list. For them all: {json.dumps(reply['schedule_off'])}"
            )


@click.command()
@click.option("--days", default=30, show_default=True, help="How far back to look.")
@prints(_show_worth)
def worth(days: int) -> Reply:
    """Show what each feature did for you, and what it cost."""
    return call("worth", days=days)
