"""How a statement stands to the sources."""

from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.material import Material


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
