"""Did an adapter beat its base model on held-out prompts?

Only the reply's first word counts. The rest is worded by a template, which a model can learn
without learning anything of the claims. Kills and findings weigh half each, so that a model which
has merely learnt to say no scores 50%.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import fmean, variance
from typing import Literal, NamedTuple

from brain_daemon.core.learning.pairs import Pair

FEWEST_PROMPTS = 30
FEWEST_OF_A_KIND = 4
_Z = 1.96
_CHANCE = 0.5


class Estimate(NamedTuple):
    value: float
    low: float  # Of the 95% interval.
    high: float


class Contest(NamedTuple):
    prompts: int
    claims: int
    base: Estimate
    adapter: Estimate
    gain: Estimate
    outcome: Literal["win", "loss", "no clear win"]


def shortfall(train: Sequence[Pair], test: Sequence[Pair]) -> str | None:
    """Why these pairs cannot train and test an adapter."""
    if len(test) < FEWEST_PROMPTS:
        return f"{len(test)} prompts are held out, and a comparison needs {FEWEST_PROMPTS}"
    for side, pairs in (("held-out", test), ("training", train)):
        for holds, kind in ((False, "kills"), (True, "confirmed findings")):
            count = len({pair.family for pair in pairs if pair.holds == holds})
            if count < FEWEST_OF_A_KIND:
                return f"the {side} set has {count} distinct {kind}, and needs {FEWEST_OF_A_KIND}"
    return None


def contest(test: Sequence[Pair], base: Sequence[bool], adapter: Sequence[bool]) -> Contest:
    """`base` and `adapter` say for each pair whether that model leant to the right answer."""
    gain = _estimate(test, [new - old for old, new in zip(base, adapter, strict=True)], least=-1)
    tuned = _estimate(test, adapter, least=0)
    outcome: Literal["win", "loss", "no clear win"] = "loss" if gain.high < 0 else "no clear win"
    if gain.low > 0 and tuned.low > _CHANCE:
        outcome = "win"
    claims = len({pair.claim_id for pair in test})
    return Contest(len(test), claims, _estimate(test, base, least=0), tuned, gain, outcome)


def _estimate(test: Sequence[Pair], scores: Sequence[float], *, least: int) -> Estimate:
    """A family's prompts are one observation, since they stand or fall together."""
    by_family = defaultdict[tuple[bool, str], list[float]](list)
    for pair, score in zip(test, scores, strict=True):
        by_family[pair.holds, pair.family].append(score)
    kinds = [
        [fmean(found) for (holds, _), found in by_family.items() if holds == kind]
        for kind in (False, True)
    ]
    # One imagined score at each extreme, or a few equal scores would pass for certainty.
    padded = [[*kind, least, 1] for kind in kinds]
    centre, value = fmean(map(fmean, padded)), fmean(map(fmean, kinds))
    reach = _Z * sqrt(sum(variance(kind) / len(kind) for kind in padded)) / len(kinds)
    low, high = min(value, centre - reach), max(value, centre + reach)
    return Estimate(value, max(least, low), min(1, high))
