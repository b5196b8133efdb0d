"""Do two claims say the same, or the opposite? The judge decides, behind these guards.

Left alone it calls any two unrelated sentences contradictory, and overlooks a changed number.
"""

import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from brain_daemon.core.entailment import Reading, key_words
from brain_daemon.core.grammar import parts
from brain_daemon.core.words import content_words, is_negation, stem, words

Likeness = Mapping[tuple[str, str], float]  # The cosine of (our word, their word).

_SURE = 0.9
_LIKELY = 0.5
_SYNONYM = 0.7
_RELATED = 0.5
_SUBJECT_WORDS_WITHOUT_A_VERB = 2
_MAX_REPLACING_WORDS = 2
_MAX_SYNONYMS = 3
_NUMBER = re.compile(r"\d")
_NAME = re.compile(r"(?<=\w )[A-Z][^\W\d_]+|\b[A-Z]{2,}")
_POINTER = re.compile(r"(?:^|: )(?:this|these|that|those|they|he|she)$")
_FILLERS = frozenset(
    """all each every only even just still between after during per very really now also actually
    actual fact overall average""".split()
)


class Shape(NamedTuple):
    subject: list[str]
    predicate: list[str]
    frame: list[str]  # Its stems in order, light words too.
    all_words: list[str]
    names: frozenset[str]
    is_negated: bool
    points_elsewhere: bool  # Its subject is "this" or "they", which two notes do not share.

    @classmethod
    def of(cls, claim: str) -> "Shape":
        said, split = [word for word in key_words(claim) if word not in _FILLERS], parts(claim)
        opening = key_words(split.subject) if split else said[:_SUBJECT_WORDS_WITHOUT_A_VERB]
        return cls(
            [word for word in said if word in opening],
            [word for word in said if word not in opening],
            [stem(word) for word in content_words(claim) if word not in _FILLERS],
            words(claim),
            frozenset(name.casefold() for name in _NAME.findall(claim)),
            any(map(is_negation, words(claim))),
            bool(split and _POINTER.search(split.subject)),
        )

    @property
    def words(self) -> list[str]:
        return self.subject + self.predicate


class _Difference(NamedTuple):
    """One claim's words that the other has nothing for."""

    subject: list[str]
    predicate: list[str]

    @classmethod
    def of(cls, ours: Shape, theirs: Shape, likeness: Likeness) -> "_Difference":
        def missing(wanted: Sequence[str], alike: float) -> list[str]:
            return [w for w in wanted if not any(is_same(w, t, alike) for t in theirs.words)]

        def is_same(word: str, other: str, alike: float) -> bool:
            # To the embedder, Monday is much like Friday, and 2 like 3.
            if _NUMBER.match(word) or word in ours.names or other in theirs.names:
                return stem(word) == stem(other) or _abbreviates(*sorted((word, other), key=len))
            return stem(word) == stem(other) or likeness.get((word, other), 0) >= alike

        return cls(missing(ours.subject, _SYNONYM), missing(ours.predicate, _RELATED))


def _abbreviates(short: str, long: str) -> bool:
    """As BTC does Bitcoin."""
    letters = iter(long)
    fits = short.isalpha() and 3 <= len(short) <= 4 and len(long) > 5 and short[0] == long[0]
    return fits and all(letter in letters for letter in short)


def numbers(claim: str) -> set[str]:
    signed = re.findall(r"(?<![\w%)])[-−](?=\$?\d)", claim)
    return {word.replace(",", "") for word in words(claim) if _NUMBER.match(word)} | set(signed)


def may_be_the_same(ours: str, theirs: str) -> bool:
    shorter, longer = sorted(len(key_words(claim)) for claim in (ours, theirs))
    return numbers(ours) == numbers(theirs) and longer <= 2 * shorter


def is_entailed(reading: Reading) -> bool:
    return reading.entailment >= _SURE


def is_likely(reading: Reading) -> bool:
    return reading.entailment >= _LIKELY


def may_support(said: str, claim: str) -> bool:
    """One may give a figure that the other leaves out, but not another figure."""
    return numbers(said) <= numbers(claim) or numbers(claim) <= numbers(said)


def are_at_peace(readings: Sequence[Reading]) -> bool:
    return all(reading.contradiction < _LIKELY for reading in readings)


def are_worth_comparing(ours: Shape, theirs: Shape) -> bool:
    """What can be told before `may_contradict`, which needs each word's vector."""
    one, other = ({stem(word) for word in shape.words} for shape in (ours, theirs))
    if ours.points_elsewhere or theirs.points_elsewhere or _changes_twice(ours, theirs):
        return False
    return bool(one & other) and min(len(one - other), len(other - one)) <= _MAX_SYNONYMS + 1


def _changes_twice(ours: Shape, theirs: Shape) -> bool:
    """One sentence with two words swapped, as in "tight by day" and "wide at night"."""
    steps = SequenceMatcher(None, ours.frame, theirs.frame, autojunk=False).get_opcodes()
    changes = [(step, a1 - a0, b1 - b0) for step, a0, a1, b0, b1 in steps if step != "equal"]
    is_swapped_only = all(step == "replace" and old == new for step, old, new in changes)
    is_reordered = set(ours.frame) == set(theirs.frame)
    is_plain = is_swapped_only and not is_reordered and ours.is_negated == theirs.is_negated
    return is_plain and sum(old for _, old, _ in changes) == 2


def may_contradict(ours: Shape, theirs: Shape, likeness: Likeness) -> bool:
    """They must speak of one subject, and differ on one point: a "not", or one word for another."""
    mirrored = {(b, a): cosine for (a, b), cosine in likeness.items()}
    one, other = _Difference.of(ours, theirs, likeness), _Difference.of(theirs, ours, mirrored)
    names_another = not ours.names.isdisjoint(one.subject) or not theirs.names.isdisjoint(
        other.subject
    )
    if names_another or len(one.subject + other.subject) > 1:
        return False
    fewer, more = sorted(len(side.subject + side.predicate) for side in (one, other))
    if not fewer:
        return True
    # An antonym passes for a related word, so a second change may be hiding among those.
    steps = SequenceMatcher(None, ours.all_words, theirs.all_words, autojunk=False).get_opcodes()
    is_one_change = fewer == 1 and sum(step == "replace" for step, *_ in steps) <= 1
    return is_one_change and more <= _MAX_REPLACING_WORDS and ours.is_negated == theirs.is_negated


def contradict_each_other(readings: Sequence[Reading]) -> bool:
    weaker, stronger = sorted(reading.contradiction for reading in readings)
    return stronger >= _SURE and weaker >= _LIKELY


def speaks_to(claim: Shape, said: Shape, likeness: Likeness) -> bool:
    """As `may_contradict`, for a sentence of prose, which may say much else besides."""
    unspoken = _Difference.of(claim, said, likeness)
    is_about_it = claim.names.isdisjoint(unspoken.subject) and 3 * len(unspoken.subject) < len(
        claim.subject
    )
    return is_about_it and len(unspoken.predicate) <= max(1, len(claim.predicate) // 2)


def is_refuted(reading: Reading) -> bool:
    return reading.contradiction >= _SURE
