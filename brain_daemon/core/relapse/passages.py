"""Cut prose, diffs and commands into passages that are short enough for the models."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from brain_daemon.core import places
from brain_daemon.core.sentences import sentences, windows, without_markup
from brain_daemon.core.words import one_line

_CONTEXT_WORDS = 50
_HUNK_WORDS, _WINDOW_WORDS = 64, 44
_LONGEST_WORD = 48
_LINES_BEFORE, _LINES_AFTER = 2, 1
_PROSE_FILES = (".md", ".markdown", ".txt", ".rst")
_VERBS = {"+": "add: ", "-": "remove: ", " ": ""}

_FENCED = re.compile(r"^ *(```|~~~)[\w+#.-]* *\n(.*?)(?:^ *\1 *$|\Z)", re.S | re.M)
_GIT_HEADER = (
    r"(?:diff --git|index|(?:new|deleted) file mode|(?:old|new) mode|similarity index"
    r"|(?:rename|copy) (?:from|to)|Binary files) .*\n"
)
_GIT_HEADERS = re.compile(rf"^(?=diff --git )(?:{_GIT_HEADER})+", re.M)
_FILE_HEADER = r"--- .+\n\+\+\+ .+\n@@"
_UNIFIED = re.compile(
    rf"^--- (?P<old>.+)\n\+\+\+ (?P<new>.+)\n(?=@@)(?P<body>(?:(?!{_FILE_HEADER})[-+ @\\].*\n)++)",
    re.M,
)
_HUNK_HEADER = re.compile(r"@@(?:[-+\d, ]*@@)?")
_PATH = re.compile(r"\S*[./][\w-]+|\w+file|crontab")
_SHELL_SYNTAX = re.compile(r" --?[a-z]| && | \| ")
_LONG_WORD = re.compile(rf"\S{{{_LONGEST_WORD + 1},}}")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=#+ )|(?<=:)\*{0,2}\n")
_AFTER_A_HEADING = re.compile(r"^(#+ .*)\n\s*\n", re.M)
_LIST_ITEM = re.compile(r"\s*(?:[-*+•|]|\d+[.)])\s")
_NAME_JOINT = re.compile(r"(?<=[^\W_])_(?=[^\W\d_])|(?<=[^\W\d_])_(?=\d)")
_CAMEL_JOINT = re.compile(r"(?<=[a-z]{2})[A-Z](?=[a-z])")
_CONSTANT = re.compile(r"(?<![^\W_])[A-Z][A-Z\d]{0,40}(?:_[A-Z\d]{1,40}){1,12}\b")
_CODE_MARKS = re.compile(r"""[(){}\[\]"'`;]|,(?!\d)|(?<=[A-Za-z_])\.(?=[A-Za-z_])""")
_NUMBER = re.compile(r"\d+(?:[._]\d+)*")


class Line(NamedTuple):
    mark: str  # "+", "-" or " ", as in a diff.
    text: str


@dataclass(frozen=True)
class Passage:
    quote: str  # As the owner is shown it.
    text: str  # What the nominator reads.
    context: str  # What the judge reads: the text, with its neighbours.
    lines: tuple[Line, ...] = ()  # Only an edit has these.

    @property
    def is_code(self) -> bool:
        return bool(self.lines or _SHELL_SYNTAX.search(self.context))

    @property
    def changed_numbers(self) -> list[tuple[str, str]]:
        """Pairs of a removed and an added line that differ only in their numbers."""
        removed, pairs = defaultdict(list), []
        for mark, text in self.lines:
            if mark == "-":
                removed[_shape(text)].append(text)
            elif mark == "+" and (alike := removed[_shape(text)]):
                pairs.append((alike.pop(0), text))
        return pairs

    @property
    def changes_only_numbers(self) -> bool:
        return 0 < 2 * len(self.changed_numbers) == sum(line.mark != " " for line in self.lines)


def _shape(line: str) -> str:
    return _NUMBER.sub("0", re.split(r" (?:#|//)", line)[0])


def spelled_out(text: str) -> str:
    """Return the text with identifiers as words: MAX_ENTRY_PRICE becomes "max entry price"."""
    spaced = _NAME_JOINT.sub(" ", _CONSTANT.sub(lambda name: name[0].lower(), text))
    spaced = _CAMEL_JOINT.sub(lambda capital: f" {capital[0].lower()}", spaced)
    return " ".join(word[:_LONGEST_WORD] for word in spaced.split())


def of_text(text: str) -> list[Passage]:
    """Cut up any text: prose, a command, code in fences, a diff, or a mixture of them."""
    prose, found = _apart_from_diffs(text.replace("\r\n", "\n"))
    for _, fenced in _FENCED.findall(prose):
        code, edits = _apart_from_diffs(fenced)
        found += [*edits, *_of_lines("", [Line("+", line) for line in code.split("\n")])]
    return list(dict.fromkeys([*_of_prose(_FENCED.sub("", prose)), *found]))


def _apart_from_diffs(text: str) -> tuple[str, list[Passage]]:
    """Return what in a text is no diff, and the passages of what is.

    Besides the unified form, a whole text may be a path with marked lines under it.
    """
    path, _, body = text.strip().partition("\n")
    lines = [line for line in body.split("\n") if line]
    marks, is_bullets = {line[0] for line in lines}, all(map(_LIST_ITEM.match, lines))
    is_an_edit = marks <= {*"+- @"} and ("+" in marks or ("-" in marks and not is_bullets))
    if is_an_edit and len(path) < 200 and _PATH.fullmatch(path):
        return "", list(_of_lines(path, _marked(body)))
    text, found = _GIT_HEADERS.sub("", f"{text}\n"), list[Passage]()
    for old, new, body in _UNIFIED.findall(text):
        found += _of_lines(old if new == "/dev/null" else new, _marked(body))
    return _UNIFIED.sub("\n", text), found


