"""The entries of a list that someone kept in their own way: headings, list items or table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from brain_daemon.core.grammar import is_statement
from brain_daemon.core.markdown import Heading, outline
from brain_daemon.core.wording import label, labelled, plain

_ITEM = re.compile(r" ?(?:[-*+•]|\d+[.)])\s+(?P<text>\S.*)")
_NUMBERED = re.compile(r"\W*(?:[A-Z]{0,2}-?\d+[.):])\s")
_OURS = re.compile(r"<!-- brain:(\w+) -->.*?<!-- /brain:\1 -->|\A---\n.*?\n---(?=\n)", re.S)
_PARTS_OF_AN_ENTRY = re.compile(
    r"(?:why|status|notes?|evidence|reason|results?|cost|details?|background|lessons?|outcome"
    r"|sources?|date|review(?: date)?|kill(?: if| criteri\w+)?|double down(?: if| criteri\w+)?"
    r"|claim|belief|idea|hypothesis|thesis|finding|prediction|probability|confidence|by|killed)"
)


@dataclass
class FreeEntry:
    line: int  # From 0.
    title: str
    prose: list[str] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)
    is_row: bool = False

    def take(self, line: str) -> None:
        pair = labelled(line)
        if pair and pair[1]:
            self.fields.append(pair)
        elif line.strip(" -*_|"):
            self.prose.append(line.strip(" -*>\t"))

    @property
    def text(self) -> str:
        return "\n".join(
            [*[self.title] * (not self.is_row), *self.prose, *(f"{k}: {v}" for k, v in self.fields)]
        )


def entries(text: str) -> list[FreeEntry]:
    """`text` must have Unix line ends."""
    shape = outline(_OURS.sub(lambda block: "\n" * block.group().count("\n"), text))
    lines = ["" if at in shape.literal_lines else line for at, line in enumerate(shape.lines)]
    headings = {heading.line: heading for heading in shape.headings if heading.line_count == 1}
    found = list(_members(lines, range(min(headings, default=len(lines)))))
    holder: tuple[FreeEntry, int] | None = None
    for start, end in pairwise([*headings, len(lines)]):
        heading, below = headings[start], range(start + 1, end)
        if holder and heading.level > holder[1] and not is_statement(plain(heading.text)):
            said = " ".join(filter(None, (lines[n].strip(" -*") for n in below)))
            holder[0].fields.append((label(heading.text), said))
        elif _is_entry(heading, lines, below, is_first=start == min(headings)):
            holder = (FreeEntry(start, heading.text), heading.level)
            for number in below:
                holder[0].take(lines[number])
            found.append(holder[0])
        else:
            holder = None
            found += _members(lines, below)
    return found


def _is_entry(heading: Heading, lines: Sequence[str], below: range, *, is_first: bool) -> bool:
    if heading.level == 1 and is_first:
        return False
    if is_statement(plain(heading.text)):
        return True
    members = [m for m in _members(lines, below) if not _is_part(m.title)]
    has_content = any(lines[n].strip() for n in below)
    is_a_list = bool(members) and not _NUMBERED.match(heading.text)
    return has_content and not is_a_list and not _PARTS_OF_AN_ENTRY.fullmatch(label(heading.text))


def _is_part(title: str) -> bool:
    pair = labelled(title)
    return pair is not None and bool(_PARTS_OF_AN_ENTRY.fullmatch(pair[0]))


def _members(lines: Sequence[str], span: range) -> Iterator[FreeEntry]:
    entry, columns = None, None
    for number in span:
        line = lines[number]
        if _is_table_rule(line) and number:
            columns = [label(cell) for cell in _cells(lines[number - 1])]
        elif (
            "|" in line and (columns or line.startswith("|")) and not _heads_a_table(lines, number)
        ):
            named = zip([*(columns or []), *["more"] * line.count("|")], _cells(line), strict=False)
            if cells := [pair for pair in named if pair[1]]:
                wordy = [cell for _, cell in cells if re.search(r"[^\W\d]{3}", cell)]
                yield FreeEntry(number, next(iter(wordy), cells[0][1]), fields=cells, is_row=True)
        elif item := _ITEM.match(line):
            columns, entry = None, FreeEntry(number, item["text"])
            yield entry
        elif entry and line[:1].isspace():
            entry.take(line)
        elif line.strip():
            entry = columns = None


def _heads_a_table(lines: Sequence[str], number: int) -> bool:
    return any(map(_is_table_rule, lines[number + 1 : number + 2]))


def _is_table_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-: \t")


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]
