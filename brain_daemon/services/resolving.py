"""Settle the forecasts that are due, by the independent sources that arrived after them."""

from datetime import date
from typing import Any

from brain_daemon.core import forecasting, stances
from brain_daemon.core.beliefs import Belief, Status, by_wording
from brain_daemon.core.entailment import WORTH_READING
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.evidence import AGAINST, FOR, sharing_a_key
from brain_daemon.core.forecasting import Forecast, Result
from brain_daemon.services import comparing, forecasts, hearing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.forecasts import ForecastRow
from brain_daemon.services.judging import Judging
from brain_daemon.services.signals import Progress
from brain_daemon.store import forecasts as stored
from brain_daemon.store import notes, witnesses
from brain_daemon.store.ledger import When
from brain_daemon.store.witnesses import Identity

_PASSAGES_EMBEDDED = 40
_PASSAGES_JUDGED = 6


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    """A forecast whose sources cannot be read stays open: that is no lack of evidence."""
    await hearing.require_current(brain, progress)
    await comparing.catch_up(brain, progress)
    waiting = [f for f in await brain.journal.read(stored.every) if f.outcome is None]
    beliefs = await ledger.by_claim(brain, (forecast.claim for forecast in waiting))
    settled, stuck = [], []
    for done, forecast in enumerate(waiting):
        progress("Resolving forecasts", done, len(waiting))
        try:
            result = await _result(brain, forecast, beliefs.get(forecast.claim))
        except UnavailableError as error:
            stuck.append(f"Forecast {forecast.id} is due, and waits: {error}.")
            continue
        async with brain.locks["resolving"]:
            latest = await brain.journal.read(stored.by_id, forecast.id)
            if result and latest and latest.outcome is None:
                await brain.journal.commit(forecasts.resolved(brain, forecast.id, *result))
                settled.append(forecast._replace(outcome=result[0], reason=result[1]))
    brain.report("forecasts", next(iter(stuck), None))
    rows = [ForecastRow.of(forecast).model_dump() for forecast in settled]
    return {"forecasts": rows, "still_open": len(waiting) - len(rows), "notices": stuck}


async def _result(
    brain: Brain, forecast: Forecast, belief: Belief | None
) -> tuple[Result, str] | None:
    is_killed = belief is not None and belief.status == Status.KILLED
    by_kill = (
        (Result.NO, f"the belief was killed: {belief and belief.reason}") if is_killed else None
    )
    if not forecast.on_evidence or forecast.due >= brain.today():
        return by_kill
    until = brain.end_of(date.fromisoformat(forecast.due))
    if by_kill:
        then = await ledger.weighed(
            brain, [forecast.claim], When(forecast.due, until, by_dates=False)
        )
        if (
            at_the_date := by_wording(then).get(forecast.claim)
        ) and at_the_date.status == Status.KILLED:
            return by_kill
    # A kill that came after the date only speaks where the evidence does not.
    by_evidence = await _by_evidence(brain, forecast, belief, until)
    return by_kill if by_kill and by_evidence[0] == Result.VOID else by_evidence


async def _by_evidence(
    brain: Brain, forecast: Forecast, belief: Belief | None, until: str
) -> tuple[Result, str]:
    fresh = await brain.journal.read(witnesses.fresh, forecast.id, forecast.made, until)
    stated = {piece.note: piece.polarity for piece in belief.pieces} if belief else {}
    sides = {}
    for group in sharing_a_key([(source.url, source.fingerprint) for source in fresh]):
        first = fresh[group[0]]
        said = [stated[fresh[at].note] for at in group if fresh[at].note in stated]
        sides[first.path] = min(said) if said else await _stance(brain, first, forecast.text)
    return forecasting.verdict(sides)


async def _stance(brain: Brain, source: Identity, claim: str) -> int:
    """Which way a text speaks to a claim that it does not state as its own."""
    note = await brain.index.read(notes.by_path, source.path)
    if note is None:
        raise UnavailableError(f"{source.path} cannot be read")
    chunks = await brain.index.read(notes.chunks_of, note.id)
    # A note that is filed as evidence against its claim quotes that claim, without believing it.
    disowned = [
        s.text
        for s in await brain.index.read(witnesses.statements_at, source.path)
        if s.polarity != FOR
    ]
    text = "\n\n".join([note.title, *(chunk.text for chunk in chunks.values())])
    said = await off_loop(stances.passages, text, claim, disowned, _PASSAGES_EMBEDDED)
    if not said:
        return 0
    if why := brain.models.why_no_judge:
        raise UnavailableError(f"only the judge can read {source.path} for it, and {why}")
    vectors = await brain.models.built_in.sentences([claim, *(passage.text for passage in said)])
    cosines = vectors[1:] @ vectors[0]
    closest = sorted(range(len(said)), key=lambda at: -cosines[at])[:_PASSAGES_JUDGED]
    judging, sides = Judging(brain), []
    for passage in (said[at] for at in sorted(closest) if cosines[at] >= WORTH_READING):
        if await judging.refutes(passage.text, claim):
            # Someone else's doubt, or a doubt that the text denies, is not its own.
            sides.append(AGAINST if passage.if_it_agrees == FOR else 0)
        elif await judging.supports(passage.text, claim):
            sides.append(passage.if_it_agrees)
    return stances.overall(sides)
