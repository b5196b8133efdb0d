"""Put an adopted entry into effect, once the owner has approved it."""

from dataclasses import replace

from brain_daemon.core import adoption, findings, hypotheses, places
from brain_daemon.core.adoption import Shelf
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.forecasting import Author, Result
from brain_daemon.core.hypotheses import Terms
from brain_daemon.core.wording import wikilink
from brain_daemon.core.words import claim_id
from brain_daemon.services import (
    editing,
    forecasts,
    kill_check,
    kill_list,
    ledger,
    rulings,
)
from brain_daemon.services import hypotheses as hypothesis_commands
from brain_daemon.services.editing import Edit
from brain_daemon.services.proposing import Choice

BECOMES = {
    Shelf.KILLS: "Kill",
    Shelf.FINDINGS: "Finding",
    Shelf.HYPOTHESES: "Hypothesis",
    Shelf.PREDICTIONS: "Forecast",
}


async def take_in(choice: Choice) -> list[NewEvent]:
    """The belief gets an entry of the brain's own form. The owner's entry stays as it is."""
    subject = choice.proposal.subject
    shelf, terms, link = Shelf(subject["shelf"]), subject["terms"], wikilink(subject["path"])
    if shelf == Shelf.PREDICTIONS:
        return await _forecast(choice)
    if not (choice.wording or subject["belief"]):
        raise BrainError('Its belief could not be read. Word it: --as "SENTENCE".')
    belief = ledger.claim_text(choice.wording or subject["belief"])
    choice.said = f'{BECOMES[shelf]} adopted: "{belief}".'
    if shelf == Shelf.KILLS or terms.get("status") == hypotheses.KILLED:
        why = terms.get("why") or f"see {link}"
        request = kill_list.KillRequest(claim=belief, why=why, cost=terms.get("cost"))
        killed = await kill_list.kill(choice.brain, request, day=terms.get("date"))
        if subject["backwards"] and claim_id(subject["backwards"]) != killed.id:
            lifted = kill_list.ReviveRequest(
                claim=subject["backwards"], why=f'reworded as "{belief}"'
            )
            await kill_list.revive(choice.call, lifted)
        return []
    await kill_check.refuse_if_killed(choice.call, belief)
    if shelf == Shelf.HYPOTHESES:
        return await hypothesis_commands.creation(choice.brain, belief, Terms(**terms), None)
    # With no date of its own it is as old as its list, and no fresher for being adopted.
    day = terms["date"] or subject["file_date"]
    fields = {"status": findings.CONFIRMED, "date": day, "adopted from": subject["entry"]}
    sources = [link] * (subject["path"] != places.FINDINGS)
    events = [
        editing.planned(
            places.FINDINGS, Edit.ADD_FINDING, claim=belief, fields=fields, sources=sources
        )
    ]
    topic = subject["heading"] and await ledger.find(choice.brain, subject["heading"])
    if topic and topic.is_valid and topic.id != claim_id(belief):
        events += rulings.retirement(topic, f'reworded as "{belief}"', claim_id(belief))
    return events


async def _forecast(choice: Choice) -> list[NewEvent]:
    brain, subject = choice.brain, choice.proposal.subject
    claim, terms = subject["belief"], subject["terms"]
    if choice.wording:
        reworded, given = adoption.forecast_in(choice.wording)
        claim = reworded or choice.wording
        terms = terms | {key: value for key, value in given.items() if value is not None}
    if not claim or terms.get("p") is None or not terms.get("by"):
        raise BrainError(
            'It lacks a probability or a date. Word it: --as "CLAIM (70%) by 2026-09-30".'
        )
    claim = ledger.claim_text(claim)
    choice.said = f'Forecast adopted: "{claim}".'
    event = forecasts.made(brain, Author.OWNER, claim, terms["p"], terms["by"], on_evidence=False)
    [made] = await brain.journal.commit(replace(event, dedupe_key=f"adopted:{choice.proposal.id}"))
    return (
        [forecasts.resolved(brain, made.event.id, Result(terms["outcome"]))]
        if terms["outcome"]
        else []
    )
