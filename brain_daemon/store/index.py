"""`index.db`: a cache that starts itself afresh when it is missing or damaged."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
import sqlite_vec
import structlog

from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.store.database import Connection, DamagedError, Database
from brain_daemon.store.index_schema import APPLICATION_ID, MIGRATIONS

_P = ParamSpec("_P")
_T = TypeVar("_T")
log = structlog.get_logger()


class IndexResetError(UnavailableError):
    """The index was emptied under this work, which can be run again once it is refilled."""


class Index:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self.generation = 0  # Goes up each time that the index is emptied.
        self.on_reset: Callable[[], None] = lambda: None
        self.on_fault: Callable[[str], None] = lambda _: None
        self._read_only = read_only
        self._db = Database(path, _prepare, read_only=read_only)
        self._is_half_reset = False
        self._resetting = anyio.Lock()

    async def open(self) -> None:
        try:
            if not self._read_only and not self.path.exists():
                self._remove_files()  # A log left by a deleted database must not meet a new one.
            await self._db.migrate(APPLICATION_ID, MIGRATIONS)
        except BrainError as error:
            if self._read_only or not isinstance(error, DamagedError):
                await self._db.close()
                raise
            await self.reset(str(error), is_a_fault=True)

    async def close(self) -> None:
        async with self._resetting:
            await self._db.close()

    async def read(
        self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        return await self._guarded(lambda db: db.read(query, *args, **kwargs))

    async def write(
        self, change: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        return await self._guarded(lambda db: db.write(change, *args, **kwargs))

    async def scrub(self) -> None:
        await self._guarded(Database.scrub)

    async def check(self) -> None:
        await self._guarded(Database.check)

    async def reset_if_deleted(self) -> None:
        if not self._resetting.locked() and (self._is_half_reset or self._db.is_unlinked):
            await self.reset("it was deleted or replaced", is_a_fault=True)

    async def reset(self, reason: str, *, is_a_fault: bool = False) -> None:
        generation = self.generation
        with anyio.CancelScope(shield=True):
            async with self._resetting:
                if generation != self.generation:
                    return
                log.warning("index.reset", reason=reason)
                await self._db.close()
                self._db = Database(self.path, _prepare, read_only=False)
                self.generation += 1
                self._is_half_reset = True  # Should the rest fail, the next look starts over.
                self._remove_files()
                await self._db.migrate(APPLICATION_ID, MIGRATIONS)
                self._is_half_reset = False
        if is_a_fault:
            self.on_fault(reason)
        self.on_reset()

    def _remove_files(self) -> None:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    async def _guarded(self, work: Callable[[Database], Awaitable[_T]]) -> _T:
        generation = self.generation
        if self._resetting.locked():
            async with self._resetting:
                raise IndexResetError("index.db is being rebuilt")
        try:
            result = await work(self._db)
        except DamagedError as error:
            if self._read_only:
                raise
            if generation == self.generation:
                await self.reset(str(error), is_a_fault=True)
            raise IndexResetError("index.db was damaged and is being rebuilt") from error
        if generation != self.generation or self._resetting.locked():
            raise IndexResetError("index.db is being rebuilt")
        return result


def _prepare(db: Connection) -> None:
    db.enable_load_extension(True)
    sqlite_vec.load(db)
    db.enable_load_extension(False)
    db.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000;"
        "PRAGMA journal_size_limit = 16000000"
    )


def get_meta(db: Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def set_meta(db: Connection, key: str, value: str | int | None) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
