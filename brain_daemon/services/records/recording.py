"""Record outside events under the write policy, and list the log."""

import math
from datetime import time
from typing import Any, Literal

import anyio
from pydantic import Field

from brain_daemon.core import write_policy
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import BRAIN_SOURCE, Channel, Event, NewEvent, moment_or_none
from brain_daemon.core.governance import PROPOSAL_SOURCE, Link
from brain_daemon.core.rate import LastMinute
from brain_daemon.core.words import text_hash
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import (
    OWNER_ONLY,
    OWNER_OR_AGENT,
    Call,
    Caller,
    EventId,
    Line,
    Operation,
    Request,
)
from brain_daemon.services.records import governing
from brain_daemon.store import event_log

# A smaller payload is checked sooner than it is handed to a thread.
_CHECKED_AT_ONCE_BYTES = 1000


class RecordRequest(Request):
    source: Line
    type: Line
    payload: dict[str, Any]
    actor: Line | None = None
    ts: Line | None = None
    attachment_uri: Line | None = None
    dedupe_key: Line | None = None
    corrects: EventId | None = None


class RecordReply(Data):
    event_id: int
    status: str
    ts: str
    source: str
    type: str
    deduped: bool


async def _record(call: Call, request: RecordRequest) -> RecordReply:
    brain, is_agent = call.brain, call.caller == Caller.AGENT
    if is_agent and request.source in (BRAIN_SOURCE, PROPOSAL_SOURCE):
        raise UsageError(f"source: {request.source!r} is the brain's own. Name yours.")
    if request.corrects:
        await governing.existing(call, [request.corrects])
    event, is_new = await store(brain, request, Channel.AGENT if is_agent else Channel.RECORDED)
    if request.corrects:
        await governing.link(call, Link(event.id, request.corrects, "supersedes", weight=1))
    return RecordReply(
        event_id=event.id,
        status="recorded" if is_new else "deduped",
        ts=event.ts,
        source=event.source,
        type=event.type,
        deduped=not is_new,
    )


class _FromAgents(LastMinute):
    """Of all of them together, since each can give itself any name."""


def _keep_the_rate(brain: Brain) -> None:
    """The log cannot be rewritten, so an agent in a loop must not be able to fill it."""
    most = brain.settings.agents.events_per_minute
    if wait := brain.state(_FromAgents).admit(anyio.current_time(), most):
        raise BrainError(
            f"Agents have sent {most:,} events in the last minute (agents.events_per_minute). "
            f"Try again in {math.ceil(wait)} s."
        )


async def store(brain: Brain, request: RecordRequest, channel: Channel) -> event_log.Appended:
    if channel == Channel.AGENT:
        _keep_the_rate(brain)
    mode, kind = brain.settings.events.policy, request.type
    if write_policy.size_of(request.payload) <= _CHECKED_AT_ONCE_BYTES:
        payload = write_policy.admitted(kind, request.payload, mode)
    else:
        payload = await off_loop(write_policy.admitted, kind, request.payload, mode)
    about = {
        name: write_policy.without_secrets(value, mode, name)
        for name in ("source", "type", "actor", "attachment_uri")
        if (value := getattr(request, name))
    }
    new = NewEvent(
        **about,
        payload=payload,
        channel=channel,
        # Hashed, as no redaction can reach it.
        dedupe_key=request.dedupe_key and text_hash(request.dedupe_key),
        ts=request.ts and moment("ts", request.ts),
    )
    [appended] = await brain.journal.commit(new)
    old = appended.event
    is_same = (old.type, old.actor, old.payload, old.attachment_uri) == (
        new.type,
        new.actor,
        new.payload,
        new.attachment_uri,
    )
    if not is_same and new.source != PROPOSAL_SOURCE:
        raise BrainError(
            f"dedupe_key is taken by event {old.id}, which has other content. Use another key"
        )
    return appended


def moment(name: str, text: str, on_a_bare_date: time = time.min) -> str:
    if (found := moment_or_none(text, on_a_bare_date)) is None:
        raise UsageError(f"{name}: write an ISO time, such as 2026-04-22T09:30:00Z")
    return found


class Filtered(Request):
    source: Line | None = None
    type: Line | None = None
    actor: Line | None = None
    since: Line | None = None
    until: Line | None = None

    @property
    def filters(self) -> dict[str, str]:
        given = self.model_dump(include=set(Filtered.model_fields), exclude_none=True)
        edges = {"since": time.min, "until": time.max}
        return {k: moment(k, v, edges[k]) if k in edges else v for k, v in given.items()}


class QueryRequest(Filtered):
    limit: int = Field(100, ge=1, le=1_000_000)
    order: Literal["asc", "desc"] = "desc"


class QueryReply(Data):
    events: list[Event]


async def _query(call: Call, request: QueryRequest) -> QueryReply:
    found = await call.brain.journal.log.read(
        event_log.query, request.filters, request.limit, newest_first=request.order == "desc"
    )
    return QueryReply(events=found)


RECORD_EVENT = Operation("record_event", RecordRequest, RecordReply, OWNER_OR_AGENT, _record)
QUERY_EVENTS = Operation("query_events", QueryRequest, QueryReply, OWNER_ONLY, _query)
