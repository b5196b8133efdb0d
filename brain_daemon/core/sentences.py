"""Split prose into sentences, and into the short stretches that the judge can read."""

import re
from collections.abc import Iterator

from brain_daemon.core.words import one_line

_LINE_MARKER = re.compile(r"\s*(?:>\s*)*(?:[-*+•]\s+(?:\[.\]\s+)?|\d+[.)]\s+|#{1,6}\s+|\|)?")
_SENTENCE_END = re.compile(r"(?<=[.!?…])[\"'”’)\]*_]*\s+|(?<=[。！？])")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|mr|mrs|dr|approx|fig|cf|et al|u\.s)\.$", re.I)
_LINK = re.compile(r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_EMPHASIS = re.compile(r"\*+|`+|==(?=\S)|(?<=\S)==|(?<!\w)_+|(?<!_)_++(?!\w)")
_STRUCK_OUT = re.compile(r"~~[^~\n]+~~")
_CLAUSE_BREAK = re.compile(r"[;:]\s+|\s+[—–-]\s+|,\s+(?=(?:and|but|so|although|though|while)\b)")
_WRAPPED_LINE_CHARS = 55
_WINDOW_WORDS = 48


def sentences(text: str) -> list[str]:
    """The sentences of markdown or plain text, without markup. Struck-out text is left out."""
    return [sentence for block in _blocks(text) for sentence in _split_block(block)]


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_BREAK.split(sentence)


def windows(sentence: str) -> list[str]:
    """The sentence itself or, for a run-on, overlapping pieces of it."""
    words = sentence.split()
    if len(words) <= _WINDOW_WORDS:
        return [sentence]
    step = _WINDOW_WORDS // 4
    return [" ".join(words[at : at + 2 * step]) for at in range(0, len(words) - step, step)]


def _blocks(text: str) -> Iterator[str]:
    """Undo hard wrapping, while list items, headings and chat lines stay apart."""
    lines: list[str] = []
    for raw in text.splitlines():
        marker = _LINE_MARKER.match(raw)
        opening = marker.group() if marker else ""
        line = raw[len(opening) :].strip()
        wrapped = bool(lines) and (len(lines[-1]) >= _WRAPPED_LINE_CHARS or line[:1].islower())
        if lines and not (line and wrapped and not opening.strip("> \t")):
            yield " ".join(lines)
            lines = []
        if "#" in opening:
            yield line
        elif line:
            lines.append(line)
    if lines:
        yield " ".join(lines)


def without_markup(text: str) -> str:
    unlinked = _LINK.sub(lambda link: link[1] or link[2] or "", _STRUCK_OUT.sub("", text))
    return one_line(_EMPHASIS.sub("", unlinked))


def _split_block(block: str) -> list[str]:
    found: list[str] = []
    for piece in _SENTENCE_END.split(without_markup(block)):
        if found and _ABBREVIATION.search(found[-1][-12:]):
            found[-1] += " " + piece
        elif any(character.isalnum() for character in piece):
            found.append(piece.strip())
    return found
