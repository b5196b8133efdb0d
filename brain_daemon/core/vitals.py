"""The five vitals, over currently valid beliefs only. Each lies in 0..1, and higher is worse."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from statistics import fmean, median
from typing import NamedTuple

from brain_daemon.core import forecasting, scoring
from brain_daemon.core.beliefs import Belief, by_wording
from brain_daemon.core.evidence import AGAINST
from brain_daemon.core.forecasting import Forecast

LOW_TRUST = 0.30
STALE_DAYS = 90
ESTABLISHED_TRUST = 0.5  # One fresh source gives 0.43, and two give 0.56.
DAYS_TO_TUNE = 30
_FEWEST_GRADED = 20
_FEWEST_FOR_BINS = 100
_FEWEST_VALID = 20
_FEWEST_IN_USE = 10
_FEWEST_STATEMENTS = 10
_MAD_TO_DEVIATION = 1.4826


class State(StrEnum):
    UNKNOWN = "unknown"
    OK = "ok"
    WARN = "warn"
    CRITICAL = "critical"


class Lines(NamedTuple):
    warn: float
    critical: float


DEFAULT_LINES = {
    "free_energy": Lines(0.40, 0.70),
    "calibration": Lines(0.15, 0.30),
    "dissonance": Lines(0.05, 0.15),
    "low_trust": Lines(0.30, 0.60),
    "staleness": Lines(0.40, 0.70),
}
_VERDICTS = {State.CRITICAL: "unhealthy", State.WARN: "degraded", State.OK: "healthy"}


class Share(NamedTuple):
    wrong: int
    n: int


@dataclass(frozen=True)
class Measure:
    value: float | None
    n: int
    needs: int  # Under this N the value says nothing.
    counted: str  # What N counts.
    culprits: Sequence[Belief] = ()  # The beliefs behind the value, the worst first.
    parts: Mapping[str, "Measure"] = field(default_factory=dict)

    @property
    def is_known(self) -> bool:
        return self.value is not None and self.n >= self.needs

    @property
    def worst_part(self) -> str | None:
        known = {name: part.value or 0 for name, part in self.parts.items() if part.is_known}
        return max(known, key=known.__getitem__, default=None)

    def state(self, lines: Lines) -> State:
        if self.value is None or not self.is_known:
            return State.UNKNOWN
        if self.value >= lines.critical:
            return State.CRITICAL
        return State.WARN if self.value >= lines.warn else State.OK


@dataclass(frozen=True)
class Record:
    """All that the vitals are worked out from."""

    today: date
    beliefs: Sequence[Belief]
    contradictions: Sequence[tuple[str, str]]
    forecasts: Sequence[Forecast]
    verdicts: Share
    statements: Share


class Reading(NamedTuple):
    vitals: dict[str, Measure]
    beside: dict[str, int]  # What is counted, and kept out of the vitals.
    unsupported: list[Belief]
    overdue: list[Forecast]


def read(record: Record) -> Reading:
    valid, invalid = list[Belief](), list[Belief]()
    for belief in record.beliefs:
        (valid if belief.is_valid else invalid).append(belief)
    retired = by_wording(invalid)
    forecasts = [forecast for forecast in record.forecasts if forecast.claim not in retired]
    graded = forecasting.graded(forecasts)
    stale_before = (record.today - timedelta(STALE_DAYS)).isoformat()
    in_use = [belief for belief in valid if belief.in_use]

    def low(beliefs: Iterable[Belief]) -> list[Belief]:
        return [belief for belief in beliefs if belief.posterior.trust < LOW_TRUST]

    def stale(beliefs: Iterable[Belief]) -> list[Belief]:
        return [belief for belief in beliefs if _last_verified(belief) <= stale_before]

    dissonance = _dissonance(valid, record.contradictions)
    errors = {
        "forecasts": Measure(scoring.brier(graded), len(graded), _FEWEST_GRADED, "forecasts"),
        "verdicts": _rate(record.verdicts, _FEWEST_GRADED, "verdicts with an outcome"),
        "truth_check": _rate(record.statements, _FEWEST_STATEMENTS, "statements with evidence"),
        "dissonance": dissonance,
    }
    calibration_error = scoring.expected_calibration_error(graded)
    return Reading(
        vitals={
            "free_energy": _mean(errors),
            "calibration": Measure(calibration_error, len(graded), _FEWEST_FOR_BINS, "forecasts"),
            "dissonance": dissonance,
            "low_trust": _among(
                in_use, sorted(low(in_use), key=lambda belief: belief.posterior.trust)
            ),
            "staleness": _among(in_use, sorted(stale(in_use), key=_last_verified)),
        },
        beside={
            "valid": len(valid),
            "in_use": len(in_use),
            "not_in_use": len(valid) - len(in_use),
            "not_in_use_low_trust": len(low(valid)) - len(low(in_use)),
            "not_in_use_stale": len(stale(valid)) - len(stale(in_use)),
            "retired": len(invalid),
            "forecasts_on_retired": len(forecasting.graded(record.forecasts)) - len(graded),
        },
        unsupported=[belief for belief in valid if not belief.sources],
        overdue=[forecast for forecast in forecasts if _is_overdue(forecast, record.today)],
    )


def _last_verified(belief: Belief) -> str:
    # A promoted finding's own entry is no source, and yet the owner's date on it is a check.
    day = belief.last_supported or ""
    for piece in belief.pieces:
        if piece.is_verified and piece.polarity != AGAINST:
            day = max(day, piece.date)
    return day


def _is_overdue(forecast: Forecast, today: date) -> bool:
    # One that evidence settles has the next night's job to wait for.
    limit = today - timedelta(1 if forecast.on_evidence else 0)
    return forecast.outcome is None and forecast.due < limit.isoformat()


def _rate(share: Share, needs: int, counted: str, culprits: Sequence[Belief] = ()) -> Measure:
    value = min(1.0, share.wrong / share.n) if share.n else None
    return Measure(value, share.n, needs, counted, culprits)


def _among(in_use: Sequence[Belief], culprits: Sequence[Belief]) -> Measure:
    return _rate(Share(len(culprits), len(in_use)), _FEWEST_IN_USE, "beliefs in use", culprits)


def _dissonance(valid: Sequence[Belief], edges: Sequence[tuple[str, str]]) -> Measure:
    """A contradiction ends when either side is retired, or the owner has chosen between them."""
    known = by_wording(valid) if edges else {}
    pairs: dict[frozenset[str], Belief] = {}
    for edge in edges:
        sides = [known[claim] for claim in edge if claim in known and not known[claim].has_lost]
        established = [s for s in sides if s.is_finding or s.posterior.trust >= ESTABLISHED_TRUST]
        if established and len(ids := frozenset(side.id for side in sides)) == 2:
            pairs[ids] = established[0]
    culprits = list({belief.id: belief for belief in pairs.values()}.values())
    return _rate(Share(len(pairs), len(valid)), _FEWEST_VALID, "valid beliefs", culprits)


def _mean(parts: Mapping[str, Measure]) -> Measure:
    known = [part for part in parts.values() if part.is_known]
    value = fmean(part.value or 0 for part in known) if known else None
    return Measure(value, sum(part.n for part in known), 1, "observations", parts=parts)


def verdict(vitals: Iterable[State], checks: Iterable[State]) -> str:
    """The worst that is known. A check can only make it worse: passing one proves no health."""
    states = {*vitals, *(state for state in checks if state != State.OK)}
    return next((word for state, word in _VERDICTS.items() if state in states), "unknown")


def tuned(values: Sequence[float], default: Lines) -> Lines:
    """Three and six deviations above this brain's usual day.

    By medians, so that a bad week moves nothing. A flat record still gets some room, and one that
    was bad throughout cannot make that normal: the warning never passes the default's critical.
    """
    usual = median(values)
    deviation = _MAD_TO_DEVIATION * median(abs(value - usual) for value in values)
    room = max(3 * deviation, default.warn / 2)
    warn = min(usual + room, default.critical)
    return Lines(round(warn, 3), round(min(warn + room, (1 + default.critical) / 2), 3))
