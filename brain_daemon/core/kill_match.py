"""Does a sentence bring back a killed belief?

Similarity cannot tell a belief from its opposite, so it only nominates, and the judge decides.
The judge has faults of its own, which the guards here cover: a claim entails every vaguer
sentence ("BTC markets exist"), and "I was wrong that X" reads to it as X.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from brain_daemon.core.sentences import follows_up, sentences, stretches
from brain_daemon.core.words import content_words, fold, is_negation, stem, stems, words

# The two similarities are cosines under the built-in embedder, which the check always uses.
NOMINATING_SIMILARITY = 0.40
_SAME_WORD = 0.45
_HINTED = 0.15
_LIKELY = 0.5
_CERTAIN = 0.9

_PROPOSAL = re.compile(
    r"(?:(?:ok(?:ay)?|so|well|hey|now|then|maybe|perhaps|i think|idea|plan|todo)[,:]? )*"
    r"(?:let'?s|let us|what if (?:we|i)|(?:how|what) about(?: we)?|why don't (?:we|i)|why not"
    r"|(?:should|shall) (?:we|i)|(?:we|i|you) (?:should|could|ought to|need to|want to|plan to)"
    r"|i'd like to|i (?:propose|suggest|recommend)(?: that)?(?: we| you)?)"
    r"(?: just| also)?(?: try(?: to)?| start)? (?P<action>.+)",
    re.I,
)
_FALSE = r"(?:wrong|false|untrue|mistaken|a myth|a mistake|nonsense)\b(?! to\b)"
# It must be the speaker or the statement that is wrong: "the crowd is wrong" disowns nothing.
_DISOWNED = re.compile(
    rf"\b(?:(?:i|we|that|this|it|which)(?:'s| was| were| is| proved) {_FALSE}"
    rf"|(?:idea|belief|claim|theory|assumption) that .{{1,200}} (?:is|was|proved) {_FALSE}"
    rf"|turned out (?:to be )?{_FALSE}"
    r"|(?:i|we) (?:used to|no longer|don't|do not|wrongly|mistakenly) (?:think|thought|believe)"
    r"|no evidence that|not true|disprove[dn]|debunked)"
)
_FLAT_DENIAL = re.compile(
    r"(?:but )?(?:it|that|this|they) (?:\w+n't|\w+ not|never \w+)(?: work)?\W*$"
)
_LIGHT_WORDS = frozenset("make makes more up get gets enough".split())


class Reading(NamedTuple):
    """The judge's probabilities for one premise and one hypothesis."""

    contradiction: float
    entailment: float
    neutral: float


@dataclass(frozen=True)
class Assertion:
    """Something that a text says or proposes."""

    quote: str
    action: str | None = None  # For a proposal, what it would do, without "what if we".

    @property
    def wording(self) -> str:
        """What the judge is shown: it reads "Let's …" best of all the ways to propose."""
        return f"Let's {self.action}" if self.action else self.quote

    @property
    def substance(self) -> str:
        return self.action or self.quote


def assertions(text: str, claims: Collection[str]) -> list[Assertion]:
    """What the text stands behind, in pieces that are short enough to judge."""

    def disowns(sentence: str) -> bool:
        """Words that are part of a killed claim are no retreat from it."""
        phrase = _DISOWNED.search(fold(sentence))
        return phrase is not None and not any(phrase.group() in fold(claim) for claim in claims)

    quotes: list[str] = []
    for sentence, following in pairwise([*sentences(text), ""]):
        remark = following if follows_up(following) else ""
        if not (disowns(sentence) or disowns(remark) or _FLAT_DENIAL.match(fold(remark))):
            quotes += stretches(sentence)
            if remark:
                quotes.append(f"{stretches(sentence)[-1]} {remark}")
    return [_as_assertion(quote) for quote in dict.fromkeys(quotes)]


def _as_assertion(quote: str) -> Assertion:
    proposal = _PROPOSAL.match(quote.replace("\u2019", "'"))
    return Assertion(quote, proposal["action"].replace("?", ".") if proposal else None)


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
            and self.own_words >= 0.6 * dropped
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
