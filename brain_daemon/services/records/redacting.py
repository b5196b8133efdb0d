"""`event redact`: the one exception to append-only, for a secret that got in."""

import json
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Event, Kind, NewEvent
from brain_daemon.core.secrets import redacted
from brain_daemon.services import indexing
from brain_daemon.services.operation import OWNER_ONLY, Call, EventId, Line, Operation, Request
from brain_daemon.store import event_log, records

_GONE = "[redacted]"


class RedactRequest(Request):
    id: EventId
    why: Line | None = None
    secret: str | None = Field(None, min_length=6, max_length=10_000)


class RedactReply(BaseModel):
    event_id: int
    changed: bool
    notices: list[str]


async def _redact(call: Call, request: RedactRequest) -> RedactReply:
    brain, journal = call.brain, call.brain.journal
    event = (await journal.log.read(event_log.by_ids, [request.id])).get(request.id)
    if event is None:
        raise BrainError(f"There is no event {request.id}.")
    is_whole = request.secret is None
    if is_whole and Channel(event.channel).is_replayed:
        raise UsageError(
            f"Event {event.id} is the brain's own, and it could not be rebuilt without it. To take "
            "out only the secret, give that with --secret-stdin."
        )
    left = _without(event, request.secret)
    if is_changed := left != event:
        why = request.why and redacted(request.why.replace(request.secret or _GONE, _GONE))
        order = {"id": event.id, "why": why, "left": _GONE if is_whole else None}
        await journal.redact(NewEvent(Kind.REDACTED, order, Channel.OWNER), left)
    elif not is_whole and _GONE not in json.dumps(event.payload):
        raise BrainError(f"Event {event.id} does not hold that text.")
    # Done again even if nothing changed, since a crash may have come before it.
    await journal.log.scrub()
    if is_whole:
        await journal.catch_up()
        await brain.index.scrub()
    else:
        await brain.index.reset("an event was redacted")
        await indexing.refresh(brain, progress=call.progress)
    record = (await journal.read(records.by_ids, [event.id])).get(event.id)
    notices = ["Backups, exports and other events may still hold the secret, so change it too."]
    notices += [f"It became {record.note}. Edit that."] if record and record.note else []
    return RedactReply(event_id=event.id, changed=is_changed, notices=notices)


def _without(event: Event, secret: str | None) -> Event:
    if secret is None:
        return replace(event, payload={"summary": _GONE}, actor=None, attachment_uri=None)

    def blanked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: blanked(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(blanked, value))
        return value.replace(secret, _GONE) if isinstance(value, str) else value

    parts = {name: blanked(getattr(event, name)) for name in ("payload", "actor", "attachment_uri")}
    return replace(event, **parts)


REDACT = Operation(
    "redact_event", RedactRequest, RedactReply, OWNER_ONLY, _redact, needs_upkeep=True
)
