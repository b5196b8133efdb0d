"""From the judge's scores to the kills that a text is said to bring back."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import thresholds
from brain_daemon.core.relapse.entries import describe
from brain_daemon.core.relapse.passages import Passage
from brain_daemon.core.words import stems

# The scores from which a match is reported at all, and reported as sure.
POSSIBLE, SURE = 0.5, 0.75
# From here on, no other kill is likely to fit the same words better.
_SETTLED = 0.95
# In log odds: what the nominator's view adds, and what a crossed threshold does.
_CLOSENESS_WEIGHT, _USUAL_CLOSENESS, _CROSSING = 3.0, 0.5, 3.0


class Candidate(NamedTuple):
    passage: Passage
    kill: Kill
    closeness: float


class Scored(NamedTuple):
    passage: Passage
    kill: Kill
    score: float

    @property
    def is_sure(self) -> bool:
        return self.score >= SURE


def scored(candidate: Candidate, probability: float) -> Scored:
    """Combine the judge's probability with what the nominator and the numbers say."""
    passage, kill, closeness = candidate
    odds = math.log((probability + 1e-6) / (1 - probability + 1e-6))
    odds += _CLOSENESS_WEIGHT * (closeness - _USUAL_CLOSENESS)
    odds += _CROSSING * thresholds.crosses(passage, describe(kill).thresholds)
    return Scored(passage, kill, 1 / (1 + math.exp(-odds)))


def matches(found: Iterable[Scored]) -> list[Scored]:
    """Return the best kill, and each further one that the text holds apart from those."""
    named: list[Scored] = []
    for one in sorted(found, key=lambda one: -one.score):
        if one.score < POSSIBLE or any(one.kill.id == other.kill.id for other in named):
            continue
        rivals = [other for other in named if _overlap(one.passage, other.passage)]
        if not rivals or (one.is_sure and all(_has_own_words(one, rival) for rival in rivals)):
            named.append(one)
    return named


def is_worth_judging(candidate: Candidate, named: Sequence[Scored]) -> bool:
    """Return whether a candidate could still change what is named."""
    return not any(
        other.kill.id == candidate.kill.id
        or (_overlap(candidate.passage, other.passage) and not _has_own_words(candidate, other))
        for other in named
        if other.score >= _SETTLED
    )


def _overlap(one: Passage, other: Passage) -> bool:
    """The judge read one of them beside the other, and so may have answered for the wrong one."""
    return one.context == other.context or one.text in other.context or other.text in one.context


def _has_own_words(one: Candidate | Scored, rival: Scored) -> bool:
    """Is there more to this kill in the text than what the rival explains?"""
    ours, theirs = one.passage.text, rival.passage.text
    if ours not in theirs and theirs not in ours:
        return True
    heading = describe(one.kill).heading_stems
    own = heading.intersection(stems(ours)).difference(stems(describe(rival.kill).text))
    return 2 * len(own) >= len(heading) > 0
