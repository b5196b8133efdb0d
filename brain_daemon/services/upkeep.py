"""Bring in line all that follows from the ledger: due edits, the review queue and the pages."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from brain_daemon.core.errors import BrainError
from brain_daemon.core.places import INBOX_PAGE
from brain_daemon.core.privacy import Veil
from brain_daemon.core.proposals import HEADINGS
from brain_daemon.core.wording import written
from brain_daemon.services import (
    auditing,
    calibration,
    confirming,
    decay,
    editing,
    forecasts,
    hearing,
    hypothesis_watch,
    indexing,
    pages,
    privacy,
    proposing,
    restatements,
)
from brain_daemon.services.brain import Brain
from brain_daemon.services.indexing import Scans
from brain_daemon.services.nightly import corrections
from brain_daemon.services.proposing import Queue
from brain_daemon.services.signals import Progress
from brain_daemon.store import forecasts as stored_forecasts
from brain_daemon.store import witnesses

_LISTED_OF_A_KIND = 10
_DETAILS_LISTED = 5
_FEW_NOTES = 100


@dataclass
class _Done:
    state: object = None


async def step(brain: Brain, progress: Progress) -> None:
    """It costs nothing when nothing has changed, and does nothing while the vault is away."""
    done = brain.state(_Done)
    async with brain.locks["upkeep"]:
        if done.state == _state(brain):
            return
        with brain.reporting("upkeep"):
            await editing.flush(brain)
            await hearing.catch_up(brain, progress)
            if not indexing.is_whole(brain):
                return
            state = _state(brain)
            await privacy.remember_private_notes(brain)
            every = await brain.journal.read(stored_forecasts.every)
            await forecasts.ask_about_overdue(brain, every)
            await confirming.ask(brain)
            await restatements.ask(brain)
            await auditing.drop_moot(brain)
            await corrections.drop_moot(brain)
            await decay.drop_answered(brain)
            # A file that cannot be written must not keep the other pages from being right.
            with brain.reporting("hypotheses list"):
                await hypothesis_watch.step(brain)
            await calibration.write_page(brain, every)
            queue = await proposing.queue(brain)
            await pages.write(
                brain,
                INBOX_PAGE,
                lambda veil: "\n".join(_inbox(queue, veil)),
                is_empty=not any(queue),
            )
            await decay.veil_the_page(brain)
            is_stuck = editing.SUBJECT in brain.problems or "hypotheses list" in brain.problems
            done.state = None if is_stuck else state


async def after_a_command(brain: Brain, progress: Progress) -> None:
    """The command is done and logged, so nothing that goes wrong here may fail it."""
    with suppress(BrainError):
        if brain.workers is None and not indexing.is_whole(brain):
            await indexing.refresh(brain, progress=progress)
        await editing.flush(brain)
        # A daemon that is far behind gets to it by itself.
        is_behind = brain.workers and await brain.index.read(witnesses.backlog) > _FEW_NOTES
        if indexing.is_whole(brain) and not is_behind:
            await step(brain, progress)


def _state(brain: Brain) -> object:
    scans, journal = brain.state(Scans), brain.journal
    return (
        brain.index.generation,
        scans.version,
        journal.last_notable,
        brain.today(),
        brain.settings,
    )


def _inbox(queue: Queue, veil: Veil) -> Iterator[str]:
    yield "# Inbox\n"
    yield (
        f"{len(queue.waiting):,} waiting, {len(queue.snoozed):,} snoozed. Go through them with "
        "`brainctl review --interactive`, or `brainctl review approve|reject|snooze ID`.\n"
    )
    shown = (item for item in queue.waiting if not veil.hides_proposal(item))
    for kind, members in groupby(shown, lambda item: item.kind):
        items, heading = list(members), HEADINGS[kind]
        yield f"## {heading.title} ({len(items):,})\n"
        yield f"Approve: {heading.approving}. Reject: {heading.rejecting}.\n"
        for item in items[:_LISTED_OF_A_KIND]:
            yield f"- `{item.id}` {written(item.summary)}"
            yield from (f"    - {written(line)}" for line in item.details[:_DETAILS_LISTED])
        if more := len(items[_LISTED_OF_A_KIND:]):
            yield f"- and {more:,} more: `brainctl review --kind {kind}`"
        yield ""
