"""Read the entries of `KILL_LIST.md`, as the brain writes them and as people do."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import TypeVar

from brain_daemon.core import expressions
from brain_daemon.core.errors import UsageError
from brain_daemon.core.markdown import Heading, Outline, outline
from brain_daemon.core.values import read_date, read_dollars
from brain_daemon.core.words import claim_id, normalise_claim, one_line, words

_T = TypeVar("_T")

_BULLET = re.compile(
    r"\s*(?:[-*+•]\s+)?[*_]{0,2}"
    r"(?P<key>killed|why|cost|revive[ _-]if|rules?|revived|was revived)"
    r"[*_]{0,2}\s*::?(?:[*_]{2}(?=\s))?\s*(?P<value>.*)",
    re.I,
)
# The bullets that an entry may have several of.
LISTED = ("watch", "like", "unlike")
_LISTED_BULLET = re.compile(
    rf"\s*[-*+•]\s+[*_]{{0,2}}(?P<key>{'|'.join(LISTED)})[*_]{{0,2}}:(?:[*_]{{2}}(?=\s))?(?P<value>.*)",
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
_REFUSALS = frozenset("no not never false none null n na nope tbd pending maybe if when".split())
_NO_RULE = ("none", "no", "null", "-")
# Words that label a part of an entry, and so are never the name of a dead idea.
_LABELS = frozenset(
    """status state verdict result results outcome conclusion decision evidence why notes reason
    background data details cost lessons postmortem whathappened""".split()
)
_LIST_WORDS = frozenset(
    """dead killed kill kills disproven graveyard list ideas beliefs strategies hypotheses archive
    old my the of and misc other index summary about todo""".split()
)
_ABOUT_THE_LIST = re.compile(
    r"\W*(?:rules (?:for|of)|how to use) th(?:is|e) (?:file|list)\W*", re.I
)
_STILL_ALIVE = re.compile(r"[:—–(\[-]\W{0,4}(?:alive|active|testing|open)\W{0,4}$", re.I)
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
    states_rule: bool = False  # It gives a rule, or says that there is none.
    revived: str | None = None
    problems: list[str] = field(default_factory=list)
    listed: dict[range, tuple[str, str]] = field(default_factory=dict)  # Key and value, by lines.

    def _all_of(self, key: str) -> list[str]:
        return [value for of, value in self.listed.values() if of == key and value]

    @property
    def watch(self) -> tuple[str, ...]:
        return read_watched(self._all_of("watch"))

    @property
    def like(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._all_of("like")))

    @property
    def unlike(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._all_of("unlike")))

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


def read_rule(text: str) -> str | None:
    return None if text.strip().lower() in _NO_RULE else one_line(text) or None


def read_watched(values: Iterable[str]) -> tuple[str, ...]:
    """Return the words or phrases in `watch:` values, each of which may list several."""
    parts = (one_line(part).strip("`\"' ") for value in values for part in re.split("[,;]", value))
    return tuple(dict.fromkeys(filter(None, parts)))


def is_name(title: str) -> bool:
    """A name ("BTC anti-correlation") has no verb. A belief says something."""
    claim, _ = read_title(title)
    said = words(claim)
    if any(word in _VERBS or word.endswith("n't") for word in said[1:]):
        return False
    if _has_status(title):
        return True
    maybe_verb = any(re.fullmatch(r"[a-z]{2,}[^su']s", word) for word in said[1:-1])
    return not maybe_verb and len(claim.split()) <= _MAX_NAME_WORDS


def parse(text: str) -> list[Entry]:
    """`text` must have Unix line ends."""
    shape = outline(text)
    # An underlined "heading" here is a reason with a rule drawn under it.
    headings = [heading for heading in shape.headings if heading.line_count == 1]
    titles = dict(_entry_titles(shape, headings))
    starts = sorted({*titles, *_outside_entries(headings, titles), len(shape.lines)})
    entries = [
        _entry(shape, titles[start], _extent(shape, range(start, end)))
        for start, end in pairwise(starts)
        if start in titles
    ]
    return [entry for entry in entries if normalise_claim(entry.claim)]


def lines_about_the_list(text: str) -> Iterator[int]:
    """Yield the lines under a heading such as "Rules for this file", which hold no belief."""
    shape = outline(text)
    ends = [*(heading.line for heading in shape.headings[1:]), len(shape.lines)]
    for heading, end in zip(shape.headings, ends, strict=False):
        if _ABOUT_THE_LIST.fullmatch(heading.text):
            yield from range(heading.line, end)


def _extent(shape: Outline, lines: range) -> range:
    """An entry that is a list item holds only what is indented under it."""
    if not _LIST_ITEM.match(shape.lines[lines.start]):
        return lines
    outside = (
        n
        for n in lines[1:]
        if (line := shape.lines[n])[:1].strip()
        and not (_BULLET.match(line) or _LISTED_BULLET.match(line))
    )
    return range(lines.start, next(outside, lines.stop))


def _outside_entries(headings: list[Heading], titles: dict[int, str]) -> Iterator[int]:
    """The lines of the headings that are no entry's subsection."""
    above: list[Heading] = []
    for heading in headings:
        above = [h for h in above if h.level < heading.level]
        if not above or above[-1].line not in titles:
            yield heading.line
        above.append(heading)


