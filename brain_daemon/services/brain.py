"""One open brain: its settings, stores, vault and models, and what it knows only while it runs."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, tzinfo
from functools import cached_property
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import anyio
import structlog

from brain_daemon import incidents
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import timestamp
from brain_daemon.home import Home
from brain_daemon.models.suite import Models
from brain_daemon.services import usage
from brain_daemon.services.journal import Clock, Journal
from brain_daemon.services.signals import Signals, Topic
from brain_daemon.settings.schema import Settings
from brain_daemon.store.event_log import open_log
from brain_daemon.store.index import Index, IndexResetError
from brain_daemon.vault.folder import VaultFolder
from brain_daemon.waiting import Lock

_T = TypeVar("_T")
log = structlog.get_logger()


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass
class Brain:
    home: Home
    settings: Settings
    clock: Clock
    journal: Journal
    index: Index
    vault: VaultFolder
    models: Models
    signals: Signals = field(default_factory=Signals)
    # Set by the daemon. Without it no worker runs, and each operation catches up by itself.
    workers: Callable[[], list[dict[str, Any]]] | None = None
    # What is wrong now, by subject. Whoever sets one clears it; `status` shows them all.
    problems: dict[str, str] = field(default_factory=dict)
    locks: defaultdict[str, Lock] = field(default_factory=lambda: defaultdict(Lock))
    on_close: AsyncExitStack = field(default_factory=AsyncExitStack)
    _states: dict[type, Any] = field(default_factory=dict)

    def state(self, kind: type[_T]) -> _T:
        """A service's own working memory, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        found: _T = self._states[kind]
        return found

    @cached_property
    def zone(self) -> tzinfo:
        from tzlocal import get_localzone

        if named := self.settings.schedule.timezone:
            return ZoneInfo(named)
        try:
            return get_localzone()
        except (LookupError, ValueError):  # TZ may hold a rule rather than a name.
            return datetime.now().astimezone().tzinfo or UTC

    def today(self) -> str:
        return self.day_of(self.clock()).isoformat()

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def start_of(self, day: str) -> datetime:
        return datetime.combine(date.fromisoformat(day), time.min, self.zone)

    def end_of(self, day: date) -> str:
        return timestamp(datetime.combine(day, time.max, self.zone))

    def report(self, subject: str, problem: str | None) -> None:
        if problem is None:
            if self.problems.pop(subject, None):
                log.info("problem.cleared", subject=subject)
        elif self.problems.get(subject) != problem:
            self.problems[subject] = problem
            log.warning("problem", subject=subject, problem=problem)

    @contextmanager
    def reporting(self, subject: str) -> Iterator[None]:
        """An expected failure inside becomes a problem on show, until the same work succeeds."""
        try:
            yield
        except IndexResetError:
            raise
        except (BrainError, OSError) as error:
            self.report(subject, str(error))
        else:
            self.report(subject, None)


@asynccontextmanager
async def open_brain(
    home: Home,
    settings: Settings,
    *,
    clock: Clock = system_clock,
    models: Models | None = None,
    read_only: bool = False,
) -> AsyncIterator[Brain]:
    """Unless it is read-only, the caller must hold the home's lock."""
    stack = AsyncExitStack()
    try:
        if not read_only:
            home.create()
        events = await open_log(
            home.events_db, read_only=read_only, was_in_use=home.index_db.exists()
        )
        stack.push_async_callback(events.close)
        index = Index(home.index_db, read_only=read_only)
        index.on_fault = lambda why: incidents.record(
            home, incidents.Kind.INDEX_REBUILT, f"index.db was made again: {why}."
        )
        await index.open()
        stack.push_async_callback(index.close)
        journal = Journal(events, index, clock, read_only=read_only)
        with suppress(IndexResetError):  # Found damaged, and so already empty.
            await journal.open()
        vault = VaultFolder(
            settings.vault.path,
            settings.vault.ignore,
            int(settings.vault.max_note_mb * 1e6),
            skip=[settings.inbox.path, home.root],
        )
        brain = Brain(
            home, settings, clock, journal, index, vault, models or Models.from_settings(settings)
        )
        stack.push_async_callback(brain.models.close)
        await stack.enter_async_context(brain.on_close)
        index.on_reset = lambda: brain.signals.announce(Topic.INDEX_RESET)
        journal.on_notable = lambda: brain.signals.announce(Topic.EVENTS)
        stack.push_async_callback(_leave_index_current, journal)
        stack.push_async_callback(_save_usage, brain)
        yield brain
    finally:
        with anyio.CancelScope(shield=True):
            await stack.aclose()


async def _leave_index_current(journal: Journal) -> None:
    """`status` reads a stopped brain's index as it stands."""
    with anyio.move_on_after(0.5), suppress(BrainError):
        await journal.catch_up()


async def _save_usage(brain: Brain) -> None:
    if not brain.journal.read_only:
        with anyio.move_on_after(0.5), suppress(BrainError):
            await usage.save(brain.home.usage_db, brain.today())


async def off_loop(work: Callable[..., _T], *args: Any) -> _T:
    """For blocking work that is safe to leave behind when the daemon stops."""
    return await anyio.to_thread.run_sync(work, *args, abandon_on_cancel=True)
