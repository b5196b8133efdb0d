"""Record outside events, and list the log."""

import json
from datetime import UTC, date, datetime, time
from typing import Any, Literal

from pydantic import BaseModel, Field, JsonValue

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Event, NewEvent, timestamp
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.services.brain import off_loop
from brain_daemon.services.operation import (
    OWNER_ONLY,
    OWNER_OR_AGENT,
    Call,
    Line,
    Operation,
    Request,
)
from brain_daemon.store import event_log

MAX_PAYLOAD_BYTES = 65_536


class RecordRequest(Request):
    source: Line
    type: Line
    payload: dict[str, JsonValue]
    actor: Line | None = None
    ts: Line | None = None
    attachment_uri: Line | None = None
    dedupe_key: Line | None = None


class RecordReply(BaseModel):
    event_id: int
    ts: str
    deduped: bool


async def _record(call: Call, request: RecordRequest) -> RecordReply:
    try:
        size = len(json.dumps(request.payload, ensure_ascii=False, allow_nan=False).encode())
    except ValueError as error:
        raise UsageError("payload: it holds NaN, an infinite number or invalid Unicode") from error
    if size > MAX_PAYLOAD_BYTES:
        raise UsageError(f"payload: it is {size} bytes, and the limit is {MAX_PAYLOAD_BYTES}")
    new = NewEvent(
        request.type,
        await off_loop(redact_json, request.payload),
        Channel.RECORDED,
        request.source,
        request.dedupe_key,
        request.actor,
        request.ts and _moment("ts", request.ts, time.min),
        request.attachment_uri and redacted(request.attachment_uri),
    )
    [(event, is_new)] = await call.brain.journal.commit(new)
    if (event.type, event.actor, event.payload) != (new.type, new.actor, new.payload):
        raise BrainError(f"dedupe_key is taken by event {event.id}, which has other content")
    return RecordReply(event_id=event.id, ts=event.ts, deduped=not is_new)


def _moment(name: str, text: str, on_a_bare_date: time) -> str:
    try:
        is_date = len(text) <= len("2026-01-01")
        moment = (
            datetime.combine(date.fromisoformat(text), on_a_bare_date)
            if is_date
            else datetime.fromisoformat(text)
        )
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: write an ISO time, such as 2026-04-22T09:30:00Z") from error


class QueryRequest(Request):
    source: Line | None = None
    type: Line | None = None
    actor: Line | None = None
    since: Line | None = None
    until: Line | None = None
    limit: int = Field(100, ge=1, le=1_000_000)
    order: Literal["asc", "desc"] = "desc"


class QueryReply(BaseModel):
    events: list[Event]


async def _query(call: Call, request: QueryRequest) -> QueryReply:
    filters: dict[str, Any] = request.model_dump(exclude={"limit", "order"}, exclude_none=True)
    for name, edge in (("since", time.min), ("until", time.max)):
        if name in filters:
            filters[name] = _moment(name, filters[name], edge)
    found = await call.brain.journal.log.read(
        event_log.query, filters, request.limit, newest_first=request.order == "desc"
    )
    return QueryReply(events=found)


RECORD_EVENT = Operation("record_event", RecordRequest, RecordReply, OWNER_OR_AGENT, _record)
QUERY_EVENTS = Operation("query_events", QueryRequest, QueryReply, OWNER_ONLY, _query)
