"""The days that a question asks about, and how near to them a note is."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

from brain_daemon.core.world.days import MONTH, MONTHS, days

_A_MONTH = re.compile(
    rf"\b(?:(?P<dated>{MONTH}),? (?P<year>20\d\d)\b|(?:in|during) (?P<bare>{MONTH})(?!,? 20\d\d))",
    re.I,
)
_LATELY = re.compile(r"\b(?:(yesterday)|(this|last) (week|month))\b", re.I)
_HAS_A_YEAR = re.compile(r"20\d\d")
_HAS_A_MONTH = re.compile(MONTH, re.I)
# What happened is written down soon after, and seldom before.
_HALVED_AFTER_DAYS, _HALVED_BEFORE_DAYS = 7, 2


class Period(NamedTuple):
    first: date
    last: date

    def nearness(self, day: date) -> float:
        """1 inside it."""
        before, after = (self.first - day).days, (day - self.last).days
        return float(2 ** -max(0, before / _HALVED_BEFORE_DAYS, after / _HALVED_AFTER_DAYS))


def asked_about(question: str, today: date) -> Period | None:
    """A day or a month with no year is the last one that has come."""
    if day := full_date_in(question):
        return Period(day, day)
    for found in days(question, today):
        if _HAS_A_MONTH.search(question[found.start : found.end]):
            day = found.dates[0] - timedelta(365 * (found.dates[0] > today))
            return Period(day, day)
    if named := _A_MONTH.search(question):
        month = MONTHS.index((named["dated"] or named["bare"])[:3].lower()) + 1
        return _month(int(named["year"] or today.year - (month > today.month)), month)
    if not (lately := _LATELY.search(question)):
        return None
    if lately[1]:
        return Period(today - timedelta(1), today - timedelta(1))
    is_last = lately[2].lower() == "last"
    if lately[3].lower() == "week":
        monday = today - timedelta(today.weekday() + 7 * is_last)
        return Period(monday, monday + timedelta(6))
    within = today - timedelta(today.day * is_last)
    return _month(within.year, within.month)


def full_date_in(text: str) -> date | None:
    """One with its year, and with no doubt which number is the month."""
    if _HAS_A_YEAR.search(text):
        for found in days(text, date(2000, 1, 1)):
            is_clear = len(found.dates) == 1 or found.is_range
            if is_clear and _HAS_A_YEAR.search(text[found.start : found.end]):
                return found.dates[0]
    return None


def _month(year: int, month: int) -> Period:
    return Period(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))
