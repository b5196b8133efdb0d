"""Give outside events their vectors, and find them."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass

import anyio
from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.metering import charged_to
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services import embedding, kill_list
from brain_daemon.services.brain import Brain
from brain_daemon.services.judging import Judging
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request, Text
from brain_daemon.services.records import governing
from brain_daemon.services.records.rows import RecordRow, fields_of
from brain_daemon.services.signals import Progress
from brain_daemon.store import record_search, records
from brain_daemon.store.record_search import Scope
from brain_daemon.store.search import QueryVector
from brain_daemon.urgency import right_of_way

_SCREEN_SECONDS = 10
# With no daemon, a search embeds this many waiting events itself rather than go without.
_EMBED_NOW = 200
_A_BURST, _PAUSE_SECONDS, _MOST_PAUSES = 20, 0.25, 20


@dataclass
class _Pace:
    last_event: int = 0


async def backlog(brain: Brain) -> int:
    return await brain.journal.read(record_search.backlog) if brain.models.embedder else 0


async def catch_up(brain: Brain, progress: Progress) -> None:
    embedder, done, total = brain.models.embedder, 0, 0
    with brain.reporting("embedding events"), charged_to(Feature.RECALL):
        while embedder:
            async with brain.locks["embedding"]:
                texts = await brain.journal.read(
                    record_search.pending, embedder.name, embedder.batch_size
                )
                if not texts:
                    return
                refused: dict[int, BadReplyError] = {}
                vectors = await embedding.embed(embedder, texts, refused)
                if not vectors and len(texts) > 1:  # Then it is the model that is at fault.
                    raise next(iter(refused.values()))
                await brain.index.write(
                    record_search.store, embedder.name, dict.fromkeys(texts) | vectors
                )
            done += len(texts)
            await _let_a_burst_pass(brain)
            if done >= total:  # To count a million after each batch would take as long as it did.
                total = done + await backlog(brain)
            progress("Embedding events", done, total)


async def _let_a_burst_pass(brain: Brain) -> None:
    """Embedding takes every core, and the events' writers are waiting. Keywords work meanwhile."""
    pace, journal = brain.state(_Pace), brain.journal
    for _ in range(_MOST_PAUSES):
        arrived, pace.last_event = journal.last_event - pace.last_event, journal.last_event
        if arrived < _A_BURST or brain.workers is None:
            return
        await anyio.sleep(_PAUSE_SECONDS)


class EventHit(RecordRow):
    score: float
    killed: list[Disproof]
    questioned: bool  # A live edge contradicts it.


async def find(
    brain: Brain, query: str, vector: QueryVector | None, limit: int, scope: Scope
) -> list[EventHit]:
    with nullcontext() if scope.is_thorough else right_of_way():
        scores = await brain.journal.read(record_search.search, query, vector, limit, scope)
        if not scores:
            return []
        found = await brain.index.read(records.by_ids, scores)
        bearing = await governing.bearing_on(brain, scores)
    return [
        EventHit(
            **fields_of(brain, found[event_id]),
            score=round(score, 4),
            killed=[],
            questioned=(event_id, "contradicts") in bearing,
        )
        for event_id, score in scores.items()
    ]


async def mark(brain: Brain, hits: Sequence[EventHit], kills: Sequence[Kill]) -> list[str]:
    """Adds each hit's disproofs. Returns a notice if there was not the time for all."""
    unchecked = list(hits) if kills else []
    with anyio.move_on_after(_SCREEN_SECONDS), suppress(UnavailableError):
        while unchecked:
            restated = await Judging(brain).restated(unchecked[0].summary, kills)
            unchecked.pop(0).killed = list(map(Disproof.of, restated))
    ids = ", ".join(str(hit.id) for hit in unchecked)
    return [f"Events not checked for killed beliefs: {ids}"] if unchecked else []


async def embed_a_few(call: Call) -> None:
    if call.brain.workers is None and await backlog(call.brain) <= _EMBED_NOW:
        await catch_up(call.brain, call.progress)


class SearchRequest(Request):
    query: Text
    limit: int = Field(10, ge=1, le=1000)
    source: Line | None = None
    session: bool = False


class SearchReply(Data):
    events: list[EventHit]
    notices: list[str]


async def search(
    call: Call, query: str, limit: int, scope: Scope, kills: Sequence[Kill]
) -> SearchReply:
    brain, notices, query = call.brain, list[str](), query.strip()[: embedding.QUERY_CHARS]
    await embed_a_few(call)
    hits = await find(
        brain,
        query,
        await embedding.of_query(brain, query, notices),
        limit,
        scope._replace(is_thorough=True),
    )
    return SearchReply(events=hits, notices=notices + await mark(brain, hits, kills))


async def _search(call: Call, request: SearchRequest) -> SearchReply:
    scope = Scope(with_narration=request.session, source=request.source)
    kills = await kill_list.in_force(call.brain)
    return await search(call, request.query, request.limit, scope, kills)


SEARCH = Operation(
    "search_events", SearchRequest, SearchReply, OWNER_ONLY, _search, feature=Feature.RECALL
)
