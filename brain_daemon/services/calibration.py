"""How good the forecasts have been, as a reply and as `live/BRAIN_PREDICTIONS.md`."""

from collections.abc import Iterator, Sequence

from brain_daemon.core import forecasting, scoring
from brain_daemon.core.data import Data
from brain_daemon.core.forecasting import Author, Forecast, Result
from brain_daemon.core.places import FORECASTS_PAGE
from brain_daemon.core.privacy import Veil
from brain_daemon.services import pages
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.store import forecasts
from brain_daemon.vault import live_page

_LISTED = 50
_RECORDS = {
    Author.BRAIN: "The brain's record",
    Author.OWNER: "Your record",
    Author.AGENT: "The agents' record",
}


class BinRow(Data):
    low: float
    high: float
    n: int
    forecast: float | None
    observed: float | None
    interval: tuple[float, float] | None


class CalibrationReply(Data):
    n: int
    brier: float | None
    base_rate: float | None
    skill: float | None
    ece: float | None
    bins: list[BinRow]
    void: int
    open: int
    enough: bool
    summary: list[str]


class CalibrationRequest(Request):
    author: Author | None = None


def _scores(every: Sequence[Forecast]) -> CalibrationReply:
    record = forecasting.graded(every)
    scores = CalibrationReply(
        n=len(record),
        brier=scoring.brier(record),
        base_rate=scoring.base_rate(record),
        skill=scoring.skill(record),
        ece=scoring.expected_calibration_error(record),
        bins=[BinRow(**found._asdict()) for found in scoring.bins(record)],
        void=sum(forecast.outcome == Result.VOID for forecast in every),
        open=sum(forecast.outcome is None for forecast in every),
        enough=len(record) >= scoring.ENOUGH_FORECASTS,
        summary=[],
    )
    scores.summary = list(_summary(scores))
    return scores


def _summary(scores: CalibrationReply) -> Iterator[str]:
    yield f"{scores.n:,} graded, {scores.void:,} void, {scores.open:,} open."
    if not scores.enough:
        yield f"Under {scoring.ENOUGH_FORECASTS} forecasts is too few to tell skill from luck."
    if scores.n:
        yield f"Brier {scores.brier:.3f}: 0 is perfect, 0.25 is a coin flip, and higher is worse."
        rate = f"always saying {scores.base_rate:.0%}, the base rate"
        if scores.skill is None:
            yield "Skill is unknown, as every outcome was the same."
        else:
            verdict = "better" if scores.skill > 0 else "no better"
            yield f"Skill {scores.skill:+.3f}: {verdict} than {rate}."
        yield f"ECE {scores.ece:.3f}: the mean gap between what was said and what happened."


async def _calibration(call: Call, request: CalibrationRequest) -> CalibrationReply:
    every = await call.brain.journal.read(forecasts.every)
    return _scores([f for f in every if request.author in (None, f.author)])


async def write_page(brain: Brain, every: Sequence[Forecast]) -> None:
    await pages.write(
        brain, FORECASTS_PAGE, lambda veil: "\n".join(_page(every, veil)), is_empty=not every
    )


def _page(every: Sequence[Forecast], veil: Veil) -> Iterator[str]:
    yield "# Forecasts\n"
    yield "The brain asks of a belief: by that date, will fresh evidence still support it?\n"
    for author, title in _RECORDS.items():
        if own := [forecast for forecast in every if forecast.author == author]:
            scores = _scores(own)
            yield from (f"## {title}\n", *(f"- {line}" for line in scores.summary), "")
            bins = [
                (
                    f"{b.low:.0%} to {b.high:.0%}",
                    b.n,
                    f"{b.forecast:.0%}",
                    f"{b.observed:.0%}",
                    "{:.0%} to {:.0%}".format(*b.interval),
                )
                for b in scores.bins
                if b.interval
            ]
            if bins:
                yield from live_page.table(("Bin", "N", "Said", "Came true", "95% interval"), bins)
    every = [forecast for forecast in every if forecast.claim not in veil.claims]
    waiting = sorted((f for f in every if f.outcome is None), key=lambda forecast: forecast.due)
    settled = sorted(
        (f for f in every if f.outcome), key=lambda f: (f.resolved, f.id), reverse=True
    )
    for title, listed in (("Open", waiting), ("Resolved", settled)):
        shown = f"{_LISTED} of " * (len(listed) > _LISTED)
        rows = [
            (
                f.id,
                f.text,
                f"{f.p:.0%}",
                f.due,
                f.author,
                # A reason may name the notes that settled it.
                ": ".join(filter(None, [f.outcome, None if veil.is_drawn else f.reason])),
            )
            for f in listed[:_LISTED]
        ]
        if rows:
            yield f"## {title} ({shown}{len(listed):,})\n"
            yield from live_page.table(("Id", "Claim", "P", "By", "Whose", "Outcome"), rows)


CALIBRATION = Operation(
    "calibration", CalibrationRequest, CalibrationReply, OWNER_ONLY, _calibration
)
