"""Which note a jot is about. In doubt there is none."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from brain_daemon.core.words import fold, normalise_claim, stem, words
from brain_daemon.core.world import cues, endings
from brain_daemon.core.world.mood import Mood, mood
from brain_daemon.core.world.statements import JOTTED, plain
from brain_daemon.core.world.vocabulary import kindred, topics_of

MAX_CHARS = 400
_LINK = re.compile(r"\[\[([^\[\]|#]+)")
_REFERENCE = re.compile(r"(?<![$€£\d,.])\b(?!20[23]\d-)\d{3,}\b(?![,.]\d)")
_NEWS = [
    *(ending.ends for ending in endings.ENDINGS),
    endings.FINISHES,
    cues.CANCELS,
    cues.POSTPONES,
    cues.phrases("moved, changed, pushed, extended, decided, agreed, said, says, wants, quoted"),
]
_OFFERED = 3
_STOCK_PHRASE_CHARS = 25
_SAME_WORDS = 0.8


class Candidate(NamedTuple):
    path: str
    names: list[str]  # Its title, file name and aliases.
    text: str


class Route(NamedTuple):
    sure: str | None
    possible: list[str]
    is_there_already: bool = False


def is_news(text: str) -> bool:
    """It says that something has happened, and is no plan, question or instruction."""
    said = plain(text)
    return any(
        mood(said, found.start()) == Mood.SAID for cue in _NEWS for found in cue.finditer(said)
    )


def links(text: str) -> list[str]:
    return list(dict.fromkeys(target.strip() for target in _LINK.findall(text)))


def route(jot: str, day: str, candidates: Sequence[Candidate]) -> Route:
    """`candidates` are the best matches first."""
    said = plain(jot)
    fits = {one.path: fit for one in candidates if any(fit := _fit(jot, said, one))}
    ranked = sorted(fits, key=lambda path: fits[path], reverse=True)
    if not ranked:
        return Route(None, [])
    best = fits[ranked[0]]
    rivals = [path for path in ranked[1:] if not _is_outdone(fits[path], best)]
    is_sure = not rivals and (best.is_linked or best.named or best.has_reference or best.share == 1)
    text = next(one.text for one in candidates if one.path == ranked[0])
    return Route(ranked[0] if is_sure else None, ranked[:_OFFERED], _is_there(said, day, text))


def _is_there(said: str, day: str, text: str) -> bool:
    """Word for word, or as it was before the owner touched it up."""
    if len(said) > _STOCK_PHRASE_CHARS and normalise_claim(said) in normalise_claim(plain(text)):
        return True
    ours = set(words(said))
    earlier = (
        set(words(plain(line))) for line in re.findall(rf"(?m)^- {day}: (.*{JOTTED}.*)", text)
    )
    return any(len(ours & theirs) >= _SAME_WORDS * len(ours | theirs) for theirs in earlier)


class _Fit(NamedTuple):
    is_linked: bool
    named: frozenset[str]  # The words of its name that the jot has.
    has_reference: bool
    share: float  # Of the jot's words, those that it has. Nought when they are too few to tell.

    def __lt__(self, other: tuple[object, ...]) -> bool:
        assert isinstance(other, _Fit)
        return self._order < other._order

    @property
    def _order(self) -> tuple[bool, int, bool, float]:
        return self.is_linked, len(self.named), self.has_reference, self.share


def _is_outdone(other: _Fit, best: _Fit) -> bool:
    """A jot that names two notes is about both, unless one name holds the other."""
    if best.is_linked or other.is_linked:
        return not other.is_linked
    if other.named:
        has_less = best.has_reference > other.has_reference or best.share > other.share
        return other.named < best.named or (other.named == best.named and has_less)
    return (
        bool(best.named)
        or best.has_reference > other.has_reference
        or other.share < 1 == best.share
    )


def _fit(jot: str, said: str, note: Candidate) -> _Fit:
    topics, body = topics_of(said), topics_of(f"{' '.join(note.names)} {note.text}")
    held = {topic for topic in topics if topic in body or kindred(frozenset([topic])) & body}
    capitals = {stem(fold(word)) for word in re.findall(r"(?<=\w )[A-Z]\w+|\b[A-Z]{2,}\b", said)}
    # A name in the jot may open it, where only the note's own text shows that it is one.
    capitals |= {stem(fold(word)) for word in re.findall(r"(?<=[a-z,] )[A-Z]\w+", note.text)}
    named = frozenset[str]()
    for name in note.names:
        parts = topics_of(name)
        shared = parts & topics
        is_whole = shared == parts and (len(parts) > 1 or len(held) > 1 or _opens(said, shared))
        if shared and (is_whole or shared & capitals or (len(held) > 1 and _opens(name, shared))):
            named = max(named, shared, key=len)
    path = fold(note.path).removesuffix(".md")
    share = len(held) / len(topics) if len(held) > 1 and 2 * len(held) >= len(topics) else 0
    return _Fit(
        any(
            f"/{path}".endswith(f"/{fold(t)}") or fold(t) in map(fold, note.names)
            for t in links(jot)
        ),
        named,
        bool(held and set(_REFERENCE.findall(said)) & set(_REFERENCE.findall(note.text))),
        share,
    )


def _opens(text: str, stems: frozenset[str]) -> bool:
    first = next(iter(text.split()), "")
    return first[:1].isupper() and bool(topics_of(first) & stems)
