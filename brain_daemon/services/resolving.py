"""Settle the forecasts that are due, by the independent sources that arrived after them."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from brain_daemon.core import forecasting
from brain_daemon.core.assertions import assertions
from brain_daemon.core.beliefs import Belief, Status
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.evidence import AGAINST, FOR, sharing_a_key
from brain_daemon.core.forecasting import Forecast, Result
from brain_daemon.core.kill_match import NOMINATING_SIMILARITY
from brain_daemon.core.words import stems
from brain_daemon.services import comparing, forecasts, hearing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.forecasts import ForecastRow
from brain_daemon.services.judging import Judging
from brain_daemon.services.signals import Progress
from brain_daemon.store import forecasts as stored
from brain_daemon.store import notes, witnesses
from brain_daemon.store.witnesses import Identity

_SENTENCES_EMBEDDED = 40
_SENTENCES_JUDGED = 6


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
    if belief and belief.status == Status.KILLED:
        return Result.NO, f"the belief was killed: {belief.reason}"
    if not forecast.on_evidence or forecast.due >= brain.today():
        return None
    until = brain.end_of(date.fromisoformat(forecast.due))
    fresh = await brain.journal.read(witnesses.fresh, forecast.id, until)
    stated = {piece.note: piece.polarity for piece in belief.pieces} if belief else {}
    stances = []
    for group in sharing_a_key([(source.url, source.fingerprint) for source in fresh]):
        copies = [fresh[at] for at in group]
        said = [stated[copy.note] for copy in copies if copy.note in stated]
        stances.append(min(said) if said else await _stance(brain, copies[0], forecast.text))
    return forecasting.verdict([stance for stance in stances if stance], len(stances))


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
    said = await off_loop(_likeliest, text, claim, disowned)
    if not said:
        return 0
    if why := brain.models.why_no_judge:
        raise UnavailableError(f"only the judge can read {source.path} for it, and {why}")
    vectors = await brain.models.built_in.sentences([claim, *said])
    cosines = vectors[1:] @ vectors[0]
    closest = sorted(range(len(said)), key=lambda at: -cosines[at])[:_SENTENCES_JUDGED]
    judging, stances = Judging(brain), []
    for sentence in (said[at] for at in sorted(closest) if cosines[at] >= NOMINATING_SIMILARITY):
        if await judging.refutes(sentence, claim):
            stances.append(AGAINST)
        elif await judging.supports(sentence, claim):
            stances.append(FOR)
    return forecasting.stance(stances)


def _likeliest(text: str, claim: str, disowned: Sequence[str]) -> list[str]:
    """What the text asserts that shares the most words with the claim, in the text's order."""
    wanted = set(stems(claim))
    if wanted.isdisjoint(stems(text)):
        return []
    quotes = [a.quote for a in assertions(text, [claim]) if not a.action and "?" not in a.quote]
    shared = {q: len(wanted & set(stems(q))) for q in quotes if not any(d in q for d in disowned)}
    best = set(sorted(shared, key=shared.__getitem__, reverse=True)[:_SENTENCES_EMBEDDED])
    return [quote for quote in shared if shared[quote] and quote in best]
