"""`event redact`: the one exception to append-only, for a secret that got in."""

import json
import re
from dataclasses import asdict, replace
from typing import Any

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Event, Kind, NewEvent
from brain_daemon.core.governance import HOOK_SOURCE, PROPOSAL_SOURCE
from brain_daemon.core.secrets import redacted
from brain_daemon.services import backups, indexing
from brain_daemon.services.operation import OWNER_ONLY, Call, EventId, Line, Operation, Request
from brain_daemon.store import event_log, records

_GONE = "[redacted]"
_FREE_TEXT = frozenset(
    """claim text why revive_if rule reason rationale summary details content line replaced_lines
    name title url cited_url trade cites old new asked evidence said quote
    question answer heading entry""".split()
)
_ID = re.compile("[0-9a-f]{64}")


class RedactRequest(Request):
    id: EventId
    why: Line | None = None
    secret: str | None = Field(None, min_length=6, max_length=10_000)


class RedactReply(Data):
    event_id: int
    changed: bool
    notices: list[str]


async def _redact(call: Call, request: RedactRequest) -> RedactReply:
    brain, journal = call.brain, call.brain.journal
    event = (await journal.log.read(event_log.by_ids, [request.id])).get(request.id)
    if event is None:
        raise BrainError(f"There is no event {request.id}. `brainctl event query` lists them.")
    is_whole = request.secret is None
    if is_whole and Channel(event.channel).is_replayed:
        raise UsageError(
            f"Event {event.id} is the brain's own, and it could not be rebuilt without it. To take "
            "out only the secret, give that with --secret-stdin."
        )
    left = _without(event, request.secret)
    if request.secret and request.secret in json.dumps(asdict(left), ensure_ascii=False):
        raise BrainError(
            f"Event {event.id} needs that text where it stands, so nothing was changed."
        )
    if is_changed := left != event:
        why = request.why and redacted(request.why.replace(request.secret or _GONE, _GONE))
        order = {"id": event.id, "why": why, "left": _GONE if is_whole else None}
        await journal.redact(NewEvent(Kind.REDACTED, order, Channel.OWNER), left)
    elif not is_whole and _GONE not in json.dumps(asdict(event)):
        raise BrainError(f"Event {event.id} does not hold that text. Copy it exactly.")
    # Done again even if nothing changed, since a crash may have come before it.
    await journal.log.scrub()
    if is_whole:
        await journal.catch_up()
        await brain.index.scrub()
    else:
        await brain.index.reset("an event was redacted")
        await indexing.refresh(brain, progress=call.progress)
    record = (await journal.read(records.by_ids, [event.id])).get(event.id)
    notices = [
        "Archives, exports, what a restore put aside and other events may still hold the secret, "
        "so change it too."
    ]
    try:
        if replaced := await backups.replace_those_with(brain, event.id):
            notices.append(f"The nightly backups that held it ({replaced}) gave way to a new one.")
    except BrainError as error:
        notices.append(f"The nightly backups still hold it: {error} Then run this again.")
    notices += [f"It became {record.note}. Edit that."] if record and record.note else []
    return RedactReply(event_id=event.id, changed=is_changed, notices=notices)


def _without(event: Event, secret: str | None) -> Event:
    if secret is None:
        return replace(event, payload={"summary": _GONE}, actor=None, attachment_uri=None)

    def blanked(value: Any, *, is_free: bool) -> Any:
        if isinstance(value, dict):
            return {
                blanked(key, is_free=is_free): blanked(inner, is_free=is_free or key in _FREE_TEXT)
                for key, inner in value.items()
            }
        if isinstance(value, list):
            return [blanked(inner, is_free=is_free) for inner in value]
        is_an_id = _ID.fullmatch(str(value)) and value != secret
        if is_free and secret in str(value) and not (is_ours and is_an_id):
            return str(value).replace(secret, _GONE)
        return value

    # In what the brain wrote itself, a changed id, date or state would break every later replay.
    is_ours = Channel(event.channel).is_replayed or event.source in (HOOK_SOURCE, PROPOSAL_SOURCE)
    names = ("payload", "actor", "attachment_uri")
    return replace(event, **{n: blanked(getattr(event, n), is_free=not is_ours) for n in names})


REDACT = Operation(
    "redact_event", RedactRequest, RedactReply, OWNER_ONLY, _redact, needs_upkeep=True
)
