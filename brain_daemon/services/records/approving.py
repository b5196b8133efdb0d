"""Carry out the owner's decision on something that an agent or a transcript left."""

import json

from brain_daemon.core.events import Channel, Event, Kind, NewEvent
from brain_daemon.core.forecasting import Author
from brain_daemon.core.governance import Link
from brain_daemon.core.places import LESSONS
from brain_daemon.core.privacy import is_yes
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import MAX_CLAIM_CHARS, plain, written
from brain_daemon.services import editing, forecasts, kill_check, kill_list
from brain_daemon.services.editing import Edit
from brain_daemon.services.proposing import Choice
from brain_daemon.services.records.governing import CONFIRMED, REJECTED, confirmation_of, governed
from brain_daemon.store import event_log
from brain_daemon.vault.capture_note import file_name

# It lives on as a kill or a forecast. Found as an event, a killed claim would read as a belief.
_TAKEN_OVER = {"review_status": "merged"}


async def _event(choice: Choice) -> Event:
    event_id = choice.proposal.subject["event"]
    return (await choice.brain.journal.log.read(event_log.by_ids, [event_id]))[event_id]


async def confirm(choice: Choice) -> list[NewEvent]:
    choice.said = "Confirmed. Agents may now act on it."
    return [governed(choice.proposal.subject["event"], CONFIRMED)]


async def reject(choice: Choice) -> list[NewEvent]:
    return [governed(choice.proposal.subject["event"], REJECTED)]


async def keep_as_a_note(choice: Choice) -> list[NewEvent]:
    event = await _event(choice)
    text = plain(redacted(choice.wording or event.payload["summary"]))
    await kill_check.refuse_if_killed(choice.call, text)
    day, is_private = choice.brain.today(), is_yes(event.payload.get("private"))
    path = f"{LESSONS}/{file_name(day, text, str(event.id))}"
    fields = {"date": event.ts[:10], "source_type": "agent", "event": event.id}
    fields |= {"claim": text} if len(text) <= MAX_CLAIM_CHARS else {}
    fields |= {"private": True} if is_private else {}
    header = "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())
    content = f"---\n{header}---\n# {written(text)}\n\nApproved on {day}.\n"
    choice.said = f"It is now {path}."
    # From here on the note speaks for it, with the note's own privacy, edits and decay.
    changes = {**CONFIRMED, **_TAKEN_OVER, "note": path, "sensitivity_tier": "confidential"}
    return [editing.planned(path, Edit.CREATE, content=content), governed(event.id, changes)]


async def kill(choice: Choice) -> list[NewEvent]:
    event = await _event(choice)
    claim, why = choice.wording or event.payload["summary"], event.payload["why"]
    request = kill_list.KillRequest(claim=claim, why=why, cost=event.payload["cost"])
    choice.said = f'Killed "{(await kill_list.kill(choice.brain, request)).claim}".'
    return [governed(event.id, _TAKEN_OVER)]


async def have_it_graded(choice: Choice) -> list[NewEvent]:
    event = await _event(choice)
    claim, p, due = (event.payload[name] for name in ("summary", "p", "by"))
    choice.said = f"It is a forecast now, due on {due}."
    made = forecasts.made(choice.brain, Author.AGENT, claim, p, due, on_evidence=False)
    return [made, governed(event.id, _TAKEN_OVER)]


async def confirm_link(choice: Choice) -> list[NewEvent]:
    choice.said = "Confirmed."
    return confirmation_of(Link(**choice.proposal.subject["link"]))


async def reject_link(choice: Choice) -> list[NewEvent]:
    rejected = choice.proposal.subject["link"] | {"review_status": "rejected"}
    return [NewEvent(Kind.LINKED, rejected, Channel.OWNER)]
