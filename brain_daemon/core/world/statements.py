"""The lines of a note that speak of the outside world: tasks, flags, states, dates and sums."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from brain_daemon.core.daily_line import MARK
from brain_daemon.core.markdown import BLOCK_MARK, PAGE_MARK, Outline, outline
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.secrets import redacted
from brain_daemon.core.sentences import without_markup
from brain_daemon.core.words import fold, one_line, text_hash
from brain_daemon.core.world import cues
from brain_daemon.core.world.days import EACH_WEEK
from brain_daemon.core.world.facts import PER_PERIOD, facts
from brain_daemon.core.world.material import split_sentences
from brain_daemon.core.world.vocabulary import topics_of

FRONTMATTER = "---"  # In place of a heading.
# What the brain adds to a line that it corrects or appends.
REMARK = re.compile(r" ?\*\(brain: [^()]*\)\*")
COMMENT = "  # brain: "  # The same, in frontmatter.
OPEN_BOX = re.compile(r"^[\s>]*(?:[-*+]|\d+[.)])\s+\[[ /!?]\]")
JOTTED = "jotted"
LEAD = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?)?")
_CLOSED_BOX = re.compile(r"^[\s>]*(?:[-*+]|\d+[.)])\s+\[[xX>-]\]|✅|^\W*DONE\b")
_PROPERTY = re.compile(r"(?i)(?:status|state|stage|due|deadline|next|when|price|rate|amount)\w*:")
_OPEN_HEADING = cues.phrases("""to[- ]?dos?, waiting(?: on| for)?,
    open (?:items|flags|loops|questions), flags, blockers?, outstanding, pending, action items,
    actions, next (?:steps|actions), unpaid, open (?:invoices|tickets), issues, bugs,
    to (?:buy|send|pay), lent(?: out)?""")
_ANY_FIGURE = re.compile(r"\d|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow", re.I)
_CODE = re.compile(r"`[^`]*`")
_URL_OR_TAG = re.compile(r"\w+://\S+|<[^<>]*>")
_JOINT = re.compile(r"; |,? and |^ *(?:and|;) ")
_WHOLE_LINE_CHARS = 200
_MAX_CHARS = 400
_OWN_CAPTURE_CHARS = 3000
_MAX_LINE_CHARS = 3000
_MAX_OF_A_NOTE = 300
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)


class Statement(NamedTuple):
    line: str
    start: int  # Of the part of the line that makes it.
    end: int
    heading: str

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]

    def key(self, title: str) -> str:
        """It survives a move of the line within its section, and of the note within the vault."""
        return text_hash(fold(f"{title}\n{self.heading}\n{plain(self.text)}"))[:16]

    @property
    def wording(self) -> str:
        """What is left of its identity when its note or heading is renamed."""
        return text_hash(fold(plain(self.text)))[:16]

    @property
    def is_flag(self) -> bool:
        """Marked as open by the owner, and not merely worded so."""
        is_shouted = re.match(r"\W*(?:TODO|WAITING|BLOCKED|FLAG|FIXME)\b", self.text)
        is_marked = OPEN_BOX.match(self.line) or cues.FLAG.search(self.text) or is_shouted
        return bool(is_marked or (self._is_listed and self._is_under_an_open_heading))

    @property
    def is_open(self) -> bool:
        is_worded_so = cues.OPEN.search(plain(self.text))
        return self.is_flag or self._is_under_an_open_heading or bool(is_worded_so)

    @property
    def is_a_state(self) -> bool:
        is_headed = self._is_listed and cues.STATE_HEADING.search(self.heading)
        return bool(is_headed or cues.A_STATE.search(plain(self.text)))

    @property
    def _is_under_an_open_heading(self) -> bool:
        """Its own words may have one more beside them, as in "Known issues"."""
        rest, count = _OPEN_HEADING.subn("", self.heading)
        return bool(count) and len(topics_of(rest)) <= 1

    @property
    def _is_listed(self) -> bool:
        return bool(re.match(r"[\s>]*(?:[-*+|]|\d+[.)])\s", self.line))


def is_history(text: str) -> bool:
    return bool(cues.HISTORY.search(text)) and not PER_PERIOD.search(text)


def plain(text: str) -> str:
    return one_line(
        _URL_OR_TAG.sub(" ", without_markup(_CODE.sub(" ", REMARK.sub("", text))))
    ).replace("\u2019", "'")


def is_from_elsewhere(text: str) -> bool:
    """A captured page or paper is its author's word. A few typed lines are the owner's."""
    header, body = split_frontmatter(text)
    is_captured = re.search(r"(?m)^capture_id:", header or "")
    is_typed = re.search(r"(?m)^source(?:_type: own note|: .*\.(?:txt|md)'?)$", header or "")
    return bool(is_captured and not (is_typed and len(body) < _OWN_CAPTURE_CHARS))


def of_a_note(text: str) -> list[Statement]:
    if text.startswith(PAGE_MARK) or is_from_elsewhere(text):
        return []
    header, body = split_frontmatter(text)
    shape = outline(body)
    properties = [
        Statement(line, 0, len(line), FRONTMATTER)
        for line in (header or "").split("\n")
        if _PROPERTY.match(line)
        and COMMENT not in line
        and line.partition(":")[2].strip(" \"'[]|>")
    ]
    found = (s for s in [*properties, *_parts(shape)] if _speaks_of_the_world(s))
    # A line with a secret would carry it into the log.
    return [s for s in dict.fromkeys(found) if redacted(s.line) == s.line][:_MAX_OF_A_NOTE]


def headed_lines(shape: Outline) -> Iterator[tuple[int, str]]:
    """The number and heading of each line of prose, but for those in the brain's own blocks."""
    titles = {h.line + more: h.text for h in shape.headings for more in range(h.line_count)}
    heading, is_ours = "", False
    for number, line in enumerate(shape.lines):
        is_ours = line.startswith(BLOCK_MARK) or (is_ours and not line.startswith("<!-- /brain:"))
        if number in titles:
            heading = titles[number]
        elif line.strip() and number not in shape.literal_lines and not (is_ours or MARK in line):
            yield number, heading


