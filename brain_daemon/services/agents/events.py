"""`query_events` and `semantic_search`, over the outside events that are not private."""

import json
from typing import Any

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.features import Feature
from brain_daemon.services import indexing, matching, privacy
from brain_daemon.services.agents.budget import Budgeted, fitted
from brain_daemon.services.agents.notes import Killed, RecallRequest, killed
from brain_daemon.services.brain import off_loop
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.operation import AGENT_ONLY, Call, Line, Operation
from brain_daemon.services.records import governing, recording, searching, tracing
from brain_daemon.services.records.rows import fields_of
from brain_daemon.services.records.searching import EventHit
from brain_daemon.store import event_log, records, traces
from brain_daemon.store.record_search import Scope
from brain_daemon.store.traces import Item


class QueryRequest(recording.QueryRequest):
    limit: int = Field(100, ge=1, le=1000)


class EventRow(Data):
    """Lean, so that many fit."""

    id: int
    ts: str
    source: str
    type: str
    actor: str | None
    payload: dict[str, Any]
    attachment_uri: str | None
    ingested_at: str
    provenance_status: str
    review_status: str
    lifecycle_status: str
    can_use_as_instruction: bool
    questioned: bool = False
    killed: list[Killed] = []  # By wording alone: there may be a thousand rows.


class QueryReply(Budgeted):
    events: list[EventRow]


async def _query(call: Call, request: QueryRequest) -> QueryReply:
    brain, newest_first = call.brain, request.order == "desc"
    found = await brain.journal.read(
        records.for_agents, request.filters, request.limit, newest_first=newest_first
    )
    events = await brain.journal.log.read(event_log.by_ids, [record.id for record in found])
    rows = [EventRow(**fields_of(brain, record) | vars(events[record.id])) for record in found]
    await indexing.ensure_current(brain, call.progress)
    veil, bearing = await privacy.veil(brain), await governing.bearing_on(brain, list(events))
    kills = {kill.id: kill for kill in privacy.public_kills(brain, veil)}
    marks = await off_loop(
        lambda: [matching.by_wording(r.summary, [*kills.values()]).marks for r in found]
    )
    for row, record, marked in zip(rows, found, marks, strict=True):
        row.questioned = (row.id, "contradicts") in bearing
        row.killed = killed((Disproof.of(kills[name]) for name in marked), veil)
        if len(json.dumps(row.payload)) > brain.settings.agents.result_chars / 2:
            row.payload = {"summary": record.summary, "truncated": True}
    return fitted(brain, QueryReply(events=rows), "events")


class SearchRequest(RecallRequest):
    limit: int = Field(10, ge=1, le=1000)
    source: Line | None = None


class Result(EventHit):
    event_id: int


class SearchReply(Budgeted):
    trace_id: int | None
    results: list[Result]


async def _search(call: Call, request: SearchRequest) -> SearchReply:
    brain, scope = call.brain, Scope(public_only=True, source=request.source)
    await indexing.ensure_current(brain, call.progress)
    kills = privacy.public_kills(brain, await privacy.veil(brain))
    found = await searching.search(call, request.query, request.limit, scope, kills)
    results = [Result(**dict(hit), event_id=hit.id) for hit in found.events]
    reply = fitted(
        brain, SearchReply(trace_id=2**40, results=results, notices=found.notices), "results"
    )
    shown = [Item(traces.of_event(hit.id), hit.score) for hit in reply.results]
    reply.trace_id = await tracing.trace(
        brain, request.query, request.agent, request.session_id, shown
    )
    return reply


QUERY_EVENTS = Operation("agent_query_events", QueryRequest, QueryReply, AGENT_ONLY, _query)
SEMANTIC_SEARCH = Operation(
    "semantic_search", SearchRequest, SearchReply, AGENT_ONLY, _search, feature=Feature.RECALL
)
