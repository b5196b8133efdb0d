"""`query_events` and `semantic_search`, over the outside events that are not private."""

import json
from contextlib import suppress
from typing import Any

import anyio
from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse.decision import Scored
from brain_daemon.services import indexing, privacy
from brain_daemon.services.agents.budget import Budgeted, fitted
from brain_daemon.services.agents.notes import Killed, RecallRequest, killed
from brain_daemon.services.brain import Brain
from brain_daemon.services.kill_check import Match
from brain_daemon.services.matching import Search
from brain_daemon.services.operation import AGENT_ONLY, Call, Line, Operation
from brain_daemon.services.records import governing, recording, searching, tracing
from brain_daemon.services.records.rows import fields_of
from brain_daemon.services.records.searching import EventHit
from brain_daemon.store import event_log, records, traces
from brain_daemon.store.marks import Mark
from brain_daemon.store.record_search import Scope
from brain_daemon.store.traces import Item

_JUDGING_SECONDS = 3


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
    killed: list[Killed] = []


class QueryReply(Budgeted):
    events: list[EventRow]


async def _killed_in(brain: Brain, texts: list[str], kills: list[Kill]) -> list[list[Scored]]:
    """There may be a thousand texts, so those that there is no time to judge go by wording."""
    searches = [Search(brain.models, text, kills) for text in texts]
    with anyio.move_on_after(_JUDGING_SECONDS), suppress(UnavailableError):
        for search in searches:
            await search.run()
    return [one.matches if one.is_complete else await one.by_wording() for one in searches]


async def _query(call: Call, request: QueryRequest) -> QueryReply:
    brain, newest_first = call.brain, request.order == "desc"
    found = await brain.journal.read(
        records.for_agents, request.filters, request.limit, newest_first=newest_first
    )
    events = await brain.journal.log.read(event_log.by_ids, [record.id for record in found])
    rows = [EventRow(**fields_of(brain, record) | vars(events[record.id])) for record in found]
    await indexing.ensure_current(brain, call.progress)
    veil, bearing = await privacy.veil(brain), await governing.bearing_on(brain, list(events))
    marks = await _killed_in(brain, [r.summary for r in found], privacy.public_kills(brain, veil))
    for row, record, marked in zip(rows, found, marks, strict=True):
        row.questioned = (row.id, "contradicts") in bearing
        row.killed = killed((Match.at(one.kill, Mark.of(one)) for one in marked), veil)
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
