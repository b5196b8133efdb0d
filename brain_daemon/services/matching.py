"""Find the killed beliefs that a text brings back: vectors nominate, and the judge decides."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from brain_daemon.core import kill_match
from brain_daemon.core.assertions import Assertion, assertions
from brain_daemon.core.kill_match import Overlap, Reading
from brain_daemon.core.kills import Kill
from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import normalise_claim, stems
from brain_daemon.models.embedders import BuiltInEmbedder
from brain_daemon.services.brain import off_loop
from brain_daemon.store.marks import Mark

Reader = Callable[[Sequence[tuple[str, str]]], Awaitable[list[Reading]]]


class Budget(NamedTuple):
    embedded: int
    judged: int


WHILE_SOMEONE_WAITS = Budget(embedded=2000, judged=200)
UNLIMITED = Budget(sys.maxsize, sys.maxsize)


@dataclass
class Findings:
    marks: dict[str, Mark] = field(default_factory=dict)  # By kill.
    nominated: dict[str, float] = field(default_factory=dict)  # Cosines by kill, the closest first.
    judged: set[str] = field(default_factory=set)
    complete: bool = True  # False when there was more to look at than the budget allowed.


def by_wording(text: str, kills: Sequence[Kill], *, exact_only: bool = False) -> Findings:
    """Needs no model. A name is always matched this way."""
    said = {a.quote: normalise_claim(a.substance) for a in _assertions(text, kills)}
    said_stems = {quote: set(stems(quote)) for quote in ([] if exact_only else said)}
    every_sentence = sentences(text) if any(kill.is_name for kill in kills) else []
    findings = Findings()
    for kill in kills:
        wording, claim_stems = normalise_claim(kill.claim), set(stems(kill.claim))
        scores = {quote: 1.0 for quote, normalised in said.items() if normalised == wording}
        if kill.is_name:
            scores |= {s: 1.0 for s in every_sentence if kill_match.mentions(kill.claim, s)}
        scores |= {
            quote: score
            for quote, present in said_stems.items()
            if 2 * len(present & claim_stems) > len(claim_stems)
            and (score := kill_match.wording_score(kill.claim, quote))
        }
        if scores:
            best = max(scores, key=scores.__getitem__)
            findings.marks[kill.id] = Mark(kill.id, best, scores[best])
    return findings


async def by_judge(
    text: str,
    kills: Sequence[Kill],
    embedder: BuiltInEmbedder,
    read: Reader,
    budget: Budget,
    so_far: Findings | None = None,
) -> Findings:
    """`so_far` is filled as it goes, for a caller who may not wait for the end."""
    findings = so_far or Findings()
    findings.marks |= (await off_loop(lambda: by_wording(text, kills, exact_only=True))).marks
    open_kills = [kill for kill in kills if kill.id not in findings.marks]
    said = await off_loop(_likeliest_first, text, open_kills) if open_kills else []
    if not said:
        return findings
    claims = await embedder.sentences([kill.claim for kill in open_kills])
    cosines = claims @ (await embedder.sentences([a.substance for a in said[: budget.embedded]])).T
    rows, columns = (cosines >= kill_match.NOMINATING_SIMILARITY).nonzero()
    nominated = sorted(zip(rows, columns, strict=True), key=lambda at: -cosines[at])
    for at in nominated:
        findings.nominated.setdefault(open_kills[at[0]].id, float(cosines[at]))
    judged = 0
    for row, column in nominated:
        kill, assertion = open_kills[row], said[column]
        if kill.id in findings.marks:
            continue
        if (judged := judged + 1) > budget.judged:
            break
        if score := await score_of(assertion, kill.claim, embedder, read, is_name=kill.is_name):
            findings.marks[kill.id] = Mark(kill.id, assertion.quote, round(score, 3))
        findings.judged.add(kill.id)
    findings.complete = judged <= budget.judged and len(said) <= budget.embedded
    return findings


def _assertions(text: str, kills: Sequence[Kill]) -> list[Assertion]:
    return assertions(text, [kill.claim for kill in kills])


def _likeliest_first(text: str, kills: Sequence[Kill]) -> list[Assertion]:
    claims = [set(stems(kill.claim)) for kill in kills]
    said = [a for a in _assertions(text, kills) if kill_match.key_words(a.substance)]
    return sorted(said, key=lambda a: -max(map(len, map(set(stems(a.quote)).intersection, claims))))


async def likeness(
    ours: Sequence[str], theirs: Sequence[str], embedder: BuiltInEmbedder
) -> dict[tuple[str, str], float]:
    """The cosine of each of our words with each of theirs."""
    if not ours or not theirs:
        return {}
    vectors = await embedder.sentences([*ours, *theirs])
    cosines = vectors[: len(ours)] @ vectors[len(ours) :].T
    return {(a, b): float(cosines[i, j]) for i, a in enumerate(ours) for j, b in enumerate(theirs)}


async def score_of(
    assertion: Assertion, claim: str, embedder: BuiltInEmbedder, read: Reader, *, is_name: bool
) -> float | None:
    """How surely the assertion asserts the claim, or None when it does not."""
    ours, theirs = kill_match.key_words(claim), kill_match.key_words(assertion.substance)
    overlap = Overlap.of(ours, theirs, await likeness(ours, theirs, embedder))
    # A name asserts nothing, so the judge finds it entailed by anything nearby.
    if not any(overlap.kept) or (is_name and not all(overlap.kept)):
        return None
    to_claim, from_claim = await read([(assertion.wording, claim), (claim, assertion.wording)])
    return kill_match.judged_score(assertion, to_claim, from_claim, overlap)
