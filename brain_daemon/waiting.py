"""Tell a worker that is rightly waiting from one that is stuck.

Whatever may take long, and has a limit of its own, says so where it waits. A worker then needs no
allowance for the longest thing that it might ever do, and a hang anywhere else shows in a minute.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import anyio

# Behind other work, which shows as stuck itself if it is. Past this it is taken for a deadlock.
IN_LINE_SECONDS = 1800.0


@dataclass
class Excuses:
    _ends: list[float] = field(default_factory=list)
    _last_ended: float = 0.0

    @property
    def until(self) -> float:
        return max([self._last_ended, *self._ends])

    @contextmanager
    def lasting(self, seconds: float) -> Iterator[None]:
        self._ends.append(end := anyio.current_time() + seconds)
        try:
            yield
        finally:
            self._ends.remove(end)
            self._last_ended = anyio.current_time()


current: ContextVar[Excuses | None] = ContextVar("excuses", default=None)


@contextmanager
def excused(seconds: float) -> Iterator[None]:
    with (current.get() or Excuses()).lasting(seconds):
        yield


def note_progress() -> None:
    """For a long loop that has nobody to report to."""
    with excused(0):
        pass


class Lock:
    """To wait in line for it is excused."""

    def __init__(self) -> None:
        self._lock = anyio.Lock()

    def locked(self) -> bool:
        return self._lock.locked()

    async def __aenter__(self) -> None:
        with excused(IN_LINE_SECONDS):
            await self._lock.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._lock.release()