def _entry_titles(shape: Outline, headings: list[Heading]) -> Iterator[tuple[int, str]]:
    """A heading is an entry, unless it only groups entries or is a part of one."""
    starts = [heading.line for heading in headings] + [len(shape.lines)]
    yield from _dead_items(shape, range(starts[0]))
    sections = [_Section.of(shape, heading, starts[at + 1]) for at, heading in enumerate(headings)]
    entry_level = None
    for at, section in enumerate(sections):
        heading = section.heading
        if entry_level is not None and heading.level > entry_level:
            is_entry = section.stands_alone
        else:
            below = takewhile(lambda s, h=heading: s.heading.level > h.level, sections[at + 1 :])  # type: ignore[misc]
            is_entry = section.is_marked or not section.only_groups(list(below), is_first=at == 0)
            entry_level = heading.level if is_entry else None
        if is_entry and not _STILL_ALIVE.search(heading.text):
            yield heading.line, heading.text
        yield from section.items


@dataclass(frozen=True)
class _Section:
    """A heading, and what lies between it and the next."""

    heading: Heading
    items: list[tuple[int, str]]
    keys: set[str]
    has_prose: bool

    @classmethod
    def of(cls, shape: Outline, heading: Heading, end: int) -> "_Section":
        items = list(_dead_items(shape, range(heading.line + 1, end)))
        own = [
            line
            for _, line in _visible(shape, range(heading.line + 1, items[0][0] if items else end))
        ]
        keys = {bullet["key"].lower() for line in own if (bullet := _BULLET.match(line))}
        return cls(heading, items, keys, any(line.strip() for line in own))

    @property
    def is_marked(self) -> bool:
        return _has_status(self.heading.text) or bool(self.keys)

    @property
    def stands_alone(self) -> bool:
        """Is it an entry even when it is under another?"""
        title = self.heading.text
        is_belief = not is_name(title) and bool(self.keys or _NUMBERING.match(title))
        return not _is_label(title) and (_has_status(title) or "killed" in self.keys or is_belief)

    def only_groups(self, below: list["_Section"], *, is_first: bool) -> bool:
        if self.heading.level == 1 and (is_first or below):
            return True
        if _ABOUT_THE_LIST.fullmatch(self.heading.text):
            return True
        if _is_label(self.heading.text) or set(words(self.heading.text)) <= _LIST_WORDS:
            return True
        members = [section for section in below if not _is_label(section.heading.text)]
        if not self.has_prose:
            return bool(self.items or members)
        evident = any(s.is_marked or _NUMBERING.match(s.heading.text) for s in members)
        return is_name(self.heading.text) and (bool(self.items) or evident)


