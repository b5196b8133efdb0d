"""Make forecasts, the brain's and the owner's, and take the owner's word on how one came out."""

from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator

from brain_daemon.core import forecasting, scoring
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.forecasting import Author, Forecast, Result
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.words import claim_id
from brain_daemon.services import hearing, ledger, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import (
    OWNER_ONLY,
    Call,
    Day,
    Line,
    Operation,
    Probability,
    Request,
)
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.store import forecasts

_MAX_ID_DIGITS = 18


class ForecastRow(Data):
    id: str
    claim: str
    p: float
    by: str
    made: str
    author: str
    outcome: str | None
    reason: str | None

    @classmethod
    def of(cls, forecast: Forecast) -> "ForecastRow":
        renamed = {"id": str(forecast.id), "claim": forecast.text, "by": forecast.due}
        return cls(**forecast._asdict() | renamed)


class ForecastReply(ForecastRow):
    notices: list[str]


def made(
    brain: Brain,
    author: Author,
    text: str,
    p: float,
    due: str,
    *,
    on_evidence: bool,
    raw_p: float | None = None,
) -> NewEvent:
    terms = {"author": author, "claim": claim_id(text), "text": text, "made": brain.today()}
    odds = {"p": p, "raw_p": p if raw_p is None else raw_p, "due": due, "on_evidence": on_evidence}
    channel = Channel.DAEMON if author == Author.BRAIN else Channel.OWNER
    return NewEvent(Kind.FORECAST_MADE, terms | odds, channel)


def resolved(
    brain: Brain, forecast_id: int, outcome: Result, reason: str | None = None
) -> NewEvent:
    """With no reason, it is the owner's word."""
    settled = {"id": forecast_id, "outcome": outcome, "reason": reason or "the owner said so"}
    channel = Channel.DAEMON if reason else Channel.OWNER
    return NewEvent(Kind.FORECAST_RESOLVED, settled | {"day": brain.today()}, channel)


async def make_round(brain: Brain, progress: Progress) -> dict[str, Any]:
    """Ten a day at most, so that running the job again adds nothing."""
    await hearing.require_current(brain, progress)
    today, notices = brain.today(), []
    ours = [f for f in await brain.journal.read(forecasts.every) if f.author == Author.BRAIN]
    wanted = forecasting.PER_ROUND - sum(forecast.made == today for forecast in ours)
    chosen = forecasting.choose(
        await ledger.weighed(brain),
        {forecast.claim for forecast in ours if forecast.outcome is None},
        {forecast.claim: forecast.id for forecast in ours},
        wanted,
    )
    record, events = forecasting.graded(ours, as_first_given=True), []
    for belief in chosen:
        raw_p = belief.posterior.confidence
        p = round(scoring.corrected(raw_p, record), 4)
        due = forecasting.due_date(date.fromisoformat(today), belief.half_life).isoformat()
        events.append(made(brain, Author.BRAIN, belief.text, p, due, on_evidence=True, raw_p=raw_p))
    ids = [appended.event.id for appended in await brain.journal.commit(*events)]
    if wanted <= 0:
        notices.append("Today's forecasts are made already.")
    elif len(chosen) < wanted:
        notices.append("Every other valid belief has an open forecast, or there is none.")
    rows = [ForecastRow.of(await _by_id(brain, str(new))).model_dump() for new in ids]
    return {
        "forecasts": rows,
        "corrected_by_the_record": len(record) >= scoring.ENOUGH_FORECASTS,
        "notices": notices,
    }


class PredictRequest(Request):
    claim: Line
    p: Probability
    by: Day
    on_evidence: bool = False


async def _predict(call: Call, request: PredictRequest) -> ForecastReply:
    """The owner's probability is kept as given. Their record only gets a word in."""
    brain, text, due = call.brain, ledger.claim_text(request.claim), request.by.isoformat()
    if request.on_evidence:  # What is in the vault already must not pass for fresh.
        await hearing.ensure_current(brain, call.progress)
    event = made(brain, Author.OWNER, text, request.p, due, on_evidence=request.on_evidence)
    [appended] = await brain.journal.commit(event)
    theirs = [f for f in await brain.journal.read(forecasts.every) if f.author == Author.OWNER]
    record = forecasting.graded(theirs)
    notices = [f"{due} has passed, so it is due at once."] * (due < brain.today())
    if abs((suggested := scoring.corrected(request.p, record)) - request.p) >= 0.02:
        notices.append(
            f"On your {len(record)} graded forecasts, {request.p:.0%} has meant {suggested:.0%}."
        )
    row = ForecastRow.of(await _by_id(brain, str(appended.event.id)))
    return ForecastReply(**dict(row), notices=notices)


class ResolveRequest(Request):
    id: Annotated[Line, BeforeValidator(str)]
    outcome: Annotated[Result, BeforeValidator(lambda said: str(said).lower())]


async def _by_id(brain: Brain, wanted: str) -> Forecast:
    is_number = wanted.isdecimal() and len(wanted) <= _MAX_ID_DIGITS
    found = await brain.journal.read(forecasts.by_id, int(wanted)) if is_number else None
    if found is None:
        raise BrainError(f"There is no forecast {wanted}. `brainctl forecasts` lists them.")
    return found


async def _resolve(call: Call, request: ResolveRequest) -> ForecastReply:
    brain = call.brain
    async with brain.locks["resolving"]:
        before = await _by_id(brain, request.id)
        if before.outcome != request.outcome:
            await brain.journal.commit(resolved(brain, before.id, request.outcome))
    notices = [f"It was resolved {before.outcome} on {before.resolved}."] * bool(before.outcome)
    return ForecastReply(**dict(ForecastRow.of(await _by_id(brain, request.id))), notices=notices)


class ListRequest(Request):
    all: bool = False


class ListReply(Data):
    forecasts: list[ForecastRow]


async def _list(call: Call, request: ListRequest) -> ListReply:
    every = sorted(await call.brain.journal.read(forecasts.every), key=lambda f: f.due)
    return ListReply(forecasts=[ForecastRow.of(f) for f in every if request.all or not f.outcome])


async def ask_about_overdue(brain: Brain, every: list[Forecast]) -> None:
    overdue = [
        Proposal(
            proposal_id(Matter.FORECAST_DUE, forecast.id),
            Matter.FORECAST_DUE,
            f'Did "{forecast.text}" come true by {forecast.due}? It was given {forecast.p:.0%}.',
            [f"If it cannot be told: brainctl resolve {forecast.id} void"],
            subject={"id": forecast.id},
        )
        for forecast in every
        if not forecast.outcome and not forecast.on_evidence and forecast.due < brain.today()
    ]
    await proposing.keep_only(brain, Matter.FORECAST_DUE, overdue)


async def came_true(choice: Choice) -> list[NewEvent]:
    choice.said = "Resolved yes."
    return [resolved(choice.brain, choice.proposal.subject["id"], Result.YES)]


async def came_false(choice: Choice) -> list[NewEvent]:
    choice.said = "Resolved no."
    return [resolved(choice.brain, choice.proposal.subject["id"], Result.NO)]


PREDICT = Operation(
    "predict", PredictRequest, ForecastReply, OWNER_ONLY, _predict, needs_upkeep=True
)
RESOLVE = Operation(
    "resolve", ResolveRequest, ForecastReply, OWNER_ONLY, _resolve, needs_upkeep=True
)
LIST = Operation("forecasts", ListRequest, ListReply, OWNER_ONLY, _list)
