"""Keep track of what agents were shown and what they used, for as long as the settings say."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.events import timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import (
    AGENT_ONLY,
    OWNER_ONLY,
    Call,
    EventId,
    Line,
    Operation,
    Request,
)
from brain_daemon.store import records, traces
from brain_daemon.store.database import Database
from brain_daemon.store.traces import Item, Trace

_QUERY_CHARS = 500


@dataclass
class _Opened:
    database: Database | None = None


async def database(brain: Brain) -> Database:
    """Opened on first use, and rid of what is past its time."""
    opened = brain.state(_Opened)
    async with brain.locks["traces"]:
        if opened.database is None:
            opened.database = await traces.open_traces(brain.home.traces_db)
            brain.on_close.push_async_callback(opened.database.close)
    await opened.database.write(traces.prune, kept_since(brain), brain.settings.events.most_traces)
    return opened.database


def kept_since(brain: Brain) -> str:
    return timestamp(brain.clock() - timedelta(brain.settings.events.trace_days))


async def trace(
    brain: Brain, query: str, agent: str | None, session: str | None, items: Sequence[Item]
) -> int | None:
    shown = Trace(timestamp(brain.clock()), redacted(query[:_QUERY_CHARS]), agent, session)
    with brain.reporting("traces"):  # The search is worth more than its trace.
        return await (await database(brain)).write(traces.add, shown, items)
    return None


class Ignored(Request):
    event_id: EventId
    reason: Line | None = None


class UsageRequest(Request):
    trace_id: EventId
    used_event_ids: list[EventId] = Field([], max_length=1000)
    used_paths: list[Line] = Field([], max_length=1000)
    ignored: list[Ignored] = Field([], max_length=1000)


class UsageReply(Data):
    status: str
    trace_id: int
    used_count: int


async def _report_usage(call: Call, request: UsageRequest) -> UsageReply:
    used = {*map(traces.of_event, request.used_event_ids), *request.used_paths}
    reasons = {
        traces.of_event(one.event_id): one.reason and redacted(one.reason)[:80]
        for one in request.ignored
    }
    shown = await (await database(call.brain)).write(traces.report, request.trace_id, used, reasons)
    return UsageReply(status="ok", trace_id=request.trace_id, used_count=len(used & shown))


class TracesRequest(Request):
    limit: int = Field(20, ge=1, le=10_000)


class DeadWeight(Data):
    event_id: int | None
    path: str | None
    summary: str | None
    shown: int
    reasons: str | None


class UnhelpfulQuery(Data):
    query: str
    traces: int
    shown: int
    used: int
    use_rate: float


class TracesReply(Data):
    traces: int
    reported: int  # Only these can tell anything.
    keep_days: float
    dead_weight: list[DeadWeight]
    unhelpful_queries: list[UnhelpfulQuery]


async def _traces(call: Call, request: TracesRequest) -> TracesReply:
    brain, opened = call.brain, await database(call.brain)
    total, reported = await opened.read(traces.counts)
    unused = await opened.read(traces.dead_weight, request.limit)
    ids = {memory: traces.event_of(memory) for memory, *_ in unused}
    known = await brain.journal.read(records.by_ids, [*filter(None, ids.values())])
    return TracesReply(
        traces=total,
        reported=reported,
        keep_days=brain.settings.events.trace_days,
        dead_weight=[
            DeadWeight(
                event_id=ids[memory],
                path=None if ids[memory] else memory,
                summary=record.summary if (record := known.get(ids[memory] or 0)) else None,
                shown=shown,
                reasons=reasons,
            )
            for memory, shown, reasons in unused
        ],
        unhelpful_queries=[
            UnhelpfulQuery(query=query, traces=count, shown=shown, used=used, use_rate=used / shown)
            for query, count, shown, used in await opened.read(traces.unhelpful, request.limit)
        ],
    )


REPORT_USAGE = Operation("report_usage", UsageRequest, UsageReply, AGENT_ONLY, _report_usage)
TRACES = Operation("traces", TracesRequest, TracesReply, OWNER_ONLY, _traces)
