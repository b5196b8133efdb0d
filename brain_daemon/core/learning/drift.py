"""How far a day's replies stand from a baseline, and whether that is past its own variation."""

from collections.abc import Mapping, Sequence
from math import sqrt
from statistics import fmean, stdev, variance
from typing import NamedTuple

MEANING, STYLE = ASPECTS = ("meaning", "style")
FEWEST_REPLIES, MOST_REPLIES = 8, 40
_DEVIATIONS = 3
# A new subject may move a trait by this much of its spread between replies, however many are read.
_SUBJECTS_SHARE = 0.2
_LEAST_VARIANCE = 0.01


class Day(NamedTuple):
    day: str
    replies: int
    # By aspect and trait, the mean and the variance. Meaning is absent without the embedder.
    traits: Mapping[str, Mapping[str, Sequence[float]]]


class Distance(NamedTuple):
    score: float  # That of the trait which moved most, in standard errors.
    line: float
    shifts: dict[str, float]

    @property
    def is_past_the_line(self) -> bool:
        return self.score > self.line


class Baseline:
    def __init__(self, days: Sequence[Day]) -> None:
        measured = {aspect: [day for day in days if aspect in day.traits] for aspect in ASPECTS}
        self._days = {a: own for a, own in measured.items() if 2 * len(own) > max(len(days), 6)}
        self.lines = {aspect: _line(aspect, own) for aspect, own in self._days.items()}

    def distances(self, day: Day) -> dict[str, Distance]:
        """A day of the baseline is held against the others."""
        found = {}
        for aspect in (aspect for aspect in self._days if aspect in day.traits):
            shifts = _shifts(aspect, day, self._days[aspect])
            found[aspect] = Distance(_score(shifts), self.lines[aspect], shifts)
        return found


def _line(aspect: str, days: Sequence[Day]) -> float:
    scores = [_score(_shifts(aspect, day, days)) for day in days]
    # A baseline in which nothing ever varies must not make the first stray word an alarm.
    return max(_DEVIATIONS, fmean(scores) + _DEVIATIONS * stdev(scores))


def _score(shifts: Mapping[str, float]) -> float:
    return max(map(abs, shifts.values()), default=0.0)


def _shifts(aspect: str, day: Day, baseline: Sequence[Day]) -> dict[str, float]:
    others, shifts = [other for other in baseline if other.day != day.day], {}
    for trait, (mean, own_variance) in day.traits[aspect].items():
        known = [(*o.traits[aspect][trait], o.replies) for o in others if trait in o.traits[aspect]]
        if len(known) < 2:
            continue
        means = [earlier for earlier, _, _ in known]
        within = max(_LEAST_VARIANCE, fmean(spread for _, spread, _ in known))
        between_days = variance(means) - fmean(spread / count for _, spread, count in known)
        by_chance = (within + max(within, own_variance)) / 2 / day.replies
        allowed = max(between_days, _SUBJECTS_SHARE**2 * within) + by_chance
        shifts[trait] = (mean - fmean(means)) / sqrt(allowed)
    return shifts
