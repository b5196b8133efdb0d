"""Read a WhatsApp export, from Android or iOS, in any locale."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple

from brain_daemon.core import written_dates
from brain_daemon.core.errors import UnreadableError

_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# What locales write beside the time, without dots or spaces.
_AFTERNOON = """pm nachm nachmittags mittags abends datarde ös ch μμ em odp du ip ptg
    下午 中午 傍晚 午後 오후 م หลังเที่ยง""".split()
_MORNING = """am vorm vormittags morgens damanhã damadrugada öö sa πμ fm dop de ap pg
    上午 早上 凌晨 清晨 午前 오전 ص ก่อนเที่ยง""".split()
_NIGHT = "nachts danoite 晚上".split()
_NEITHER = ["", *"à às klo kl uhr h u ч น".split()]
_OPENING = re.compile(
    r"(?P<bracket>\[)?(?P<a>\d{1,4})(?P<mark>[./-])\s?(?P<b>\d{1,2})[./-]\s?(?P<c>\d{1,4})"
    r"\.?(?:\s?г\.)?[,،]?\s(?P<before>[^\d\[\]:,-]{0,12})"
    r"(?P<hour>\d{1,2})(?:[:.]|\sh\s)(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    r"(?P<after>[^\d\[\]:,–-]{0,14}?)(?(bracket)\]\s|\s[-–]\s)"
)
_SAID = re.compile(r"(?P<author>.{1,80}?)(?::\s|:$|：)(?P<text>.*)")
_NAMED_AS_AN_EXPORT = re.compile(r"whatsapp|^_chat\b", re.I)


class Message(NamedTuple):
    at: datetime
    author: str
    text: str


def is_an_export(start: str, name: str) -> bool:
    """A diary with dated lines is not: several must name who speaks, unless the name says so."""
    lines = _INVISIBLE.sub("", start).strip().split("\n")
    dated = [found for line in lines if (found := _OPENING.match(line))]
    if _NAMED_AS_AN_EXPORT.search(name):
        return bool(_OPENING.match(lines[0]))
    said = [f for f in dated if _is_known(_half(f)) and _SAID.match(f.string, f.end())]
    return bool(_OPENING.match(lines[0])) and len(said) >= 2


def messages(text: str, stated_order: object) -> Iterator[Message]:
    """Without the notices, which have no author."""
    entries: list[tuple[re.Match[str], list[str]]] = []
    for line in _INVISIBLE.sub("", text).split("\n"):
        found = _OPENING.match(line)
        # A line in another shape was pasted into a message, from another phone's chat.
        if found and (not entries or _shape(found) == _shape(entries[0][0])):
            entries.append((found, [line[found.end() :]]))
        elif entries:
            entries[-1][1].append(line)
    if not entries:
        raise UnreadableError("it is no WhatsApp export: no line starts with a date and a time")
    dates = [(found["a"], found["b"], found["c"]) for found, _ in entries]
    has_dots = entries[0][0]["mark"] == "."
    order = written_dates.order_of(dates, stated_order, has_dots=has_dots, is_sorted=True)
    is_24_hour = any(not 1 <= int(found["hour"]) <= 12 for found, _ in entries)
    for (found, lines), parts in zip(entries, dates, strict=True):
        said = _SAID.match(lines[0])
        if said and not _ends_in_a_quotation(said["author"]):
            day, words = written_dates.read(parts, order), "\n".join([said["text"], *lines[1:]])
            if words.strip():
                at = datetime.combine(day, _time(found, is_24_hour=is_24_hour))
                yield Message(at, said["author"].strip(), words.strip())


def _shape(found: re.Match[str]) -> tuple[object, ...]:
    return found["bracket"], found["mark"], len(found["a"]) == 4


def _ends_in_a_quotation(author: str) -> bool:
    """As a notice does whose colon is in a group's name. A nickname's quotes are closed."""
    return len(re.findall('["“”„«»]', author)) % 2 == 1


def _half(found: re.Match[str]) -> str:
    return re.sub(r"[\s.]", "", found["before"] + found["after"]).lower()


def _is_known(half: str) -> bool:
    return any(half in words for words in (_NEITHER, _AFTERNOON, _MORNING, _NIGHT))


def _time(found: re.Match[str], *, is_24_hour: bool) -> time:
    hour, half, written = int(found["hour"]), _half(found), found[0].strip(" -–[]")
    if not (is_24_hour or _is_known(half)):
        raise UnreadableError(
            f"is {written} before noon or after? Export it with the phone on a 24-hour clock"
        )
    if half in _NIGHT and hour <= 12:
        hour = hour % 12 + 12 * (6 <= hour < 12)
    elif half in _AFTERNOON and hour <= 12 and (half, hour) != ("中午", 11):
        hour = hour % 12 + 12
    elif half in _MORNING and hour == 12:
        hour = 0
    try:
        return time(0 if hour == 24 else hour, int(found["minute"]), int(found["second"] or 0))
    except ValueError as error:
        raise UnreadableError(f"{written} is no time") from error
