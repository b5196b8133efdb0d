"""One request in flight at a time, in the order that `core.queueing` gives."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from brain_daemon.core.queueing import Ticket, interrupts, next_turn
from brain_daemon.waiting import IN_LINE_SECONDS, excused

_T = TypeVar("_T")


class Turns:
    def __init__(self) -> None:
        self._waiting: dict[Ticket, anyio.Event] = {}
        self._running: Ticket | None = None
        self._scope = anyio.CancelScope()
        self._loaded_model: str | None = None
        self._began = 0.0

    @property
    def seconds_in_flight(self) -> float:
        return anyio.current_time() - self._began if self._running else 0.0

    def __len__(self) -> int:
        return len(self._waiting) + (self._running is not None)

    async def take(self, ticket: Ticket, work: Callable[[], Awaitable[_T]]) -> _T:
        """Run `work` in its turn. When it is interrupted, it is run again from its start."""
        while True:
            turn = anyio.Event()
            joining = {ticket: turn}
            self._waiting = (
                joining | self._waiting if ticket.interruptions else self._waiting | joining
            )
            if self._running is None:
                self._start_next()
            elif interrupts(ticket, self._running):
                self._scope.cancel()
            try:
                with excused(IN_LINE_SECONDS):
                    await turn.wait()
                with self._scope:
                    return await work()
                ticket.interruptions += 1
            finally:
                self._waiting.pop(ticket, None)
                if self._running is ticket:
                    self._start_next()

    def _start_next(self) -> None:
        self._running = None
        if not self._waiting:
            return
        chosen = next_turn(list(self._waiting), self._loaded_model)
        for earlier in self._waiting:
            if earlier is chosen:
                break
            earlier.passed_over += 1
        self._running, self._loaded_model, self._scope = chosen, chosen.model, anyio.CancelScope()
        self._began = anyio.current_time()
        self._waiting.pop(chosen).set()
