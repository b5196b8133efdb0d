"""The days, times, sums and reference numbers in a text, each with its place."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from brain_daemon.core.world.days import MONTH, Day, days

_DAY_MINUTES = 24 * 60
_FIXED_SPACE = re.compile(r"[\u00a0\u202f](?!\d{3}\b)")  # But for one that groups thousands.
# Hours from UTC. A zone named without its season has two.
_ZONES = {
    name: hours
    for names, hours in {
        "utc gmt z": (0,),
        "bst": (1,),
        "uk london": (0, 1),
        "cet cest": (1, 2),
        "et est edt eastern": (-4, -5),
        "ct cst cdt central": (-5, -6),
        "mt mst mdt mountain": (-6, -7),
        "pt pst pdt pacific": (-7, -8),
        "sgt hkt": (8,),
        "jst": (9,),
        "aest aedt": (10, 11),
    }.items()
    for name in names.split()
}
_HALF_DAY = r"[ap]\.?m\b\.?|(?<=\d)[ap]\b"
_TIME = re.compile(
    r"(?<![\w:/$€£#])(?<!\d[.,])(?P<clock>(?P<noon>noon|midday)|(?P<half>half (?:past )?)?"
    rf"(?P<hour>[012]?\d)(?:(?P<mark>[:.h])(?P<minute>[0-5]\d)(?::00)?)?"
    rf"(?: ?(?P<part>{_HALF_DAY}))?"
    rf"(?P<until> ?[-–] ?[012]?\d(?:[:.][0-5]\d)?(?: ?(?P<late>{_HALF_DAY}))?)?"
    rf"(?P<oclock> o'?clock|h\b|ish\b)?(?: ?\(?(?P<zone>{'|'.join(_ZONES)})\b\)?(?: time)?)?)"
    r"(?![\w%/]|[.,:]\d)(?P<foreign> (?:my|our|local) time)?",
    re.I,
)
_BEFORE_AN_HOUR = re.compile(r"(?:\b(?:at|to|till|it|say|now|not|of|than|from)|@) ?$", re.I)
_AFTER_AN_HOUR = re.compile(
    r"\s*(?:$|[^\w\s]|(?:on|at|in|instead|rather|then|if|so|as|and|but|not|now|sharp|with|to|same"
    r"|please|tomorrow|today|tonight|works|is|ok)\b)",
    re.I,
)
_CURRENCIES = {"$": "$ usd usdc usdt dollar dollars bucks", "€": "€ eur euro euros"}
_CURRENCIES |= {"£": "£ gbp pound pounds quid", "¥": "¥ jpy yen", "CHF ": "chf"}
_SIGN_OF = {name: sign for sign, names in _CURRENCIES.items() for name in names.split()}
_CURRENCY = "|".join(rf"{name}\b" if name.isalpha() else re.escape(name) for name in _SIGN_OF)
_NUMBER = re.compile(
    rf"(?:(?P<before>{_CURRENCY}) ?|(?<![\w.,/]))"
    r"(?P<digits>\d{1,3}(?:[,.'\u00a0\u202f]\d{3})+(?:[.,]\d\d?)?|\d{1,12}(?:[.,]\d\d?)?)"
    rf"(?P<scale>k\b|m\b| grand\b| million\b)?(?: ?(?P<after>%|{_CURRENCY}(?!\d))|(?!\w|[.,]\d))",
    re.I,
)
_PER_PERIOD = r" ?(?:/ ?|a |an |per |each )(?:h(?:ou)?r|day|night|w(?:ee)?k|mo|y(?:ea)?r|seat|head)"
PER_PERIOD = re.compile(rf"{_PER_PERIOD}|\b(?:monthly|weekly|yearly|annual|pcm|pm)\b", re.I)
_COUNTED = re.compile(
    r" ?(?:x|[a-z]{2,}s|people|min|day|week|month|year|[mgt]b|[ck]?m|kg|sq)\b"
    r"(?<!is)(?<!as)(?<!plus)(?<!works)(?<!sounds)",
    re.I,
)
_REFERENCE = re.compile(
    r"(?:\b(?:invoice|inv|order|ref|reference|po|ticket|case|claim|booking|policy|number|no|pr|issue"
    r"|check|cheque)\b\.?:? ?#? ?|#)(?![\d,.]+k\b|\d+[.,]\d)"
    r"(?P<numbered>[a-z]{0,4}-?\d{2,}(?:-\d+)*)\b"
    r"|\b(?!(?:usd|eur|gbp|chf|fy)\d)(?P<coded>[a-z]{1,6}-?\d{3,}(?:-\d+)*)\b",
    re.I,
)
# These tell one of a series from the next: the March invoice, phase 2, Q1.
_EDITION = re.compile(
    r"\b(?P<series>q|v|(?:phase|part|round|stage|milestone|chapter|tier|sprint|unit|flat) )"
    r"(?P<number>\d\d?)\b"
    r"|(?<!in )(?<!from )(?<!until )(?<!by )(?<!of )(?<!through )(?<!mid-)(?<!early )(?<!late )"
    rf"(?<!since )(?<!to )(?<!till )\b(?P<month>(?-i:(?=[A-Z])){MONTH})",
    re.I,
)


class Time(NamedTuple):
    start: int
    end: int
    minutes: tuple[int, ...]  # Since midnight, in the owner's zone. The likeliest first.

    def may_be(self, other: "Time") -> bool:
        return not set(self.minutes).isdisjoint(other.minutes)


class Sum(NamedTuple):
    start: int
    end: int
    value: Decimal
    unit: str  # A currency's sign, "%", or nothing.
    is_plain: bool  # A bare whole number, which may be anything.

    def may_be(self, other: "Sum") -> bool:
        return self.value == other.value and self.is_like(other)

    @property
    def is_a_year(self) -> bool:
        return self.is_plain and 2015 <= self.value <= 2040

    def is_like(self, other: "Sum") -> bool:
        units = {self.unit, other.unit}
        return len(units) == 1 or ("" in units and "%" not in units)


class Facts(NamedTuple):
    days: list[Day]
    times: list[Time]
    sums: list[Sum]
    references: frozenset[str]  # Their digits.
    editions: frozenset[tuple[str, str]]

    @property
    def figures(self) -> list[Any]:
        return [*self.days, *self.times, *self.sums]


def facts(text: str, written: datetime) -> Facts:
    """`written` is in the owner's zone."""
    text = _FIXED_SPACE.sub(" ", text)
    found_days = days(text, written.date())
    rest = _without(re.sub(r"(?<=\d)T(?=\d\d:)", " ", text), (day[:2] for day in found_days))
    references = list(_REFERENCE.finditer(rest))
    rest = _without(rest, (match.span() for match in references))
    times = list(_times(rest, written, has_a_day=bool(found_days)))
    rest = _without(rest, (time[:2] for time in times))
    return Facts(
        found_days,
        times,
        list(_sums(rest)),
        frozenset(digits(match["numbered"] or match["coded"]) for match in references),
        frozenset(
            (series.strip().lower(), number) if series else ("month", month[:3].lower())
            for series, number, month in _EDITION.findall(rest)
        ),
    )


