"""Days as people write them in running text: "Thurs 23rd", "4/5", "May 14", "tomorrow"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
# A pattern that ignores case takes these for plain letters, and `lower` does not make them so.
PLAIN_LETTERS = str.maketrans("İıſ", "Iis")
WEEKDAYS = "mon tue wed thu fri sat sun".split()
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
WEEKDAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b"
EACH_WEEK = re.compile(r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)days\b", re.I)
_LEAD = rf"(?<![\w/$€£#-])(?<!\d[.:,])(?:(?P<weekday>{WEEKDAY})\.?,? (?:the )?)?"
_ORDINAL = r"(?:st|nd|rd|th)"
_YEAR = r"(?:,? (?P<year>20\d\d)\b)?"
_NO_TIME = r"(?![\d%]|[:.,]\d| ?[ap]\.?m\b)"
_FORMS = [
    re.compile(_LEAD + form, re.I)
    for form in (
        r"(?P<year>20\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"(?P<day>\d\d?){_ORDINAL}?(?:(?P<joint> ?[-–/&] ?| to | and )(?P<last>\d\d?){_ORDINAL}?)?"
        rf"(?: of |\.? |-)?(?P<month>{MONTH}){_YEAR}",
        rf"(?P<day>\d\d)(?P<month>{'|'.join(MONTHS)})(?P<year>\d\d)?\b",
        rf"(?P<month>{MONTH})\.? (?:the )?(?P<day>\d\d?){_ORDINAL}?\b{_NO_TIME}"
        rf"(?:[-–](?P<last>\d\d?){_ORDINAL}?\b{_NO_TIME})?{_YEAR}",
        r"(?P<day>\d\d?)(?P<mark>[/.-])(?P<either>\d\d?)(?P=mark)(?P<year>(?:20)?\d\d)\b(?!\.\d)",
        r"(?!24/7)(?P<day>\d\d?)/(?P<either>\d\d?)(?![\w/]| of\b)",
        rf"(?P<day>\d\d?)(?:{_ORDINAL}\b(?! (?:floor|time|birthday|anniv|attempt|round|draft|grade"
        rf"|edition|place|quarter|party|half|st\b|street|ave|invoice|payment|instal|reminder))"
        rf"|(?(weekday)\b{_NO_TIME}(?![-–]\d)|(?!)))",
    )
]
_BY_NAME = re.compile(
    rf"\b(?:(?P<which>this|next|last) )?(?P<weekday>{WEEKDAY})(?!s\b)"
    r"|\b(?:today|tonight|this (?:morning|afternoon|evening)"
    r"|(?P<tomorrow>tomorrow|tmrw?))\b(?!['’]s)",
    re.I,
)
_ALSO_A_WORD = re.compile(r"sat|sun|wed|mon")
_BEFORE_A_DAY = re.compile(r"\b(?:on|for|to|by|do|until|till) $", re.I)
_A_MOVE = re.compile(r"\b(?:mov|resched|push|chang|shift|switch)\w+ .{0,40}$", re.I)
_RECENT_PAST = timedelta(75)


class Day(NamedTuple):
    start: int
    end: int
    dates: tuple[date, ...]  # The likeliest first. More than one for a range, or when ambiguous.
    is_weekday: bool = False  # Only its weekday is given.
    is_range: bool = False

    def may_be(self, other: "Day") -> bool:
        return not set(self.dates).isdisjoint(other.dates)


def days(text: str, written: date) -> list[Day]:
    found: list[Day] = []
    for day in _candidates(text.translate(PLAIN_LETTERS), written):
        if day.dates and not any(day.start < had.end and had.start < day.end for had in found):
            found.append(day)
    return sorted(found)


def _candidates(text: str, written: date) -> Iterator[Day]:
    """The fullest spellings first."""
    for form in _FORMS:
        for match in form.finditer(text):
            yield from _numbered(match, written)
    for match in _BY_NAME.finditer(text):
        if not match["weekday"]:
            yield Day(*match.span(), (written + timedelta(bool(match["tomorrow"])),))
        elif not _ALSO_A_WORD.fullmatch(match[0]) or _BEFORE_A_DAY.search(text[: match.start()]):
            ahead = (_weekday(match["weekday"]) - written.weekday()) % 7
            weeks = {"this": [0], "next": [0, 1], "last": [-1]}.get(
                (match["which"] or "").lower(), [0, 1, 2]
            )
            ahead = ahead or 7 * (not match["which"])
            dates = tuple(written + timedelta(ahead + 7 * week) for week in weeks)
            yield Day(*match.span(), dates, is_weekday=True)


def _weekday(name: str) -> int:
    return WEEKDAYS.index(name[:3].lower())


def _numbered(match: re.Match[str], written: date) -> Iterator[Day]:
    given, day = match.groupdict(), int(match["day"])
    month, last = given.get("month"), int(given.get("last") or 0)
    if month == "may" and re.match(r" (?:be|not|have|need|well)\b", match.string[match.end() :]):
        return
    if month:
        pairs = [(int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1, day)]
    elif given.get("either"):
        pairs = [(int(match["either"]), day), (day, int(match["either"]))]
        pairs = pairs[:1] if given.get("mark") == "." else pairs
    else:
        first = written.month - (day >= written.day)
        pairs = [((first + ahead) % 12 + 1, day) for ahead in range(2)]
    dates = [found for pair in pairs if (found := _in_a_year(*pair, given.get("year"), written))]
    fitting = [d for d in dates if given["weekday"] and d.weekday() == _weekday(match["weekday"])]
    if not fitting and match[0][-1].isdigit() and not (month or given.get("either")):
        return  # "Friday 3" is a time.
    dates = sorted(set(fitting or dates), key=lambda d: (d < written, abs(d - written)))
    if not dates or not last:
        yield Day(*match.span(), tuple(dates))
    elif given.get("joint") == " to " and _A_MOVE.search(match.string[: match.start()]):
        yield Day(match.start(), match.start("joint"), (dates[0],))
        yield Day(match.start("last"), match.end(), (dates[0] + timedelta(last - day),))
    else:
        span = (dates[0] + timedelta(ahead) for ahead in range(max(0, last - day) + 1))
        yield Day(*match.span(), tuple(span), is_range=True)


def _in_a_year(month: int, day: int, year: str | None, written: date) -> date | None:
    for candidate in (
        [2000 + int(year) % 100] if year else range(written.year - 1, written.year + 2)
    ):
        with suppress(ValueError):
            if (found := date(candidate, month, day)) >= written - _RECENT_PAST or year:
                return found
    return None