def _has_status(title: str) -> bool:
    return bool(_STATUS.search(one_line(title.replace("**", ""))))


def _is_label(title: str) -> bool:
    return "".join(words(read_title(title)[0])) in _LABELS


def _dead_items(shape: Outline, lines: range) -> Iterator[tuple[int, str]]:
    """List items that pronounce something dead."""
    for number, line in _visible(shape, lines):
        item = None if _BULLET.match(line) or _LISTED_BULLET.match(line) else _LIST_ITEM.match(line)
        if item and _has_status(item["text"]) and not _is_label(item["text"]):
            yield number, item["text"]


def _visible(shape: Outline, lines: range) -> Iterator[tuple[int, str]]:
    return ((n, shape.lines[n]) for n in lines if n not in shape.literal_lines)


def _continues(line: str) -> bool:
    """Is this the wrapped rest of the bullet above it?"""
    return line[:1].isspace() and bool(line.strip()) and not _LIST_ITEM.match(line.strip())


def _listed_bullets(shape: Outline, lines: range) -> dict[range, tuple[str, str]]:
    found = {}
    for number, line in _visible(shape, lines):
        if bullet := _LISTED_BULLET.match(line):
            below = shape.lines[number + 1 : lines.stop]
            rest = list(takewhile(lambda n: _continues(n) and not _BULLET.match(n), below))
            value = one_line(" ".join([bullet["value"], *rest]))
            found[range(number, number + 1 + len(rest))] = bullet["key"].lower(), value
    return found


def _entry(shape: Outline, title: str, lines: range) -> Entry:
    claim, remark = read_title(title)
    entry = Entry(claim, lines, is_name(title))
    values: dict[str, str] = {}
    if re.fullmatch(r"\d{4}-\d\d-\d\d", remark):
        values["killed"], remark = remark, ""
    entry.listed = _listed_bullets(shape, lines[1:])
    prose, open_key, in_lists = [remark], None, {n for span in entry.listed for n in span}
    for number, line in _visible(shape, lines[1:]):
        if number in in_lists:
            open_key = None
        elif bullet := _BULLET.match(line):
            open_key = re.sub("[_-]", " ", bullet["key"].lower()).removesuffix("s")
            value = bullet["value"].strip()
            if open_key == "rule":
                value = value.strip("`")
            if values.get(open_key) and open_key in ("rule", "why"):
                joint = "({}) or ({})" if open_key == "rule" else "{} {}"
                value = joint.format(values[open_key], value)
            values[open_key], entry.bullets[open_key] = value, range(number, number + 1)
        elif open_key and _continues(line):
            values[open_key] += " " + line.strip()
            entry.bullets[open_key] = range(entry.bullets[open_key].start, number + 1)
        else:
            open_key = None
            prose.append("" if re.fullmatch(r"\s*[-*_=]{3,}\s*", line) else line.lstrip("#> "))
    entry.why = one_line(" ".join([values.get("why", ""), *prose]))
    entry.revive_if = one_line(values.get("revive if", "")) or None
    entry.states_rule = bool(values.get("rule"))
    if "rule" in values and not entry.states_rule:
        entry.problems.append(f"line {entry.bullets['rule'].start + 1}, rule: put it on this line")
    values["rule"] = read_rule(values.get("rule", "")) or ""
    entry.rule = values["rule"] or None
    if (said := words(values.get("revived", ""))) and said[0] not in _REFUSALS:
        entry.revived = one_line(values["revived"])

    def read(key: str, reader: Callable[[str], _T]) -> _T | None:
        try:
            return reader(values[key]) if values.get(key) else None
        except UsageError as error:
            entry.problems.append(f"line {entry.bullets.get(key, lines).start + 1}, {key}: {error}")
            return None

    entry.date = read("killed", lambda text: read_date(text).isoformat())
    entry.cost = read("cost", read_dollars)
    read("rule", expressions.parse_rule)
    return entry
