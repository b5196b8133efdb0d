"""The nightly copies of `events.db`. An old one goes only once a newer one is proven sound."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from brain_daemon import files
from brain_daemon.core import retention
from brain_daemon.core.errors import StoreError, UnavailableError
from brain_daemon.core.events import timestamp
from brain_daemon.home import Home
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.settings.schema import Settings
from brain_daemon.store import event_log, log_copies
from brain_daemon.waiting import excused

_NAME = re.compile(r"events-(\d{8}T\d{6}Z)-([0-9a-f]{8})-(\d+)\.db")
_TIME = "%Y%m%dT%H%M%S%z"
_COPY_SECONDS = 1800


class Backup(NamedTuple):
    path: Path
    made: datetime
    log_id: str  # Its start.
    events: int

    def is_of(self, log_id: str) -> bool:
        return log_id.startswith(self.log_id)


def folder(home: Home, settings: Settings) -> Path:
    return settings.backup.path or home.backups


def listed(place: Path) -> list[Backup]:
    """The fullest first, which a wrong clock cannot confuse."""
    named = filter(None, (_NAME.fullmatch(path.name) for path in place.glob("events-*.db")))
    found = [Backup(place / n[0], datetime.strptime(n[1], _TIME), n[2], int(n[3])) for n in named]  # noqa: DTZ007
    return sorted(found, key=lambda backup: (backup.events, backup.made), reverse=True)


async def of_this_log(brain: Brain) -> list[Backup]:
    ours = await brain.journal.log.read(event_log.identity)
    every = await off_loop(listed, folder(brain.home, brain.settings))
    return [backup for backup in every if backup.is_of(ours)]


async def make(brain: Brain) -> dict[str, Any]:
    place = folder(brain.home, brain.settings)
    async with brain.locks["backup"]:
        await off_loop(_make_room, brain, place)
        with files.scratch(place / "events.db") as draft, excused(_COPY_SECONDS):
            copied = await log_copies.copy(brain.journal.log, draft)
            stamp = f"{brain.clock().astimezone(UTC):%Y%m%dT%H%M%SZ}"
            path = place / f"events-{stamp}-{copied.log_id[:8]}-{copied.events}.db"
            draft.replace(path)
            await off_loop(files.sync, place)
        older = await _covered_by(place, path, copied)
        settings = brain.settings.backup
        keep = retention.Keep(settings.keep_days, settings.keep_weeks, settings.keep_months)
        days = [brain.day_of(when) for when in (brain.clock(), *(old.made for old in older))]
        kept = retention.kept(days, keep)
        expired = [old for at, old in enumerate(older, 1) if at not in kept]
        for old in expired:
            old.path.unlink()
    return {"path": str(path), "events": copied.events, "kept": len(kept), "removed": len(expired)}


def _make_room(brain: Brain, place: Path) -> None:
    try:
        # Not its parents: they may be a drive that is unplugged.
        place.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise UnavailableError(
            f"No backup can be made in {place} ({error.strerror}). Plug its drive in, or change "
            "backup.path."
        ) from error
    files.sweep(place)
    needed = 2 * files.size(brain.home.events_db)
    if (files.free_bytes(place) or 0) < needed:
        raise UnavailableError(f"A backup needs {needed / 1e6:,.0f} MB free in {place}. Free some.")


async def _covered_by(place: Path, path: Path, copied: log_copies.Extent) -> list[Backup]:
    """Another log's backups, and those that go further than a restored log, must stay."""
    return [
        backup
        for backup in await off_loop(listed, place)
        if backup.path != path and backup.is_of(copied.log_id) and backup.events <= copied.events
    ]


async def replace_those_with(brain: Brain, event_id: int) -> int:
    """After a redaction. The log only grows, so the new copy holds all else that they did."""
    holding = [backup for backup in await of_this_log(brain) if event_id <= backup.events]
    fresh = holding and (await make(brain))["path"]
    for backup in holding:
        if str(backup.path) != fresh:
            backup.path.unlink(missing_ok=True)
    return len(holding)


class LostLog(NamedTuple):
    problem: str
    command: str  # That brings it back.


async def lost_log(brain: Brain) -> LostLog | None:
    """A log that was deleted starts afresh, and would pass for a new brain."""
    ours = await brain.journal.log.read(log_copies.extent)
    every = await off_loop(listed, folder(brain.home, brain.settings))
    if not every or every[0].events <= ours.events or every[0].is_of(ours.log_id):
        return None
    first = (await brain.journal.log.read(event_log.by_ids, [1])).get(1)
    if first and timestamp(every[0].made) > first.ingested_at:
        return None  # That log lives on, as another home's.
    command = f"brainctl restore --force {every[0].path}"
    problem = (
        f"events.db is a new log, and a backup holds an earlier one of {every[0].events:,} events. "
        f"To bring that back, stop the daemon and run `{command}`. "
        "Otherwise move those backups elsewhere."
    )
    return LostLog(problem, command)


async def shelve_other_histories(place: Path, restored: Path) -> list[Path]:
    """After a step back. So each backup of this log in the folder is an earlier state of it."""
    shelved = []
    async with log_copies.reading(restored) as log:
        ours = await log.read(event_log.identity)
        for backup in (one for one in listed(place) if one.is_of(ours)):
            with suppress(StoreError):
                async with log_copies.reading(backup.path) as old:
                    theirs = await old.read(log_copies.extent)
                if not await log_copies.holds(log, theirs):
                    shelved.append(place / "abandoned" / backup.path.name)
                    files.move(backup.path, shelved[-1])
    return shelved
