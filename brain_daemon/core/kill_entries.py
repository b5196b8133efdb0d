"""Read the entries of `KILL_LIST.md`, as the brain writes them and as people do."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from brain_daemon.core import expressions
from brain_daemon.core.errors import UsageError
from brain_daemon.core.markdown import Heading, Outline, outline
from brain_daemon.core.values import read_date, read_dollars
from brain_daemon.core.words import claim_id, normalise_claim, one_line, words

_T = TypeVar("_T")

_BULLET = re.compile(
    r"\s*(?:[-*+•]\s+)?[*_]{0,2}(?P<key>killed|why|cost|revive[ _-]if|rule|revived|was revived)"
    r"[*_]{0,2}\s*::?(?:[*_]{2}(?=\s))?\s*(?P<value>.*)",
    re.I,
)
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+(?P<text>.+)")
_NUMBERING = re.compile(r"^(?:#?\d+[.)]\s+|[❌✗💀☠🚫]\ufe0f?\s*)+")
_STATUS = re.compile(
    r"(?:\s*[:=(\[]\s*|\s+[—–-]+\s+|\s+(?:is )?(?=(?-i:DEAD|KILLED)))"
    r"(?:dead|killed|disproven|disproved|debunked)"
    r"(?:[)\]]?\s*$|\s*[-—–.,:;(\[]|\s+(?:on |since )?(?=\d))"
    r"(?P<remark>.*)",
    re.I,
)
_VERBS = frozenset(
    """is are was were has have does do did can will would should cannot not never always beat
    work make pay win lose help predict cause fix lead improve reduce increase rise fall works
    pays wins helps fails matters scales lasts worked""".split()
)
_NOT_REVIVED = frozenset(["", "no", "false", "never", "not yet", "none", "n a", "null"])
_LABELS = frozenset(["status", "state", "verdict", "result"])
_MAX_NAME_WORDS = 5


@dataclass
class Entry:
    claim: str
    lines: range  # In the file, from the title on.
    is_name: bool
    bullets: dict[str, range] = field(default_factory=dict)
    why: str = ""
    date: str | None = None
    cost: float | None = None
    revive_if: str | None = None
    rule: str | None = None
    revived: str | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return claim_id(self.claim)


def read_title(title: str) -> tuple[str, str]:
    """The claim in a title, and the remark after a status: "3. BTC lag: DEAD (fees)"."""
    claim, remark = _NUMBERING.sub("", one_line(re.sub(r"\*\*|~~", "", title))).strip(), ""
    if (status := _STATUS.search(claim)) and status.start():
        claim, remark = claim[: status.start()], status["remark"].strip(" -—–.,:;()[]")
    claim = re.sub(r"(?:^| )#+$", "", claim.strip())
    # Until nothing more comes off, so that a claim written back as a title reads as itself.
    return (claim if claim == title else read_title(claim)[0]), remark


def is_name(title: str) -> bool:
    """A name ("BTC anti-correlation") has no verb. A belief says something."""
    claim, _ = read_title(title)
    said = words(claim)
    if any(word in _VERBS or word.endswith("n't") for word in said[1:]):
        return False
    if _STATUS.search(title.replace("**", "")):
        return True
    maybe_verb = any(re.fullmatch(r"[a-z]{2,}[^su']s", word) for word in said[1:-1])
    return not maybe_verb and len(claim.split()) <= _MAX_NAME_WORDS


def parse(text: str) -> list[Entry]:
    """`text` must have Unix line ends."""
    shape = outline(text)
    # An underlined "heading" here is a reason with a rule drawn under it.
    headings = [heading for heading in shape.headings if heading.line_count == 1]
    titles = dict(_entry_titles(shape, headings))
    ends = [h.line for h in headings if h.line in titles or not _is_subsection(h, headings, titles)]
    starts = sorted({*titles, *ends, len(shape.lines)})
    entries = [
        _entry(shape, titles[start], range(start, starts[starts.index(start) + 1]))
        for start in sorted(titles)
    ]
    return [entry for entry in entries if normalise_claim(entry.claim)]


def _is_subsection(heading: Heading, headings: list[Heading], titles: dict[int, str]) -> bool:
    above = [h for h in headings if h.line < heading.line and h.level < heading.level]
    return bool(above) and above[-1].line in titles


def _entry_titles(shape: Outline, headings: list[Heading]) -> Iterator[tuple[int, str]]:
    """A heading is an entry, unless it only groups entries or is a part of one."""
    ends = [heading.line for heading in headings[1:]] + [len(shape.lines)]
    yield from _dead_items(shape, range(headings[0].line if headings else len(shape.lines)))
    entry_level = None
    for at, heading in enumerate(headings):
        body = range(heading.line + 1, ends[at])
        evident = bool(_STATUS.search(heading.text.replace("**", "")))
        items = list(_dead_items(shape, body))
        own = range(body.start, items[0][0]) if items else body
        evident |= any(_BULLET.match(line) for _, line in _visible(shape, own))
        if entry_level is not None and heading.level > entry_level and not evident:
            continue
        has_children = at + 1 < len(headings) and headings[at + 1].level > heading.level
        has_prose = any(line.strip() for _, line in _visible(shape, body))
        child_is_entry = has_children and _is_evident(shape, headings[at + 1], ends[at + 1])
        is_page_title = heading.level == 1 and (at == 0 or has_children)
        groups = is_page_title or items or child_is_entry or (has_children and not has_prose)
        entry_level = heading.level if evident or not groups else None
        if entry_level is not None:
            yield heading.line, heading.text
        yield from items


def _is_evident(shape: Outline, heading: Heading, end: int) -> bool:
    body = _visible(shape, range(heading.line + 1, end))
    marked = _STATUS.search(heading.text.replace("**", "")) or _NUMBERING.match(heading.text)
    return bool(marked) or any(_BULLET.match(line) for _, line in body)


def _dead_items(shape: Outline, lines: range) -> Iterator[tuple[int, str]]:
    """List items that pronounce something dead."""
    for number, line in _visible(shape, lines):
        item = _LIST_ITEM.match(line)
        if item and not _BULLET.match(line):
            claim, _ = read_title(item["text"])
            if _STATUS.search(item["text"].replace("**", "")) and claim.lower() not in _LABELS:
                yield number, item["text"]


def _visible(shape: Outline, lines: range) -> Iterator[tuple[int, str]]:
    return ((n, shape.lines[n]) for n in lines if n not in shape.literal_lines)


def _entry(shape: Outline, title: str, lines: range) -> Entry:
    claim, remark = read_title(title)
    entry = Entry(claim, lines, is_name(title))
    values: dict[str, str] = {}
    prose, open_key = [remark], None
    for number, line in _visible(shape, lines[1:]):
        if bullet := _BULLET.match(line):
            open_key = re.sub("[_-]", " ", bullet["key"].lower())
            value = bullet["value"].strip()
            if open_key == "rule":
                value = value.strip("`")
            if values.get(open_key) and open_key in ("rule", "why"):
                joint = "({}) or ({})" if open_key == "rule" else "{} {}"
                value = joint.format(values[open_key], value)
            values[open_key], entry.bullets[open_key] = value, range(number, number + 1)
        elif (
            open_key and line[:1].isspace() and line.strip() and not _LIST_ITEM.match(line.strip())
        ):
            values[open_key] += " " + line.strip()
            entry.bullets[open_key] = range(entry.bullets[open_key].start, number + 1)
        else:
            open_key = None
            prose.append("" if re.fullmatch(r"\s*[-*_=]{3,}\s*", line) else line.lstrip("#> "))
    entry.why = one_line(" ".join([values.get("why", ""), *prose]))
    entry.revive_if = one_line(values.get("revive if", "")) or None
    entry.rule = one_line(values.get("rule", "")) or None
    if normalise_claim(values.get("revived", "")) not in _NOT_REVIVED:
        entry.revived = one_line(values["revived"])

    def read(key: str, reader: Callable[[str], _T]) -> _T | None:
        try:
            return reader(values[key]) if values.get(key) else None
        except UsageError as error:
            entry.problems.append(f"line {entry.bullets[key].start + 1}, {key}: {error}")
            return None

    entry.date = read("killed", lambda text: read_date(text).isoformat())
    entry.cost = read("cost", read_dollars)
    read("rule", expressions.parse_rule)
    return entry
