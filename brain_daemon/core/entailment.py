"""Does a sentence assert a claim? The stock judge's readings, and the guards that they need.

A claim entails every vaguer sentence ("BTC markets exist"), so the words are compared too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from brain_daemon.core.words import content_words, stem

# The two similarities are cosines under the built-in embedder.
WORTH_READING = 0.40
_SAME_WORD = 0.45
_HINTED = 0.15
_LIKELY = 0.5
_CERTAIN = 0.9

_LIGHT_WORDS = frozenset("make makes more up get gets enough".split())


class Reading(NamedTuple):
    """The judge's probabilities for one premise and one hypothesis."""

    contradiction: float
    entailment: float
    neutral: float


def key_words(text: str) -> list[str]:
    return [word for word in content_words(text) if word not in _LIGHT_WORDS]


@dataclass(frozen=True)
class Overlap:
    """Which of the claim's key words a sentence keeps, itself or as a near synonym."""

    kept: tuple[bool, ...]  # In the claim's order.
    own_words: int  # The sentence's key words that are not the claim's.

    @classmethod
    def of(
        cls, claim: Sequence[str], said: Sequence[str], likeness: Mapping[tuple[str, str], float]
    ) -> "Overlap":
        """`likeness` holds the similarity of each (claim word, said word)."""
        same = {(a, b) for a in claim for b in said if stem(a) == stem(b)}
        near = same | {pair for pair, cosine in likeness.items() if cosine >= _SAME_WORD}
        return cls(
            tuple(any((a, b) in near for b in said) for a in claim),
            len(set(said) - {b for _, b in same}),
        )

    @property
    def keeps_subject_and_predicate(self) -> bool:
        """A rewording replaces the words that it drops. A vaguer sentence only drops them."""
        dropped = self.kept.count(False)
        gaps = [len(list(run)) for kept, run in groupby(self.kept) if not kept]
        return (
            any(self.kept[: max(2, len(self.kept) // 2)])
            and dropped <= len(self.kept) / 2
            and max(gaps, default=0) <= 2
            and self.own_words >= len(gaps)
        )

    @property
    def is_nearly_whole(self) -> bool:
        return any(self.kept[:1]) and sum(self.kept) > 0.8 * len(self.kept)


def asserts(to_claim: Reading, from_claim: Reading, overlap: Overlap) -> bool:
    """Return whether a sentence asserts a claim, given the judge's reading in each direction."""
    if to_claim.entailment >= _LIKELY and from_claim.contradiction < _CERTAIN:
        return True
    is_implied = from_claim.entailment >= _LIKELY and to_claim.contradiction < _CERTAIN
    if is_implied and overlap.keeps_subject_and_predicate:
        return True
    # The judge hedges on loose paraphrase. When it leans no other way and nearly every key word
    # is there, that is enough.
    lean = max(to_claim.entailment, from_claim.entailment)
    doubt = (to_claim.contradiction + from_claim.contradiction) / 2
    return overlap.is_nearly_whole and lean >= _HINTED and doubt < min(_LIKELY, lean + _HINTED)
