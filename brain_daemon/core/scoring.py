"""Grade forecasts, and correct new probabilities by that record."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

ENOUGH_FORECASTS = 50
BINS = 10
_Z_95 = 1.959964
_SUREST = 0.99
# The correction is pulled towards "change nothing", so a short or one-sided record cannot run wild.
_PRIOR_STRENGTH = 2.0


class Graded(NamedTuple):
    p: float
    outcome: float  # 1 for yes, 0 for no.


class Bin(NamedTuple):
    low: float
    high: float
    n: int
    forecast: float | None  # The mean probability given.
    observed: float | None  # The share that came true, and its 95% interval.
    interval: tuple[float, float] | None


def brier(record: Sequence[Graded]) -> float | None:
    return fmean((p - outcome) ** 2 for p, outcome in record) if record else None


def base_rate(record: Sequence[Graded]) -> float | None:
    return fmean(outcome for _, outcome in record) if record else None


def skill(record: Sequence[Graded]) -> float | None:
    """1 is perfect, and 0 is no better than always giving the base rate.

    None when every outcome was the same, since the base rate then cannot be beaten.
    """
    rate = base_rate(record) or 0.0
    ours, reference = brier(record), brier([Graded(rate, outcome) for _, outcome in record])
    return 1 - ours / reference if ours is not None and reference else None


def bins(record: Sequence[Graded]) -> list[Bin]:
    """Ten of equal width. Each holds its lower edge, and the last also 1."""
    members: list[list[Graded]] = [[] for _ in range(BINS)]
    for graded in record:
        members[min(BINS - 1, int(round(graded.p * BINS, 9)))].append(graded)
    return [_bin(at, inside) for at, inside in enumerate(members)]


def _bin(at: int, inside: Sequence[Graded]) -> Bin:
    low, high, observed = at / BINS, (at + 1) / BINS, base_rate(inside)
    if observed is None:
        return Bin(low, high, 0, None, None, None)
    forecast = fmean(p for p, _ in inside)
    return Bin(low, high, len(inside), forecast, observed, wilson(observed, len(inside)))


def expected_calibration_error(record: Sequence[Graded]) -> float | None:
    gaps = (b.n * abs((b.forecast or 0) - (b.observed or 0)) for b in bins(record))
    return sum(gaps) / len(record) if record else None


def wilson(share: float, n: int) -> tuple[float, float]:
    squared = _Z_95**2 / n
    centre = (share + squared / 2) / (1 + squared)
    reach = math.sqrt(squared * share * (1 - share) + squared**2 / 4) / (1 + squared)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def corrected(p: float, record: Sequence[Graded]) -> float:
    """What such a probability has meant so far: Platt scaling, from 50 graded forecasts on."""
    if len(record) < ENOUGH_FORECASTS:
        return p
    slope, offset = _fit([(_logit(given), outcome) for given, outcome in record])
    return min(_SUREST, max(1 - _SUREST, _sigmoid(slope * _logit(p) + offset)))


def _fit(points: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Logistic regression by Newton's method, in steps short enough not to overshoot."""
    slope, offset = 1.0, 0.0
    for _ in range(100):
        by_slope, by_offset = _PRIOR_STRENGTH * (slope - 1), _PRIOR_STRENGTH * offset
        xx, x1, ones = _PRIOR_STRENGTH, 0.0, _PRIOR_STRENGTH
        for x, outcome in points:
            p = _sigmoid(slope * x + offset)
            by_slope, by_offset = by_slope + (p - outcome) * x, by_offset + p - outcome
            spread = p * (1 - p)
            xx, x1, ones = xx + spread * x * x, x1 + spread * x, ones + spread
        determinant = xx * ones - x1 * x1
        step_slope = (ones * by_slope - x1 * by_offset) / determinant
        step_offset = (xx * by_offset - x1 * by_slope) / determinant
        length = math.hypot(step_slope, step_offset)
        damping = max(1.0, 4 * length)
        slope, offset = slope - step_slope / damping, offset - step_offset / damping
        if length < 1e-9:
            break
    return slope, offset


def _logit(p: float) -> float:
    bounded = min(_SUREST, max(1 - _SUREST, p))
    return math.log(bounded / (1 - bounded))


def _sigmoid(x: float) -> float:
    return 0.5 * (1 + math.tanh(x / 2))
