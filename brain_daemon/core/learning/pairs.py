"""Preference pairs from kills and findings, split so that no held-out claim is trained on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from brain_daemon.core.words import one_line, stems, text_hash

YES, NO = "Yes", "No"
SYSTEM = "Begin with Yes or No."
_QUESTIONS = ("Is this true? {}.", "{}. Can I rely on that?")
_HELD_OUT_SHARE = 0.3
_SHARED_WORDS = 0.7
_GROUNDS_CHARS = 300


class Lesson(NamedTuple):
    id: str
    claim: str
    holds: bool  # A confirmed finding does, and a killed belief does not.
    grounds: str = ""


class Pair(NamedTuple):
    claim_id: str
    family: str  # What its near-twins share with it.
    holds: bool
    system: str
    prompt: str
    chosen: str
    rejected: str


class Split(NamedTuple):
    train: list[Pair]
    test: list[Pair]


def split(lessons: Sequence[Lesson], ties: Iterable[tuple[str, str]]) -> Split:
    """By a hash of each family's name, so a claim keeps its side as others come and go."""
    family_of, found = _families(lessons, ties), Split([], [])
    for lesson in sorted(lessons):
        family = family_of[lesson.id]
        is_held_out = int(text_hash(family)[:8], 16) < _HELD_OUT_SHARE * 16**8
        (found.test if is_held_out else found.train).extend(_pairs(lesson, family))
    return found


def _pairs(lesson: Lesson, family: str) -> Iterator[Pair]:
    claim = _as_data(lesson.claim).rstrip(".")
    upheld, denied = f"{YES}. {claim}.", f"{NO}. It is not true that {_mid_sentence(claim)}."
    grounds = _as_data(lesson.grounds)[:_GROUNDS_CHARS].rstrip(".")
    disproof = f"{NO}. That was disproven: {grounds}." if grounds else denied
    replies = (upheld, denied) if lesson.holds else (disproof, upheld)
    for question in _QUESTIONS:
        yield Pair(lesson.id, family, lesson.holds, SYSTEM, question.format(claim), *replies)


def _as_data(text: str) -> str:
    """A chat template's own markers, such as <|im_end|> and [INST], must not come out of a note."""
    spaced = one_line(text).replace("<", "< ").replace("<  ", "< ").replace("< =", "<=")
    return spaced.replace("[INST]", "[ INST]").replace("[/INST]", "[ /INST]")


def _mid_sentence(claim: str) -> str:
    return claim[0].lower() + claim[1:] if claim[1:2].islower() else claim


def _families(lessons: Sequence[Lesson], ties: Iterable[tuple[str, str]]) -> dict[str, str]:
    """One family holds what the ledger ties, and claims whose words another lesson mostly has."""
    parent = {lesson.id: lesson.id for lesson in lessons}

    def root(claim: str) -> str:
        while parent.setdefault(claim, claim) != claim:
            claim = parent[claim]
        return claim

    for one, other in [*ties, *_told_by_another(lessons)]:
        first, second = sorted((root(one), root(other)))
        parent[second] = first
    return {lesson.id: root(lesson.id) for lesson in lessons}


def _told_by_another(lessons: Sequence[Lesson]) -> Iterator[tuple[str, str]]:
    users = defaultdict[str, list[str]](list)
    for lesson in lessons:
        for word in set(stems(f"{lesson.claim} {lesson.grounds[:_GROUNDS_CHARS]}")):
            users[word].append(lesson.id)
    for lesson in lessons:
        own, shared = set(stems(lesson.claim)), defaultdict[str, int](int)
        for other in (other for word in own for other in users[word]):
            shared[other] += 1
        yield from ((lesson.id, o) for o, n in shared.items() if n >= _SHARED_WORDS * len(own))


def pair_of(row: dict[str, Any]) -> Pair:
    return Pair(**{name: row[name] for name in Pair._fields})
