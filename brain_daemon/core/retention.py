"""Which nightly backups to keep."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple


class Keep(NamedTuple):
    days: int
    weeks: int
    months: int


def kept(days: Sequence[date], keep: Keep) -> set[int]:
    """Positions in `days`, the latest first: the last of so many days, weeks and months.

    Only periods that have a backup count, and never their age. So neither a long holiday nor a
    wrong clock can expire them all.
    """
    periods: list[tuple[int, Callable[[date], object]]] = [
        (keep.days, lambda day: day),
        (keep.weeks, lambda day: day.isocalendar()[:2]),
        (keep.months, lambda day: (day.year, day.month)),
    ]
    chosen: set[int] = set()
    for count, period in periods:
        lasts: dict[object, int] = {}
        for at, day in enumerate(days):
            lasts.setdefault(period(day), at)
        chosen.update(list(lasts.values())[:count])
    return chosen
