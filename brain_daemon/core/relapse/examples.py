"""The owner's own word on single texts: a kill's `like:` and `unlike:` examples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from brain_daemon.core.entailment import Reading
from brain_daemon.core.kills import Kill
from brain_daemon.core.markdown import inert_line
from brain_daemon.core.relapse.decision import Candidate
from brain_daemon.core.relapse.entries import describe
from brain_daemon.core.relapse.passages import Passage, spelled_out
from brain_daemon.core.relations import numbers
from brain_daemon.core.secrets import redacted
from brain_daemon.core.sentences import without_markup
from brain_daemon.core.words import is_negated, one_line, stems

_SHARED_WORDS = 0.5
_LIKELY = 0.5
# What turns a text round without changing a word of it: comparisons, sums, and a diff's marks.
_SIGNS = re.compile(r"&lt;|[<>]|(?<!\S)[-+*/]=?(?!\S)")
_FILLERS = frozenset(stems("ok okay please pls just now again then hey so yes yeah thanks"))


class Repeat(NamedTuple):
    """A passage that has much the same words as an example."""

    passage: Passage
    kill: Kill
    example: str
    is_like: bool

    @property
    def is_certain(self) -> bool:
        """With the same words in the same order, the judge need not confirm it."""
        return _words(self.passage.quote) == _words(self.example)

    def covers(self, passage: Passage) -> bool:
        """Is that passage this one, a part of it, or the whole that it is a part of?"""
        return self.passage.text in passage.text or passage.text in self.passage.text


def as_example(passage: Passage) -> str:
    """Return a passage as it is written into the kill list: one inert line, with no secret."""
    line = inert_line(one_line(redacted(passage.quote)))
    return line.replace("%%", "% %").replace("<!--", "< !--")


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    plain = spelled_out(without_markup(redacted(text).replace("&lt;", "<")))
    return tuple(word for word in stems(plain) if word not in _FILLERS)


def repeats(passages: Sequence[Passage], kills: Sequence[Kill]) -> Iterator[Repeat]:
    taught = [(kill, example) for kill in kills for example in (*kill.like, *kill.unlike)]
    for passage, (kill, example) in product(passages, taught):
        if _is_near(passage.quote, example, kill, is_like=example in kill.like):
            yield Repeat(passage, kill, example, example in kill.like)


def _is_near(text: str, example: str, kill: Kill, *, is_like: bool) -> bool:
    ours, theirs, entry = set(_words(text)), set(_words(example)), describe(kill)
    if not ours or len(ours & theirs) < _SHARED_WORDS * len(ours | theirs):
        return False
    is_other_number = bool(entry.thresholds) and numbers(text) != numbers(example)
    # An innocent text that gains the kill's own words may have gained a relapse.
    names_it_anew = not is_like and bool((ours - theirs) & entry.heading_stems)
    return _direction(text) == _direction(example) and not (is_other_number or names_it_anew)


def _direction(text: str) -> tuple[object, ...]:
    return is_negated(text), *(sign.replace("&lt;", "<") for sign in _SIGNS.findall(text))


def say_the_same(readings: Sequence[Reading]) -> bool:
    """Return whether the stock judge, reading both ways, finds a repeat to mean its example."""
    is_entailed = any(reading.entailment >= _LIKELY for reading in readings)
    return is_entailed and all(reading.contradiction < _LIKELY for reading in readings)


def unless_cleared(candidate: Candidate, cleared: Sequence[Repeat]) -> Candidate | None:
    """Drop a candidate that the owner has cleared. One beside such a text is read alone."""
    passage = candidate.passage
    for repeat in (repeat for repeat in cleared if repeat.kill.id == candidate.kill.id):
        if repeat.covers(passage):
            return None
        if repeat.passage.text in passage.context:
            candidate = candidate._replace(passage=replace(passage, context=passage.text))
    return candidate
