"""Commands for the briefing, the truth check, the exam, and undoing an edit."""

from collections.abc import Iterator

import click

from brain_daemon.core.briefing import exam_scores, sections, truth_counts
from brain_daemon.interfaces.cli.output import Reply, alarming, bold, call, dim, prints

_OUTCOMES = ["behind", "unchecked", "matching", "no evidence"]
_SITTINGS_SHOWN = 14


def _show_briefing(reply: Reply) -> Iterator[str]:
    for title, lines in sections(reply, str, dim, with_private=True):
        yield bold(title)
        yield from (f"  {line}" for line in lines)


@click.command()
@prints(_show_briefing)
def brief() -> Reply:
    """Show today's calendar, and what changed, is due and waits."""
    return call("brief")


def show_correction(row: Reply) -> Iterator[str]:
    yield f"{bold('APPLIED') if row['applied'] else alarming('BEHIND')} {row['summary']}"
    yield dim(f'  by {row["source"]}: "{row["quote"]}"')
    command = "undo" if row["applied"] else "review approve"
    yield f"  {', '.join(row['notes'])}  " + dim(f"(brainctl {command} {row['id']})")


def _show_truth(reply: Reply) -> Iterator[str]:
    for row in sorted(reply["statements"], key=lambda row: _OUTCOMES.index(row["outcome"])):
        yield f"{bold(row['outcome'].upper())} {row['line']}  {dim(row['path'])}"
        said = row["quote"] and f'{row["source"]}: "{row["quote"]}"'
        yield from (f"  {line}" for line in filter(None, [row["reason"], said]))
    when = f"Checked {reply['checked'][:10]}" if reply["checked"] else "Not checked yet"
    yield f"{when}: {truth_counts(reply['counts'])}. To check now: brainctl job run truth-check"


@click.command()
@click.option("--outcome", type=click.Choice(_OUTCOMES), default="behind", show_default=True)
@click.option("--all", "everything", is_flag=True, help="List the statements of every outcome.")
@prints(_show_truth)
def truth(outcome: str, everything: bool) -> Reply:
    """Show how the notes stood to the sources at the last check."""
    return call("truth", outcome=None if everything else outcome)


def show_miss(row: Reply) -> Iterator[str]:
    yield f"{bold('MISSED')} {row['question']} " + dim(f"({', '.join(row['missed_by'])})")
    yield f"  known: {row['answer']}" + (f"; given: {row['said']}" if row["said"] else "")


def _show_exam(reply: Reply) -> Iterator[str]:
    for sitting in reply["sittings"][:_SITTINGS_SHOWN]:
        yield f"{sitting['ts'][:10]}  {exam_scores(sitting)}"
    yield from (line for row in reply["misses"] for line in show_miss(row))
    yield dim(f"The questions are in {reply['file']}. To sit it now: brainctl job run exam")


@click.command()
@prints(_show_exam)
def exam() -> Reply:
    """Show the exam's results, the newest first."""
    return call("exam")


def _show_undo(reply: Reply) -> Iterator[str]:
    if "restored" in reply:
        yield f"Undone in {', '.join(reply['restored'])}."
        return
    for row in reply["amendments"]:
        marks = f"{row['ts'][:10]}{', unasked' * row['unasked']}{', undone' * row['undone']}"
        yield f"{bold(row['id'])} {', '.join(row['notes'])}: {row['summary']} {dim(f'({marks})')}"
    yield from [] if reply["amendments"] else ["No note has been corrected or added to."]


@click.command()
@click.argument("change", metavar="[ID]", required=False)
@prints(_show_undo)
def undo(change: str | None) -> Reply:
    """Take back a correction or a routed jot. With no ID, list them."""
    return call("undo", id=change) if change else call("amendments")
