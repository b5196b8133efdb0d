"""Reconcile each stage: what it was given is either done or waiting, and the rest is missing."""

import time
from datetime import timedelta

from brain_daemon.core.data import Data
from brain_daemon.core.events import timestamp
from brain_daemon.services import inbox, indexing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import desks, gaps
from brain_daemon.store import notes, tallies, verdicts
from brain_daemon.store.tallies import Tally

_CAPTURES_COUNT_FOR = timedelta(1)
_GRACE_SECONDS = 60
_REBUILD = "Run `brainctl rebuild`."
# What a stage is given, and what to do when some of it is missing.
_STAGES = {
    "capture": (
        "drops of the last day",
        "Drop the file again; `brainctl status` says what failed.",
    ),
    "index": ("notes in the vault", "Run `brainctl sync`, and `brainctl service restart`."),
    "keywords": ("notes and passages", _REBUILD),
    "vectors": ("passages", _REBUILD),
    "ledger": ("notes that may hold claims", _REBUILD),
    "events": ("records, verdicts and forecasts in the log", _REBUILD),
    "trades": ("trades in the bots' logs", "Run `brainctl oversight audit`."),
}


class Stage(Data):
    stage: str
    counted: str
    given: int
    done: int
    waiting: int
    missing: int  # Under zero, some are there twice.

    @property
    def failure(self) -> str | None:
        if not self.missing:
            return None
        count = f"{self.missing:,} of" if self.missing > 0 else f"{-self.missing:,} more than the"
        verb = "lacks" if self.missing > 0 else "has"
        fix = _STAGES[self.stage][1]
        return f"The {self.stage} stage {verb} {count} {self.given:,} {self.counted}. {fix}"


async def reconcile(brain: Brain) -> list[Stage]:
    applied, rows = await brain.journal.read(tallies.projected)
    found = {
        "capture": await _captures(brain),
        "index": await _notes(brain),
        **await brain.journal.read(tallies.of_the_index),
        "events": Tally(await brain.journal.log.read(tallies.logged, applied), rows),
        "trades": await _trades(brain),
    }
    if brain.models.embedder is None:
        del found["vectors"]
    return [
        Stage(
            stage=name,
            counted=_STAGES[name][0],
            **tally._asdict(),
            missing=tally.given - tally.done - tally.waiting,
        )
        for name, tally in found.items()
    ]


async def _captures(brain: Brain) -> Tally:
    async with brain.locks["filing"]:
        since = timestamp(brain.clock() - _CAPTURES_COUNT_FOR)
        planned, made, _ = await brain.journal.read(tallies.captures, since)
        waiting = sum([len(await inbox.waiting_in(brain, lane)) for lane in inbox.Lane])
    # A drop that was cut short is both planned and still in the inbox.
    return Tally(max(planned, made + waiting), made, waiting)


async def _notes(brain: Brain) -> Tally:
    """A note is missing once a whole rescan has had the time to find it."""
    was_whole = indexing.is_whole(brain)
    listed = (await off_loop(brain.vault.list)).notes
    known = await brain.index.read(notes.known, "")
    behind = {
        path: note
        for path, note in listed.items()
        if path not in known or known[path].signature != note.signature
    }
    overdue = time.time() - brain.settings.vault.rescan_seconds - _GRACE_SECONDS
    unreadable = brain.state(indexing.Scans).unreadable
    missing = sum(n.changed < overdue and path not in unreadable for path, n in behind.items())
    is_due = brain.workers is not None and was_whole and indexing.is_whole(brain)
    return Tally(len(listed), len(listed) - len(behind), len(behind) - missing * is_due)


async def _trades(brain: Brain) -> Tally:
    """The audit has counted each log by itself, and knows which trades have no verdict."""
    given = done = 0
    for desk in desks.every(brain):
        judged = (await brain.journal.read(verdicts.tally, desk.name)).verdicts
        given, done = given + judged + len((await gaps.last(brain, desk)).missing), done + judged
    return Tally(given, done)