def digits(reference: str) -> str:
    return re.sub(r"\D", "", reference).lstrip("0")


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "\x1f" * (end - start) + text[end:]
    return text


def _times(text: str, written: datetime, *, has_a_day: bool) -> Iterator[Time]:
    for match in _TIME.finditer(text):
        hour, part = int(match["hour"] or 12), (match["part"] or match["late"] or "")[:1].lower()
        is_led = bool(_BEFORE_AN_HOUR.search(text[max(0, match.start() - 8) : match.start()]))
        is_marked = part or match["noon"] or match["half"] or match["oclock"] or match["zone"]
        if hour > 23 or match["foreign"] or re.match(_PER_PERIOD, text[match.end() :]):
            continue
        if not is_marked and match["mark"] != ":":
            is_alone = hour <= 12 and is_led and _AFTER_AN_HOUR.match(text, match.end())
            if not ((is_led or has_a_day) if match["mark"] else is_alone):
                continue
        hours = [hour]
        if part and hour <= 12:
            hours = [hour % 12 + 12 * (part == "p"), *[hour] * (not match["part"])]
        elif 0 < hour < 12 and not match["hour"].startswith("0"):
            hours = [hour + 12, hour] if hour < 8 else [hour, hour + 12]
        minute = 30 if match["half"] else int(match["minute"] or 0)
        ours = int(offset.total_seconds() // 60) if (offset := written.utcoffset()) else 0
        shifts = [ours - 60 * theirs for theirs in _ZONES.get((match["zone"] or "").lower(), ())]
        # The owner may well have noted the other side's clock time as it stood.
        minutes = (
            (60 * h + minute + shift) % _DAY_MINUTES for shift in [*shifts, 0] for h in hours
        )
        end = match.end("clock") - (match["clock"].endswith("m.") and "." not in match[0][-4:-1])
        yield Time(match.start(), end, tuple(dict.fromkeys(minutes)))


def _sums(text: str) -> Iterator[Sum]:
    for match in _NUMBER.finditer(text):
        named, scale = (match["before"] or match["after"] or "").lower(), match["scale"] or ""
        is_plain = bool(re.fullmatch(r"\d+(?:\.\d)?", match["digits"])) and not named and not scale
        if not named and (scale == "m" or _COUNTED.match(text, match.end())):
            continue
        whole, cents = re.fullmatch(r"(.*?)(?:[.,](\d\d?))?", match["digits"]).groups()  # type: ignore[union-attr]
        value = Decimal(f"{digits(whole) or 0}.{cents or 0}")
        value *= {"k": 1000, "g": 1000, "m": 10**6}.get(scale.strip()[:1].lower(), 1)
        yield Sum(*match.span(), value, _SIGN_OF.get(named, named), is_plain)
