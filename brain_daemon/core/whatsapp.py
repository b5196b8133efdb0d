"""Read a WhatsApp export, from Android or iOS, in any locale."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple

from brain_daemon.core import written_dates
from brain_daemon.core.errors import UnreadableError

_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_AFTERNOON = re.compile(
    r"p\W*m|nachm|abends|下午|晚上|午後|오후|م|ös|ch$|μ\W*μ|e\W*m|odp|du$", re.I
)
_MORNING = re.compile(
    r"a\W*m|vorm|morgens|nachts|上午|凌晨|清晨|午前|오전|ص|öö|sa$|π\W*μ|f\W*m|dop|de$", re.I
)
_HALF = r"(?:[^\W\d_]{1,8}(?:\.\s?[^\W\d_])?\.?)"
_OPENING = re.compile(
    r"\[?(?P<a>\d{1,4})(?P<mark>[./-])\s?(?P<b>\d{1,2})[./-]\s?(?P<c>\d{1,4})\.?[,،]?\s(?:à\s)?"
    rf"(?P<before>{_HALF})?\s?(?P<hour>\d{{1,2}})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    rf"\s?(?P<after>{_HALF})?(?:\]\s|\s[-–]\s)"
)


class Message(NamedTuple):
    at: datetime
    author: str
    text: str


def is_an_export(start: str) -> bool:
    """A diary with dated lines is not: several of them must name who speaks."""
    lines = _INVISIBLE.sub("", start).strip().split("\n")
    said = [line[found.end() :] for line in lines if (found := _OPENING.match(line))]
    return bool(_OPENING.match(lines[0])) and sum(":" in line[:60] for line in said) >= 2


def messages(text: str, stated_order: object) -> Iterator[Message]:
    """Without the notices, which have no author."""
    entries: list[tuple[re.Match[str], list[str]]] = []
    for line in _INVISIBLE.sub("", text).split("\n"):
        if found := _OPENING.match(line):
            entries.append((found, [line[found.end() :]]))
        elif entries:
            entries[-1][1].append(line)
    if not entries:
        raise UnreadableError("it is no WhatsApp export: no line starts with a date and a time")
    dates = [(found["a"], found["b"], found["c"]) for found, _ in entries]
    has_dots = entries[0][0]["mark"] == "."
    order = written_dates.order_of(dates, stated_order, has_dots=has_dots, is_sorted=True)
    for (found, lines), parts in zip(entries, dates, strict=True):
        author, colon, first = lines[0].partition(":")
        if colon and len(author) <= 60 and '"' not in author:
            at = datetime.combine(written_dates.read(parts, order), _time(found))
            yield Message(at, author.strip(), "\n".join([first, *lines[1:]]).strip())


def _time(found: re.Match[str]) -> time:
    hour, half = int(found["hour"]), (found["before"] or found["after"] or "").rstrip(".")
    if hour <= 12 and _AFTERNOON.match(half):
        hour = hour % 12 + 12
    elif hour == 12 and _MORNING.match(half):
        hour = 0
    try:
        return time(hour % 24, int(found["minute"]), int(found["second"] or 0))
    except ValueError as error:
        raise UnreadableError(f"{found[0].strip()} is no time") from error
