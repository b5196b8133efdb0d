"""Correct a line, or add one. No source's words go in, only a value that code read."""

import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from brain_daemon.core.markdown import closing_fence, outline
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.world.days import WEEKDAY
from brain_daemon.core.world.finding import News
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.statements import (
    COMMENT,
    FRONTMATTER,
    LEAD,
    OPEN_BOX,
    REMARK,
    headed_lines,
)

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CELL_EDGE = re.compile(r"(?<!\\)\|(?![^\[]*\]\])")
_BLOCK_ID = re.compile(r" \^[\w-]+$")


def corrected(matter: Matter, news: News, source: str) -> str:
    """The statement's whole line. `source` is in the brain's own words."""
    line, start, end, heading = matter.statement
    text, tail = line[start:end], line[end:]
    if block_id := _BLOCK_ID.search(text):  # Obsidian's links need it at the line's end.
        text, tail = text[: block_id.start()], block_id[0] + tail
    swaps = sorted(_swaps(matter, news), reverse=True)
    stated = (matter.days, matter.times, matter.sums)
    wanted = sum(bool(new and old) for new, old in zip(news[1:], stated, strict=True))
    is_swapped = bool(swaps) and len(swaps) == wanted
    for first, last, value in swaps if is_swapped else ():
        text = text[:first] + value + text[last:]
    if heading == FRONTMATTER:
        name = text.partition(":")[0]
        if is_swapped or name.lower() in ("status", "state", "stage"):
            return text if is_swapped else f"{name}: {news}"
        return f"{text}{COMMENT}{news}, by {source}"  # A date must stay a date.
    text, lead = REMARK.sub("", text), line[:start]
    remark = f" *(brain: {news.change if is_swapped else news}, by {source})*"
    if not is_swapped and OPEN_BOX.match(line) and not any(news[1:]):
        return re.sub(r"\[.\]", "[x]", lead, count=1) + text + remark + tail
    is_struck = not is_swapped and not OPEN_BOX.match(line)
    if not text.startswith("|"):
        return lead + (f"~~{text}~~" if is_struck else text) + remark + tail
    cells = [cell.strip() for cell in _CELL_EDGE.split(text.removesuffix("|"))[1:]]
    row = " | ".join(f"~~{cell}~~" if cell and is_struck else cell for cell in cells)
    return f"{lead}| {row}{remark} |{tail}"


def _swaps(matter: Matter, news: News) -> Iterator[tuple[int, int, str]]:
    """Only where the line has one such value, so that there is no doubt which is meant."""
    text = matter.statement.text
    if news.day and len(matter.days) == 1 and not matter.days[0].is_range:
        start, end = matter.days[0][:2]
        # Inside a link it is another note's name.
        if text[:start].count("[[") == text[:start].count("]]"):
            is_iso = _ISO.search(text[start:end]) or matter.statement.heading == FRONTMATTER
            yield (
                start,
                end,
                _day(date.fromisoformat(news.day), text[start:end], is_iso=bool(is_iso)),
            )
    if news.time and len(matter.times) == 1:
        yield *matter.times[0][:2], news.time
    if news.amount and len(matter.sums) == 1:
        start, end = matter.sums[0][:2]
        figure = f"{Decimal(news.amount):,.2f}".removesuffix(".00")
        digits = r"\d(?:[\d.,'\u00a0\u202f]*\d)?(?:[km]\b| grand\b| million\b)?"
        yield start, end, re.sub(digits, figure, text[start:end], count=1, flags=re.I)


def _day(day: date, old: str, *, is_iso: bool) -> str:
    weekday = f"{day:%a} " if re.match(WEEKDAY, old, re.I) else ""
    return weekday + (day.isoformat() if is_iso else f"{day.day} {day:%B %Y}")


def with_line_replaced(text: str, heading: str, old: str, new: str) -> str:
    """Only under that heading, since the same words under another are about something else."""
    header, body = split_frontmatter(text)
    top = text[: len(text) - len(body)]
    if heading == FRONTMATTER and header is not None:
        return "\n".join(new if line == old else line for line in top.split("\n")) + body
    shape = outline(body)
    ours = {at for at, above in headed_lines(shape) if above == heading and shape.lines[at] == old}
    return top + "\n".join(new if at in ours else line for at, line in enumerate(shape.lines))


def with_line_added(text: str, line: str) -> str:
    """An empty text is a note that has gone, which this must not bring back."""
    if not text or line in text.split("\n"):
        return text
    body = text.removesuffix("\n")
    last = body.rpartition("\n")[2]
    is_listed = (found := LEAD.match(last)) and found[0].strip() == "-"
    gap = [*closing_fence(body), ""] if closing_fence(body) or (last and not is_listed) else []
    return "\n".join([body, *gap, line]) + text[len(body) :]


def without_line(text: str, line: str) -> str:
    lines = text.split("\n")
    if line not in lines:
        return text
    at = lines.index(line)
    is_alone = at > 0 and not lines[at - 1] and not any(lines[at + 1 :])
    return "\n".join(lines[: at - is_alone] + lines[at + 1 :])
