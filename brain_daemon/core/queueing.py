"""Whose turn it is at the language model, and who may interrupt whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

# These two bounds are why background work finishes in the end.
MAX_INTERRUPTIONS = 3
MAX_TIMES_PASSED_OVER = 20


class Priority(IntEnum):
    VERDICT = 0
    INTERACTIVE = 1
    BACKGROUND = 2


@dataclass(eq=False)
class Ticket:
    priority: Priority
    model: str
    interruptible: bool
    interruptions: int = 0
    passed_over: int = 0

    @property
    def overdue(self) -> bool:
        return self.passed_over >= MAX_TIMES_PASSED_OVER


def next_turn(waiting: Sequence[Ticket], loaded_model: str | None) -> Ticket:
    """`waiting` is in order of arrival. Among equals, the model that is loaded saves a swap."""
    return min(
        waiting,
        key=lambda ticket: (
            ticket.priority != Priority.VERDICT,
            not ticket.overdue,
            ticket.priority,
            ticket.model != loaded_model,
        ),
    )


def interrupts(arriving: Ticket, running: Ticket) -> bool:
    """A verdict has a deadline, so it always does. A question does only so often."""
    if not running.interruptible or arriving.priority >= running.priority:
        return False
    patient = running.interruptions < MAX_INTERRUPTIONS and not running.overdue
    return arriving.priority == Priority.VERDICT or patient
