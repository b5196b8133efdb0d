"""SQLite off the event loop: one writer, three readers, and a whole transaction in each hop.

A transaction is a plain function that runs on the connection's own thread. Nothing awaits
inside it, so a cancelled task can never leave one half open.
"""

import asyncio
import json
import sqlite3 as typed
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import pysqlite3

from brain_daemon import files, urgency
from brain_daemon.core.errors import StoreError

Connection = typed.Connection  # pysqlite3's has the same interface, and no types.
_P = ParamSpec("_P")
_T = TypeVar("_T")

_DAMAGE = ("malformed", "not a database", "corrupt", "no such table", "invalid fts5", "blob error")


class DamagedError(StoreError):
    """The file is not a sound database of ours."""


class NewerFormatError(StoreError):
    pass


# For a list of values as one parameter: `id IN {EACH}`, with `listed(ids)`.
EACH = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[str | int]) -> str:
    return json.dumps(list(values))


class _Keeping(pysqlite3.Connection):  # type: ignore[misc]
    kept: dict[str, Any] | None = None


def kept_with(db: Connection) -> dict[str, Any] | None:
    """Memory that a file's readers share. The writer has none: what it sees may be rolled back."""
    return cast("_Keeping", db).kept


class Database:
    def __init__(
        self, path: Path, prepare: Callable[[Connection], None], *, read_only: bool
    ) -> None:
        self.path = path
        self._prepare = prepare
        self._read_only = read_only
        self._writer = ThreadPoolExecutor(1, f"{path.stem}-write")
        self._reader = ThreadPoolExecutor(1, f"{path.stem}-read")
        # So that someone who waits for an answer does not also wait for a worker's long query.
        # Each with the number of reads that it has in hand.
        self._urgent_readers = {ThreadPoolExecutor(1, f"{path.stem}-urgent"): 0 for _ in range(2)}
        self._kept: dict[str, Any] = {}
        self._connections: dict[ThreadPoolExecutor, Connection] = {}
        self._inode: int | None = None

    @property
    def is_unlinked(self) -> bool:
        """An open connection would go on writing to a file that no longer has a name."""
        return self._inode is not None and files.signature(self.path)[:1] != (self._inode,)

    async def read(
        self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        def work(db: Connection) -> _T:
            return query(db, *args, **kwargs)

        thread = min(self._urgent_readers, key=self._urgent_readers.__getitem__)
        # With the file gone, a new connection would make a new one.
        if not urgency.is_urgent.get() or (thread not in self._connections and self.is_unlinked):
            return await self._transact(self._reader, "BEGIN", work)
        self._urgent_readers[thread] += 1
        try:
            return await self._transact(thread, "BEGIN", work)
        finally:
            self._urgent_readers[thread] -= 1

    async def write(
        self, change: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        return await self._transact(
            self._writer, "BEGIN IMMEDIATE", lambda db: change(db, *args, **kwargs)
        )

    async def migrate(self, application_id: int, migrations: Sequence[str]) -> None:
        """Bring the file up to date. A newer or a foreign one is refused before any write."""

        def upgrade(db: Connection) -> None:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            owner = db.execute("PRAGMA application_id").fetchone()[0]
            if owner != application_id and db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                raise DamagedError(f"{self.path} is another program's database")
            if version > len(migrations):
                raise NewerFormatError(
                    f"{self.path} has format {version}, which is newer than this brain's "
                    f"{len(migrations)}. It is untouched; upgrade the brain to open it."
                )
            if self._read_only:
                if version < len(migrations):
                    raise StoreError(f"{self.path} awaits an upgrade: run `brainctl sync`")
                return
            db.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(migrations[version:], version + 1):
                db.executescript(
                    f"BEGIN IMMEDIATE; {script}; PRAGMA application_id = {application_id};"
                    f"PRAGMA user_version = {number}; COMMIT;"
                )

        await self._transact(self._writer, None, upgrade)
        self._inode = next(iter(files.signature(self.path)), 0)

    async def check(self, *, thorough: bool = False) -> None:
        """On a connection of its own, which has no cached pages and holds no reader up."""

        def examine(db: Connection) -> None:
            pragma = "integrity_check" if thorough else "quick_check"
            if (finding := db.execute(f"PRAGMA {pragma}(1)").fetchone()[0]) != "ok":
                raise DamagedError(f"{self.path} is damaged ({finding.splitlines()[-1]})")

        await self._apart(lambda own: own.read(examine))

    async def copy_to(self, target: Path) -> None:
        """One consistent state of it, as a single file. Writers go on meanwhile."""

        def copy(db: Connection) -> None:
            db.execute("VACUUM INTO ?", (str(target),))

        if self.is_unlinked:
            await self._transact(self._reader, None, copy)
        else:
            await self._apart(lambda own: own._transact(own._reader, None, copy))

    async def _apart(self, work: Callable[["Database"], Awaitable[None]]) -> None:
        own = Database(self.path, self._prepare, read_only=True)
        try:
            await work(own)
        finally:
            await own.close()

    async def scrub(self) -> None:
        """Leave no copy of deleted or replaced rows in the file or its write-ahead log."""

        def rewrite(db: Connection) -> None:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreError(f"{self.path} is in use, so old bytes remain. Try again.")

        await self._transact(self._writer, None, rewrite)

    async def close(self) -> None:
        """Work that is already queued finishes first."""

        def close_on(thread: ThreadPoolExecutor) -> None:
            if connection := self._connections.pop(thread, None):
                connection.close()

        threads = (*self._urgent_readers, self._reader, self._writer)
        closing = [thread.submit(close_on, thread) for thread in threads]
        for thread in threads:
            thread.shutdown(wait=False)
        for closed in closing:
            await asyncio.wrap_future(closed)

    async def _transact(
        self, thread: ThreadPoolExecutor, begin: str | None, work: Callable[[Connection], _T]
    ) -> _T:
        def run() -> _T:
            try:
                db = self._connections.get(thread) or self._connect(thread)
                with db:
                    if begin:
                        db.execute(begin)
                    return work(db)
            except pysqlite3.ProgrammingError:
                raise
            except pysqlite3.Error as error:
                damaged = any(sign in str(error).lower() for sign in _DAMAGE)
                raise (DamagedError if damaged else StoreError)(f"{self.path}: {error}") from error

        return await asyncio.wrap_future(thread.submit(run))

    def _connect(self, thread: ThreadPoolExecutor) -> Connection:
        address = f"{self.path.as_uri()}?mode={'ro' if self._read_only else 'rwc'}"
        opened = pysqlite3.connect(address, 10, isolation_level=None, uri=True, factory=_Keeping)
        opened.kept = None if thread is self._writer else self._kept
        db = self._connections[thread] = cast("Connection", opened)
        self._prepare(db)
        return db
