"""Copies of `events.db`: make one, prove it sound, and salvage what a damaged log still holds."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from brain_daemon import files
from brain_daemon.core.errors import StoreError
from brain_daemon.store import event_log
from brain_daemon.store.database import Connection, DamagedError, Database, NewerFormatError


class Extent(NamedTuple):
    log_id: str
    events: int
    last_at: str | None


def extent(db: Connection) -> Extent:
    log_id, _, last_at = event_log.fingerprint(db, events := event_log.count(db)).partition("/")
    return Extent(log_id, events, last_at or None)


async def copy(log: Database, target: Path) -> Extent:
    """`target` must not exist. It is opened afresh, and compared with the log."""
    before = await log.read(event_log.count)
    await log.copy_to(target)
    target.chmod(0o600)  # noqa: ASYNC240
    files.sync(target)
    copied = await verified(target)
    if copied.events < before or not await holds(log, copied):
        raise DamagedError(f"The copy of {log.path} does not match it")
    return copied


async def holds(log: Database, earlier: Extent) -> bool:
    """Is that an earlier state of this very log?"""
    theirs = f"{earlier.log_id}/{earlier.last_at or ''}"
    return await log.read(event_log.fingerprint, earlier.events) == theirs


@asynccontextmanager
async def reading(path: Path) -> AsyncIterator[Database]:
    log = Database(path, lambda _: None, read_only=True)
    try:
        yield log
    finally:
        await log.close()


async def verified(path: Path) -> Extent:
    """A sound file can still lack rows, so they are counted and parsed too."""

    def examine(db: Connection) -> Extent:
        if db.execute("PRAGMA application_id").fetchone()[0] != event_log.APPLICATION_ID:
            raise DamagedError(f"{path} is no event log of a brain")
        if db.execute("PRAGMA user_version").fetchone()[0] > len(event_log.MIGRATIONS):
            raise NewerFormatError(f"{path} is from a newer brain. Upgrade this one to open it.")
        [rows] = db.execute("SELECT count(*) FROM events WHERE json_valid(payload_json)").fetchone()
        if rows != (found := extent(db)).events:
            raise DamagedError(f"{path} holds {rows:,} whole events, of {found.events:,}")
        return found

    async with reading(path) as log:
        await log.check(thorough=True)
        return await log.read(examine)


async def salvage(damaged: Path, into: Path) -> int:
    """Append the later events that can still be read, up to the first that cannot."""
    log = await event_log.open_log(into)
    rows: list[Sequence[Any]] = []

    def read_on(db: Connection, after: int) -> None:
        sql = "SELECT * FROM events WHERE id = ?"
        while row := db.execute(sql, (after + len(rows) + 1,)).fetchone():
            json.loads(row[5])
            rows.append(row)

    def append(db: Connection) -> None:
        for row in rows:
            db.execute(f"INSERT INTO events VALUES ({', '.join('?' * len(row))})", row)

    try:
        restored = await log.read(extent)
        with suppress(StoreError, ValueError, TypeError):
            async with reading(damaged) as source:
                if await holds(source, restored):
                    await source.read(read_on, restored.events)
        await log.write(append)
    except StoreError:
        return 0
    finally:
        await log.close()
    return len(rows)
