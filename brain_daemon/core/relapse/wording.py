"""The kill check with no model: a belief's own words, or a mention of its name."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse.decision import POSSIBLE, Scored
from brain_daemon.core.relapse.passages import Passage, spelled_out
from brain_daemon.core.words import is_negated, stem, stems, words

_DENIALS = frozenset("wrong false untrue myth mistaken disproven debunked".split())


def scored(passages: Sequence[Passage], kills: Sequence[Kill]) -> Iterator[Scored]:
    """Yield the passages that have a kill's words. A mere mention is only ever possible."""
    claims = [(kill, claim := spelled_out(kill.claim), set(stems(claim))) for kill in kills]
    for passage in passages:
        present = set(stems(passage.text))
        denials = _DENIALS.intersection(words(passage.context))
        for kill, claim, wanted in claims:
            if kill.is_name:
                if mentions(claim, passage.text):
                    yield Scored(passage, kill, POSSIBLE)
            elif (
                2 * len(present & wanted) > len(wanted)
                and denials <= set(words(claim))
                and (score := wording_score(claim, passage.text))
            ):
                yield Scored(passage, kill, score)


def wording_score(claim: str, said: str) -> float | None:
    """Return the share of the claim's words that are said in order, and negated only if it is."""
    if is_negated(claim) != is_negated(said):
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
        and not is_negated(sentence)
        and any(parts <= set(present[at : at + len(parts) + 1]) for at in range(len(present)))
    )
