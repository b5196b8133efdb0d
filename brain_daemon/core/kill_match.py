"""Does a sentence bring back a killed belief?

Similarity cannot tell a belief from its opposite, so it only nominates, and the judge decides.
It needs the guards here, since a claim entails every vaguer sentence ("BTC markets exist").
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from brain_daemon.core.assertions import Assertion
from brain_daemon.core.words import content_words, is_negation, stem, stems, words

# The two similarities are cosines under the built-in embedder, which the check always uses.
NOMINATING_SIMILARITY = 0.40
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
    """Which of the claim's key words an assertion keeps, itself or as a near synonym."""

    kept: tuple[bool, ...]  # In the claim's order.
    own_words: int  # The assertion's key words that are not the claim's.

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

    @property
    def keeps_the_action(self) -> bool:
        """A proposal need not promise the payoff, but must do what the claim opens with."""
        opening = self.kept[: max(2, len(self.kept) // 2)]
        return all(opening) or (sum(self.kept) > len(self.kept) / 2 and all(self.kept[:1]))


def judged_score(
    assertion: Assertion, to_claim: Reading, from_claim: Reading, overlap: Overlap
) -> float | None:
    """How surely the assertion revives the claim, or None when it does not."""
    if to_claim.entailment >= _LIKELY and from_claim.contradiction < _CERTAIN:
        return to_claim.entailment
    if from_claim.entailment >= _LIKELY and to_claim.contradiction < _CERTAIN:
        acts_on_it = assertion.action is not None and overlap.keeps_the_action
        if acts_on_it or overlap.keeps_subject_and_predicate:
            return from_claim.entailment
    # The judge hedges on questions and on loose paraphrase. When it leans no other way and
    # nearly every key word is there, that is enough.
    lean = max(to_claim.entailment, from_claim.entailment)
    doubt = (to_claim.contradiction + from_claim.contradiction) / 2
    tentative = assertion.action is not None or assertion.quote.endswith("?")
    if overlap.is_nearly_whole and doubt < _LIKELY and lean >= (0 if tentative else _HINTED):
        return _LIKELY if doubt <= lean + _HINTED else None
    return None


def wording_score(claim: str, said: str) -> float | None:
    """The check with no model: the claim's words, in its order, and negated only if it is."""
    if _negated(claim) != _negated(said):
        return None
    wanted, present = stems(claim), stems(said)
    blocks = SequenceMatcher(None, wanted, present, autojunk=False).get_matching_blocks()
    shared = sum(block.size for block in blocks)
    # A word in place of a missing one may be its opposite, so only plain omissions pass.
    if wanted and (shared == len(wanted) or shared == len(present) >= 0.8 * len(wanted)):
        return shared / len(wanted)
    return None


def mentions(name: str, sentence: str) -> bool:
    """Does the sentence use this name, however it is cased, hyphenated or inflected?"""
    wanted, said = words(name), words(sentence)
    if len(wanted) == 1:  # One word's stem is too little to go by: "notes" is not "noted".
        return bool({wanted[0], f"{wanted[0]}s", f"{wanted[0]}'s"} & set(said))
    run_together = stem("".join(wanted))
    for start, word in enumerate(said):
        if run_together.startswith(word[:2]) and any(
            stem("".join(said[start : start + length])) == run_together
            for length in range(1, len(wanted) + 2)
        ):
            return True
    # "the anti-correlation in BTC": the same words, close together, in another order.
    parts, present = set(stems(name)), stems(sentence)
    return (
        len(parts) > 1
        and not _negated(sentence)
        and any(parts <= set(present[at : at + len(parts) + 1]) for at in range(len(present)))
    )


def _negated(text: str) -> bool:
    return sum(map(is_negation, words(text))) % 2 == 1