def _parts(shape: Outline) -> Iterator[Statement]:
    for number, heading in headed_lines(shape):
        line, following = shape.lines[number], "".join(shape.lines[number + 1 : number + 2])
        is_a_header_row = line.startswith("|") and re.fullmatch(r"[|:\s]*-[-|:\s]*", following)
        if _CLOSED_BOX.search(line) or is_a_header_row or len(line) > _MAX_LINE_CHARS:
            continue
        if f"(brain: {JOTTED}" in line:
            continue
        yield from (Statement(line, start, end, heading) for start, end in _spans(line))


def _spans(line: str) -> Iterator[tuple[int, int]]:
    """The whole line, unless it is a paragraph or holds several appointments."""
    at = LEAD.match(line).end()  # type: ignore[union-attr]
    parts = [part for stretch in REMARK.split(line[at:]) for part in _JOINT.split(stretch)]
    if OPEN_BOX.match(line) or line.startswith("|"):
        parts = [line[at:]]
    elif len(line) > _WHOLE_LINE_CHARS:
        parts = [one for stretch in REMARK.split(line[at:]) for one in split_sentences(stretch)]
    elif not (len(parts) > 1 and all(_is_an_appointment(part) for part in parts if part.strip())):
        parts = [line[at:]]
    for part in filter(None, map(str.strip, parts)):
        if (start := line.find(part, at)) >= 0:
            at = start + len(part)
            own_remark = REMARK.match(line, at)
            yield start, own_remark.end() if own_remark else at


def _is_an_appointment(text: str) -> bool:
    return bool(facts(text, _ANY_DAY).days) and len(topics_of(text)) > 1


def _speaks_of_the_world(statement: Statement) -> bool:
    text = plain(statement.text)
    if len(text) > _MAX_CHARS or "{{" in text or "<%" in statement.text or not text.strip("|:- "):
        return False
    if statement.is_open or statement.is_a_state:
        return True
    if not _ANY_FIGURE.search(text):
        return False
    found = facts(text, _ANY_DAY)
    is_of_money = cues.ABOUT_MONEY.search(f"{statement.heading} {text}") or PER_PERIOD.search(text)
    has_a_sum = any(one.unit not in ("", "%") or is_of_money for one in found.sums)
    return bool(found.days or (has_a_sum and not is_history(text)) or EACH_WEEK.search(text))
