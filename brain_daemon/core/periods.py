"""The days that a question asks about, and how near to them a note is."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

from brain_daemon.core.world.days import MONTH, MONTHS, PLAIN_LETTERS, days

_YEAR = r"(?:,| of)? (?:(?P<year>(?:19|20)\d\d)\b|(?P<which>last|this|next) year\b)"
_A_MONTH = re.compile(rf"\b(?P<within>in |during )?(?P<month>{MONTH})(?:{_YEAR})?", re.I)
_LATELY = re.compile(r"\b(?:(today|yesterday)|(?<!the )(this|last) (week|month))\b(?! of\b)", re.I)
_FULL_YEAR = re.compile(r"20\d\d")
# These make a date a bound, and no time at which a note was written.
_A_BOUND = re.compile(r"\b(?:before|after|since|until|till|by|due(?: on| in)?)(?: the)? $", re.I)
_MAY_THE_VERB = re.compile(r"\d+ may")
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
    text = question.translate(PLAIN_LETTERS)
    found = _named_day(text, today) or _named_month(text, today) or _lately(text, today)
    return found[1] if found and not _A_BOUND.search(text[: found[0]]) else None


def full_date_in(text: str) -> date | None:
    """One with its year, and with no doubt which number is the month."""
    for found in days(text, date(2000, 1, 1)) if _FULL_YEAR.search(text) else ():
        is_clear = len(found.dates) == 1 or found.is_range
        if is_clear and _FULL_YEAR.search(text[found.start : found.end]):
            return found.dates[0]
    return None


def _named_day(text: str, today: date) -> tuple[int, Period] | None:
    for found in days(text, today):
        said, first = text[found.start : found.end], found.dates[0]
        if found.is_weekday and said.lower().startswith("last"):
            return found.start, Period(first, first)
        if not full_date_in(said):
            month = _A_MONTH.search(text, found.start)
            if not month or month.start("month") >= found.end or _MAY_THE_VERB.fullmatch(said):
                continue
            year = _year(re.match(_YEAR, text[found.end :], re.I), today)
            year = year or today.year - ((first.month, first.day) > (today.month, today.day))
            first = date(year, first.month, min(first.day, _month(year, first.month).last.day))
        return found.start, Period(
            first, first + timedelta((len(found.dates) - 1) * found.is_range)
        )
    return None


def _named_month(text: str, today: date) -> tuple[int, Period] | None:
    for found in _A_MONTH.finditer(text):
        if (year := _year(found, today)) or found["within"]:
            month = MONTHS.index(found["month"][:3].lower()) + 1
            return found.start("month"), _month(year or today.year - (month > today.month), month)
    return None


def _lately(text: str, today: date) -> tuple[int, Period] | None:
    if not (found := _LATELY.search(text)):
        return None
    day, which, unit = (part.lower() for part in found.groups(""))
    if day:
        meant = today - timedelta(day == "yesterday")
        return found.start(), Period(meant, meant)
    if unit == "week":
        monday = today - timedelta(today.weekday() + 7 * (which == "last"))
        return found.start(), Period(monday, monday + timedelta(6))
    within = today - timedelta(today.day * (which == "last"))
    return found.start(), _month(within.year, within.month)


def _year(found: re.Match[str] | None, today: date) -> int | None:
    if found and found["which"]:
        return today.year + ("last", "this", "next").index(found["which"].lower()) - 1
    return int(found["year"]) if found and found["year"] else None


def _month(year: int, month: int) -> Period:
    return Period(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))
