"""The one write path: an event is committed to the log, and all else follows from there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Concatenate, ParamSpec, TypeVar

import anyio

from brain_daemon.core.errors import StoreError
from brain_daemon.core.events import ROUTINE, Event, NewEvent, timestamp
from brain_daemon.core.kills import KILL_EVENTS, KillBook
from brain_daemon.store import event_log, projection
from brain_daemon.store.database import Connection, DamagedError, Database
from brain_daemon.store.event_log import Appended
from brain_daemon.store.index import Index
from brain_daemon.waiting import Lock, note_progress

Clock = Callable[[], datetime]
_P = ParamSpec("_P")
_T = TypeVar("_T")
_REPLAY_BATCH = 1000


@dataclass
class _Commit:
    events: Sequence[NewEvent]
    result: list[Appended] | Exception | None = None


class Journal:
    def __init__(self, log: Database, index: Index, clock: Clock, *, read_only: bool) -> None:
        self.log = log
        # Folded straight from the log, so kill rules hold while the index is being rebuilt.
        self.kills = KillBook()
        self._index = index
        self._clock = clock
        self.read_only = read_only
        self._committing = anyio.Lock()
        self._waiting: list[_Commit] = []
        self._projecting = Lock()
        self.on_notable: Callable[[], None] = lambda: None
        self.last_event = 0
        self.last_notable = 0  # The last event of this run that is not a bot's routine.
        self.damage: str | None = None
        self._projected = (-1, 0)  # The index's generation, and the last event applied to it.

    async def open(self) -> None:
        self.kills = await self._folded_kills()
        self.last_event = await self.log.read(event_log.count)
        applied, source = await self._index.read(projection.position)
        ours = await self.log.read(event_log.fingerprint, applied)
        if source not in (None, ours) and not self.read_only:
            await self._index.reset(
                "events.db is no longer the log that it came from", is_a_fault=True
            )

    async def check(self) -> None:
        """Once the log is found damaged, nothing more is written to it."""
        try:
            await self.log.check()
        except DamagedError as error:
            self.damage = f"{error}. {event_log.WHEN_DAMAGED}"
        self.require_writable()

    def require_writable(self) -> None:
        if self.log.is_unlinked:
            raise StoreError(
                f"{self.log.path} was deleted or replaced, so nothing more is logged. The daemon "
                "saves what it held as a backup: stop it, and run `brainctl restore`."
            )
        if self.damage:
            raise StoreError(self.damage)

    async def commit(self, *events: NewEvent) -> list[Appended]:
        """All of them or none, and on disk when this returns."""
        if not events:
            return []
        self._waiting.append(ours := _Commit(events))
        with anyio.CancelScope(shield=True):
            async with self._committing:
                if ours.result is None:  # Those that came during the last sync share the next.
                    together, self._waiting = self._waiting, []
                    await self._write(together)
        if isinstance(ours.result, Exception):
            raise ours.result
        return ours.result or []

    async def _write(self, commits: list[_Commit]) -> None:
        events = [event for commit in commits for event in commit.events]
        try:
            self.require_writable()
            appended = await self.log.write(event_log.append, events, timestamp(self._clock()))
        except Exception as error:  # noqa: BLE001 - raised to the caller whose commit it is
            commits[0].result = error
            for commit in commits if len(commits) > 1 else ():
                await self._write([commit])
            return
        for new, (event, is_new) in zip(events, appended, strict=True):
            self.last_event = max(self.last_event, event.id)
            if is_new and event.type in KILL_EVENTS and new.channel.is_replayed:
                self.kills.apply(event)
        results = iter(appended)
        for commit in commits:
            commit.result = list(islice(results, len(commit.events)))
        if any(new.type not in ROUTINE or not new.channel.is_replayed for new in events):
            self.last_notable = self.last_event
            self.on_notable()

    async def redact(self, order: NewEvent, left: Event) -> None:
        """`left` is the event as it is to stay."""
        with anyio.CancelScope(shield=True):
            async with self._committing:
                self.require_writable()
                logged = await self.log.write(
                    event_log.redact, order, left, timestamp(self._clock())
                )
                self.last_event = self.last_notable = logged.id
                if left.type in KILL_EVENTS:
                    self.kills = await self._folded_kills()
        self.on_notable()

    async def _folded_kills(self) -> KillBook:
        book = KillBook()
        for event in await self.log.read(event_log.replay, KILL_EVENTS):
            book.apply(event)
        return book

    async def read(
        self, query: Callable[Concatenate[Connection, _P], _T], *args: _P.args, **kwargs: _P.kwargs
    ) -> _T:
        """Query the index, as of everything that has been committed."""
        await self.catch_up()
        return await self._index.read(query, *args, **kwargs)

    async def catch_up(self) -> None:
        wanted = self.last_event
        async with self._projecting:
            while not self.read_only and self._projected < (self._index.generation, wanted):
                note_progress()
                generation = self._index.generation
                applied, _ = await self._index.read(projection.position)
                events, up_to, source = await self.log.read(_next_batch, applied)
                await self._index.write(projection.apply, events, applied, up_to, source)
                self._projected = (generation, up_to)


def _next_batch(db: Connection, after: int) -> tuple[list[Event], int, str]:
    events = event_log.to_project(db, projection.PROJECTED, after, _REPLAY_BATCH)
    up_to = events[-1].id if len(events) == _REPLAY_BATCH else event_log.count(db)
    return events, up_to, event_log.fingerprint(db, up_to)
