"""Cut a note into chunks that stay within one heading and fit the embedder."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from brain_daemon.core.markdown import Outline
from brain_daemon.core.words import UNSPACED, text_hash

TARGET_CHARS = 600
# The embedder reads 256 tokens. The rest is room for the title, and for a low estimate.
MAX_TOKENS = 190
_CONTEXT_TOKENS = 45

# A stand-in for the tokenizer, so that keywords never wait for a model. It errs high.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,6}(?![a-z]*\d)|[A-Z]{1,2}|\d{1,2}|\S")
_HANGUL = re.compile("[\uac00-\ud7af]")
_BREAKS = tuple(
    re.compile(pattern)
    for pattern in (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", rf"(?<=[\s{UNSPACED}])")
)


@dataclass(frozen=True)
class Chunk:
    heading: str
    text: str
    context: str  # The title and heading, which go in front of the text for the embedder.

    @property
    def passage(self) -> str:
        return f"{self.context}\n{self.text}".strip()

    @property
    def hash(self) -> str:
        return text_hash(self.passage)


def estimate_tokens(text: str) -> int:
    # A Hangul syllable falls apart into as many as three letters.
    return len(_TOKEN.findall(text)) + 2 * len(_HANGUL.findall(text))


def chunks(shape: Outline, title: str) -> list[Chunk]:
    """`title` must come from the note's content, so that renaming the file changes no chunk."""
    found = []
    for trail, body in _sections(shape):
        headings = [heading for heading in trail if heading != title]
        context = _clip(" › ".join(filter(None, [title, *headings[-2:]])))
        found += [Chunk(" › ".join(headings), piece, context) for piece in _pieces(body)]
    return found


def _sections(shape: Outline) -> Iterator[tuple[list[str], str]]:
    """Each stretch of text with the headings above it. A heading over nothing is its own text."""
    starts = [heading.line for heading in shape.headings] + [len(shape.lines)]
    yield [], "\n".join(shape.lines[: starts[0]])
    trail: dict[int, str] = {}
    for at, heading in enumerate(shape.headings):
        trail = {level: text for level, text in trail.items() if level < heading.level}
        trail[heading.level] = heading.text
        body = "\n".join(shape.lines[heading.line + heading.line_count : starts[at + 1]])
        has_children = any(h.level > heading.level for h in shape.headings[at + 1 : at + 2])
        yield list(trail.values()), body if body.strip() or has_children else heading.text


def _pieces(body: str) -> Iterator[str]:
    piece, tokens = "", 0
    for part, cost in _fitting_parts(body.strip("\n"), 0):
        if piece and (len(piece) + len(part) > TARGET_CHARS or tokens + cost > MAX_TOKENS):
            if piece.strip():
                yield piece.strip()
            piece, tokens = "", 0
        piece, tokens = piece + part, tokens + cost
    if piece.strip():
        yield piece.strip()


def _fitting_parts(text: str, depth: int) -> Iterator[tuple[str, int]]:
    """Break at paragraphs, else at lines, sentences, words and, last, anywhere."""
    if len(text) <= TARGET_CHARS and (cost := estimate_tokens(text)) <= MAX_TOKENS:
        yield text, cost
    elif depth < len(_BREAKS):
        # In hard-wrapped prose a line end is no boundary; a sentence end is a better one.
        skip = depth == 1 and bool(re.search(r"[a-z,]\n[a-z]", text)) and ". " in text
        for part in _BREAKS[depth + skip].split(text):
            yield from _fitting_parts(part, depth + skip + 1)
    else:
        for at in range(0, len(text), MAX_TOKENS):
            yield text[at : at + MAX_TOKENS], estimate_tokens(text[at : at + MAX_TOKENS])


def _clip(context: str) -> str:
    context = context[:TARGET_CHARS]
    while estimate_tokens(context) > _CONTEXT_TOKENS:
        context = context[: len(context) * 9 // 10]
    return context
