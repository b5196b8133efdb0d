"""Dates and amounts as people type them. What could be read two ways is refused, not guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

from brain_daemon.core.errors import UsageError

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d)")
_SPELLED = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_AMOUNT = re.compile(
    r"(?:about |~)?[-−]?(?:us\$|\$|usdc?)? ?[-−]?(?P<digits>\d[\d.,' \u00a0\u202f]{0,20}?)(?P<k>k)?"
    r" ?(?:\$|usd[ct]?|dollars?)?(?:$|\s+[^\d\s].*)",
    re.I,
)


def read_date(text: str) -> date:
    text = text.strip("[] ")
    with suppress(ValueError):
        if found := _YEAR_FIRST.match(text):
            return date(int(found[1]), int(found[2]), int(found[3]))
        if found := _YEAR_LAST.match(text):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            if first > 12 or first == second or found[2] == ".":
                return date(year, second, first)
            if second > 12:
                return date(year, first, second)
            raise UsageError(f"`{text}` could be day or month first; write it as YYYY-MM-DD")
    spelled = " ".join(re.sub(r"(?<=\d)(?:st|nd|rd|th)|[,.-]", " ", text).split()[:3])
    for spelling in _SPELLED:
        with suppress(ValueError):
            return datetime.strptime(spelled, spelling).date()  # noqa: DTZ007 - a day has no zone
    raise UsageError(f"`{text}` is not a date; write it as YYYY-MM-DD")


def date_or_none(text: str | None) -> str | None:
    try:
        return read_date(text).isoformat() if text else None
    except UsageError:
        return None


def read_probability(text: str) -> float:
    found = re.fullmatch(r"(\d{1,3}(?:[.,]\d*)?|[.,]\d+)(e-\d{1,3})? ?(%?)", text.strip())
    p = (
        float(found[1].replace(",", ".") + (found[2] or "")) / (100 if found[3] else 1)
        if found
        else 2
    )
    if p > 1:
        raise UsageError(f"`{text}` is not a probability; write it like 0.7 or 70%")
    return p


def read_dollars(text: str) -> float:
    """A cost. A minus sign is dropped, as people write a loss either way."""
    found = _AMOUNT.fullmatch(text.strip())
    digits = re.sub(r"[' \u00a0\u202f]", "", found["digits"]).rstrip(".,") if found else ""
    if re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"(?:\d{1,3}(?:\.\d{3})+|\d+),\d{1,2}", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if not found or not re.fullmatch(r"\d+(?:\.\d{1,2}|\.\d{4,})?", digits):
        raise UsageError(f"`{text}` is not a clear amount in dollars; write it like 1212.40")
    return round(float(digits) * (1000 if found["k"] else 1), 2)


def epitaph(day: str, cost: float | None) -> str:
    return f"killed {day}" + ("" if cost is None else f", cost ${cost:,.2f}")
