"""Carry out the owner's decision on something that an agent or a transcript left."""

import json

from brain_daemon.core.events import Channel, Event, Kind, NewEvent, timestamp
from brain_daemon.core.forecasting import Author
from brain_daemon.core.governance import Link
from brain_daemon.core.places import LESSONS
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import MAX_CLAIM_CHARS, plain, written
from brain_daemon.core.words import claim_id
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
    """What the item did not show, the owner has not read, and so it may instruct nobody."""
    event_id, is_read = (choice.proposal.subject[name] for name in ("event", "is_shown_whole"))
    choice.said = "Confirmed. Agents may now act on it."
    if not is_read:
        choice.said = (
            f"Confirmed as evidence. To let it instruct: event govern {event_id} --instruction"
        )
    return [governed(event_id, CONFIRMED | {"can_use_as_instruction": is_read})]


async def reject(choice: Choice) -> list[NewEvent]:
    return [governed(choice.proposal.subject["event"], REJECTED)]


async def keep_as_a_note(choice: Choice) -> list[NewEvent]:
    event = await _event(choice)
    text = plain(redacted(choice.wording or event.payload["summary"]))
    await kill_check.refuse_if_killed(choice.call, text)
    day, is_private = choice.brain.today(), choice.proposal.subject["is_private"]
    path = f"{LESSONS}/{file_name(day, text, str(event.id))}"
    fields = {"date": event.ts[:10], "source_type": "agent", "event": event.id}
    fields |= {"claim": text} if len(text) <= MAX_CLAIM_CHARS else {}
    fields |= {"private": True} if is_private else {}
    header = "".join(f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())
    project = event.payload.get("project")
    origin = (
        f"Said by the {event.payload.get('said_by', 'agent')}{f' in {project}' if project else ''}"
    )
    content = f"---\n{header}---\n# {written(text)}\n\n{written(text)} {written(origin)}.\n"
    choice.said = f"It is now {path}{', which is private' * is_private}."
    # From here on the note speaks for it, with the note's own privacy, edits and decay.
    changes = {**CONFIRMED, **_TAKEN_OVER, "note": path, "sensitivity_tier": "confidential"}
    return [editing.planned(path, Edit.CREATE, content=content), governed(event.id, changes)]


async def kill(choice: Choice) -> list[NewEvent]:
    event = await _event(choice)
    claim, why = choice.wording or event.payload["summary"], event.payload["why"]
    known = choice.brain.journal.kills.all.get(claim_id(claim))
    if known and not known.revived:
        choice.said = "It was killed already, and keeps your reason."
        return [governed(event.id, _TAKEN_OVER)]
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
    return confirmation_of(Link(**choice.proposal.subject["link"]), timestamp(choice.brain.clock()))


async def reject_link(choice: Choice) -> list[NewEvent]:
    rejected = choice.proposal.subject["link"] | {"review_status": "rejected"}
    return [NewEvent(Kind.LINKED, rejected, Channel.OWNER)]
