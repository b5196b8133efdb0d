"""How a statement stands to the sources."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core.world.cues import TAKES_BACK, Change
from brain_daemon.core.world.material import CALENDAR, TRANSACTION, Material


class Outcome(StrEnum):
    MATCHING = "matching"
    BEHIND = "behind"
    NO_EVIDENCE = "no evidence"
    UNCHECKED = "unchecked"


class News(NamedTuple):
    """What is so now, in values that code has read."""

    change: str
    day: str | None = None
    time: str | None = None
    amount: str | None = None

    def agrees_with(self, other: "News | None") -> bool:
        """One line may give the day alone, and another its time too."""
        pairs = zip(self, other or (), strict=False)
        return other is not None and all(None in pair or pair[0] == pair[1] for pair in pairs)

    def __str__(self) -> str:
        values = " ".join(filter(None, self[1:]))
        return f"{self.change} to {values}" if values else str(self.change)


class Finding(NamedTuple):
    material: Material
    quote: str
    change: Change | None = None  # None when it bears the statement out.
    day: date | None = None
    minutes: int | None = None
    amount: Decimal | None = None
    is_certain: bool = False  # Code established it, and no other reading is likely.

    @property
    def news(self) -> News | None:
        time = None if self.minutes is None else "{:02}:{:02}".format(*divmod(self.minutes, 60))
        amount = None if self.amount is None else f"{self.amount:.2f}"
        day = self.day.isoformat() if self.day else None
        return News(self.change, day, time, amount) if self.change else None


def last_word(findings: Sequence[Finding]) -> Finding | None:
    """`findings` are in time order."""
    last = None
    for finding in findings:
        if last is None or not last.change:
            last = finding
        elif finding.change:
            is_the_same = finding.news == last.news
            last = last if is_the_same and _weight(last) > _weight(finding) else finding
        elif _undoes(finding, last):
            last = finding
    return last


def _weight(finding: Finding) -> int:
    return finding.is_certain + finding.material.is_own


def _undoes(agreeing: Finding, behind: Finding) -> bool:
    """A diary entry or a payment bears out a line's day or sum, and says nothing of the rest."""
    if agreeing.material.kind == CALENDAR:
        return behind.change in (Change.MOVED, Change.CANCELLED, Change.POSTPONED)
    if agreeing.material.kind == TRANSACTION:
        is_charged = behind.amount != abs(Decimal(agreeing.material.fields["amount"]))
        return behind.change == Change.PAID or bool(
            behind.amount and is_charged and not behind.is_certain
        )
    is_on_record = behind.material.kind in (CALENDAR, TRANSACTION)
    return not is_on_record or bool(TAKES_BACK.search(agreeing.material.text))