def _marked(body: str) -> list[Line]:
    lines = []
    for line in body.split("\n"):
        if header := _HUNK_HEADER.match(line):
            lines += [Line("@", ""), Line(" ", line[header.end() :])]
        elif line[:1] in _VERBS:
            lines.append(Line(line[0], line[1:]))
    return lines


def _of_lines(path: str, lines: Sequence[Line]) -> Iterator[Passage]:
    name = "/".join(re.sub("^[ab]/", "", path.partition("\t")[0]).split("/")[-2:])
    if places.names_a_list(name):  # To write down a dead idea is not to bring it back.
        return
    for hunk in _hunks(lines):
        if _size(hunk) <= _HUNK_WORDS:
            yield _edit(name, hunk)
        elif name.lower().endswith(_PROSE_FILES):
            yield from _of_prose("\n".join(line.text for line in hunk if line.mark == "+"))
        else:
            yield from (_edit(name, part) for part in _line_windows(hunk) if _changed(part))


def _hunks(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Yield each run of changed lines, with a few unchanged ones around it."""
    written = (line for line in lines if line.mark == "@" or line.text.strip())
    for _, group in groupby(written, lambda line: line.mark == "@"):
        run = list(group)
        near = {
            other
            for at, line in enumerate(run)
            if line.mark in "+-"
            for other in range(at - _LINES_BEFORE, at + _LINES_AFTER + 1)
        }
        for is_near, hunk in groupby(enumerate(run), lambda pair, near=near: pair[0] in near):  # type: ignore[misc]
            if is_near:
                yield [line for _, line in hunk]


def _line_windows(hunk: Sequence[Line]) -> Iterator[list[Line]]:
    """Yield windows that overlap by a short line. A line too long for one is cut up too."""
    window: list[Line] = []
    for line in hunk:
        code = _as_words(line.text)
        is_long = len(code.split()) > _WINDOW_WORDS
        for piece in [Line(line.mark, part) for part in windows(code)] if is_long else [line]:
            if window and _size([*window, piece]) > _WINDOW_WORDS:
                yield window
                window = window[-1:] if _size(window[-1:]) < _WINDOW_WORDS / 3 else []
            window.append(piece)
    yield window


def _broken_up(text: str) -> str:
    """Break long runs, such as a URL or compact JSON, at their punctuation."""
    return _LONG_WORD.sub(lambda run: re.sub(r"[^\w.]+|(?<!\d)[._]", " ", run[0]), text)


def _as_words(code: str) -> str:
    return spelled_out(_broken_up(_CODE_MARKS.sub(" ", code)))


def _size(lines: Sequence[Line]) -> int:
    return sum(len(_as_words(line.text).split()) for line in lines)


def _changed(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.mark != " "]


def _edit(name: str, hunk: Sequence[Line]) -> Passage:
    lines = tuple(Line(line.mark, _as_words(line.text)) for line in hunk)
    runs = [
        _VERBS[mark] + "; ".join(line.text for line in run if line.text)
        for mark, run in groupby(lines, lambda line: line.mark)
    ]
    text = " | ".join([f"edit {spelled_out(name)}".strip(), *runs])
    shown = " ".join(f"{line.mark} {one_line(line.text)}" for line in _changed(hunk))
    return Passage(f"{name}: {shown}" if name else shown, text, text, lines)


def _of_prose(text: str) -> list[Passage]:
    whole = _broken_up(without_markup(text))
    is_short = len(whole.split()) <= _CONTEXT_WORDS
    found = []
    for lead_in, said in _paragraphs(text):
        for at, sentence in enumerate(said):
            context = whole if is_short else _with_neighbours(lead_in, said, at)
            found.append(Passage(sentence, spelled_out(sentence), spelled_out(context)))
    if is_short and len(found) > 1:  # An idea may be spread over its sentences.
        found.append(Passage(whole, found[0].context, found[0].context))
    return found


def _paragraphs(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each paragraph's sentences, with the heading or the "Like this:" that leads to it."""
    heading, opening, has_begun = "", "", False
    # A heading is read with what follows it: alone, "Martingale sizing" sounds like a proposal.
    for paragraph in _PARAGRAPH_BREAK.split(_AFTER_A_HEADING.sub("\\1\n", text)):
        said = [
            window for sentence in sentences(paragraph) for window in windows(_broken_up(sentence))
        ]
        if not said:
            continue
        is_heading, is_a_list = paragraph.lstrip().startswith("#"), _LIST_ITEM.match(paragraph)
        if is_heading or (has_begun and not is_a_list):
            opening = ""
        yield opening or ("" if is_heading else heading), said
        heading, has_begun = said[0] if is_heading else heading, True
        if said[-1].endswith(":"):
            opening, has_begun = said[-1], False


def _with_neighbours(lead_in: str, said: Sequence[str], at: int) -> str:
    """Return a sentence with those around it that fit. The next one may take it back."""
    first = last = at
    room = _CONTEXT_WORDS - len(said[at].split())
    for other in (at + 1, at - 1, at + 2, at - 2):
        is_adjacent = other in (first - 1, last + 1) and 0 <= other < len(said)
        if is_adjacent and len(said[other].split()) <= room:
            first, last = min(first, other), max(last, other)
            room -= len(said[other].split())
    kept = [f"{one}." if one[-1].isalnum() else one for one in said[first : last + 1]]
    opening = " ".join(lead_in.rstrip(":").split()[-12:])
    return " ".join([f"{opening}:", *kept] if opening else kept)
