"""`ask`: hybrid search with citations and kill marks, and an answer when a model can give one."""

import asyncio
from contextlib import suppress
from datetime import date
from typing import Literal, NamedTuple

import anyio
from pydantic import Field

from brain_daemon.core.beliefs import Status
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, StoreError
from brain_daemon.core.features import Feature
from brain_daemon.core.keywords import snippet
from brain_daemon.core.kill_entries import read_title
from brain_daemon.core.periods import Period
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.privacy import NO_VEIL, Veil
from brain_daemon.core.queueing import Priority
from brain_daemon.core.words import claim_id
from brain_daemon.metering import count_use
from brain_daemon.models import prompts
from brain_daemon.models.suite import KEYWORD_MODE
from brain_daemon.services import embedding, hearing, indexing, ledger, privacy, reranking
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.kill_check import Match, wording_notice
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.nightly import corrections
from brain_daemon.services.nightly.corrections import Correction
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request, Text
from brain_daemon.services.records import searching
from brain_daemon.services.records.searching import EventHit
from brain_daemon.services.screening import Screen
from brain_daemon.store import marks, notes, search, witnesses
from brain_daemon.store.index import IndexResetError
from brain_daemon.store.marks import Mark
from brain_daemon.store.record_search import Scope
from brain_daemon.store.search import Found, Search
from brain_daemon.urgency import right_of_way

_EVENTS_SHOWN = 5
_RECALLED_SHARE = 0.7
_SCREEN_SECONDS = 10
# With no daemon, a question embeds this many waiting chunks itself rather than go without.
_EMBED_NOW_CHUNKS = 200


class AskRequest(Request):
    query: Text
    limit: int = Field(10, ge=1, le=1000)
    answer: bool = False
    session: bool = False


class Hit(Data):
    path: str
    title: str
    heading: str
    snippet: str
    score: float
    date: str
    belief: BeliefRow | None
    killed: Match | None
    also_killed: list[Match]
    corrections: list[Correction]  # Of its lines that are behind, until the owner decides.
    aliases: list[str]
    tags: list[str]
    links: list[str]


class CitedAnswer(Data):
    text: str
    cites: list[str]
    model: str


class AskReply(Data):
    hits: list[Hit]
    events: list[EventHit]
    mode: Literal["hybrid", "keyword"]
    answer: CitedAnswer | None
    period: tuple[date, date] | None = None
    notices: list[str]


class Recalled(NamedTuple):
    query: str
    vector: search.QueryVector | None
    found: list[Found]
    hits: list[Hit]
    unscreened: list[str]
    notices: list[str]
    period: Period | None


async def prepare(call: Call) -> list[str]:
    """With no daemon, a question does the workers' share first."""
    brain = call.brain
    notices = await indexing.ensure_current(brain, call.progress)
    if brain.workers is None:
        if await embedding.backlog(brain) <= _EMBED_NOW_CHUNKS:
            await embedding.catch_up(brain, call.progress)
        await hearing.catch_up(brain, call.progress)
        await searching.embed_a_few(call)
    return notices


async def find(
    brain: Brain,
    query: str,
    limit: int,
    *,
    with_narration: bool = False,
    veil: Veil = NO_VEIL,
    screen_seconds: float = _SCREEN_SECONDS,
    may_rerank: bool = True,
) -> Recalled:
    query, notices = query.strip()[: embedding.QUERY_CHARS], list[str]()
    reranker = brain.models.reranker if may_rerank else None
    depth = max(limit, reranking.NOTES_READ) if reranker else limit
    with right_of_way():
        screen = await Screen.current(brain)
        asked = Search(query, depth, ledger.ageing(brain, brain.today()), with_narration, veil)
        vector, result = await _search(brain, asked, notices)
        found = result.found
        if reranker:
            found = (await reranking.reranked(brain, reranker, query, found, notices))[:limit]
        found = await _still_public(brain, found, veil) if veil.is_drawn else found
        behind = await corrections.of_notes(brain, [one.note.path for one in found])
        killed, unscreened = await _kill_marks(screen, found, notices, screen_seconds)
    if may_rerank and brain.settings.retrieval.rerank and not reranker:
        notices.append(f"Not reranked: {KEYWORD_MODE}.")
    if result.narration_left_out:
        notices.append(f"Left out as narration: {result.narration_left_out}. `--session` shows it.")
    if vector and result.unembedded:
        notices.append(
            f"{result.unembedded} passages await their vectors, and were searched by keywords "
            "only. `brainctl sync` waits for them."
        )
    hits = [_hit(one, query, killed.get(one.note.id, []), behind[one.note.path]) for one in found]
    return Recalled(query, vector, found, hits, unscreened, notices, result.period)


async def _search(
    brain: Brain, asked: Search, notices: list[str]
) -> tuple[search.QueryVector | None, search.Result]:
    """The keywords are searched while the question is embedded and the vectors are scanned."""
    await brain.journal.catch_up()
    generation = brain.index.generation
    keywords = asyncio.ensure_future(brain.index.read(search.by_keywords, asked))
    try:
        vector = await embedding.of_query(brain, asked.query, notices)
        cosines = await brain.index.read(search.by_meaning, asked, vector) if vector else []
        result = await brain.index.read(search.together, asked, await keywords, vector, cosines)
    finally:
        if not keywords.cancel() and not keywords.cancelled():
            keywords.exception()  # Or asyncio would complain that nobody had looked at it.
    if generation != brain.index.generation:
        raise IndexResetError("index.db is being rebuilt")
    return vector, result


async def _still_public(brain: Brain, found: list[Found], veil: Veil) -> list[Found]:
    """A note may have been made private a moment ago, which the index has yet to hear."""
    found = [one for one in found if not veil.hides_passage(one.note.path, one.chunk.heading)]
    known = await brain.index.read(notes.known_among, [one.note.path for one in found])

    def is_public(path: str) -> bool:
        listed = brain.vault.note_at(path)
        if listed is None or path not in known:
            return False
        is_unchanged = listed.signature == known[path].signature
        return is_unchanged or privacy.public_text(brain, veil, path) is not None

    return await off_loop(lambda: [one for one in found if is_public(one.note.path)])


async def _ask(call: Call, request: AskRequest) -> AskReply:
    brain, notices = call.brain, await prepare(call)
    result = await find(brain, request.query, request.limit, with_narration=request.session)
    scope, limit = Scope(with_narration=request.session), min(request.limit, _EVENTS_SHOWN)
    events = await searching.find(brain, result.query, result.vector, limit, scope)
    notices += result.notices + await searching.mark(brain, events, brain.journal.kills.in_force)
    answer = None
    if request.answer and result.hits:
        try:
            answer = await _answer(brain, result.query, result.found, result.hits)
        except BrainError as error:
            notices.append(f"No answer: {error}.")
    await note_use(brain, result.hits, answer.cites if answer else [])
    if result.hits or events:
        count_use(Feature.RECALL)
    mode: Literal["hybrid", "keyword"] = "hybrid" if result.vector else "keyword"
    return AskReply(
        hits=result.hits,
        events=events,
        mode=mode,
        answer=answer,
        period=result.period,
        notices=notices,
    )


async def note_use(brain: Brain, hits: list[Hit], cited: list[str]) -> None:
    """A hit far behind the best was only padding, and makes no belief "in use"."""
    recalled = [hit.path for hit in hits if hit.score >= _RECALLED_SHARE * hits[0].score]
    with suppress(StoreError), right_of_way():  # A full disk must not cost anyone the hits.
        await ledger.note_use(brain, await brain.index.read(witnesses.claims_at, recalled + cited))


async def _kill_marks(
    screen: Screen, found: list[Found], notices: list[str], seconds: float
) -> tuple[dict[int, list[Match]], list[str]]:
    """Each note's, and the paths of those that there was no time to check."""
    if not screen.kills or not found:
        return {}, []
    if screen.no_judge:
        notices.append(wording_notice(screen.no_judge))
    stored = await screen.brain.index.read(marks.of_notes, [hit.note.id for hit in found])
    killed = {note_id: screen.matches(note_marks) for note_id, note_marks in stored.items()}
    # Nearly always none: a note is screened as it is indexed, and the vault after each kill.
    unscreened = [hit.note for hit in found if hit.note.screened < screen.up_to]
    try:
        with anyio.fail_after(seconds):
            while unscreened:
                killed[unscreened[0].id] = await screen.note(unscreened[0])
                del unscreened[0]
    except IndexResetError:
        raise
    except (BrainError, TimeoutError) as error:
        paths = ", ".join(note.path for note in unscreened)
        notices.append(
            f"Not yet checked for killed beliefs ({str(error) or 'out of time'}): {paths}"
        )
    for hit in found:
        if hit.note.path == KILL_LIST:
            titles = [read_title(title)[0] for title in hit.chunk.heading.split(" › ")]
            killed[hit.note.id] = screen.matches(Mark(claim_id(t), t, 1.0) for t in titles)
    return killed, [note.path for note in unscreened]


def _hit(found: Found, query: str, killed: list[Match], behind: list[Correction]) -> Hit:
    note, chunk, score, day, belief, *_ = found
    in_view_first = sorted(killed, key=lambda match: match.quote not in chunk.passage)
    return Hit(
        path=note.path,
        title=note.title,
        heading=chunk.heading,
        snippet=snippet(chunk.text, query),
        score=round(score, 4),
        date=day,
        belief=belief and BeliefRow.of(belief),
        killed=in_view_first[0] if killed else None,
        also_killed=in_view_first[1:],
        corrections=sorted(behind, key=lambda correction: correction.line not in chunk.text),
        aliases=note.aliases,
        tags=note.tags,
        links=note.links,
    )


async def _answer(brain: Brain, question: str, found: list[Found], hits: list[Hit]) -> CitedAnswer:
    sources = []
    for (_, chunk, *_), hit in zip(found, hits, strict=True):
        source = {"note": hit.path, "date": hit.date, "text": chunk.passage}
        if hit.belief and hit.belief.status == Status.DEPRECATED:
            source["outdated"] = hit.belief.reason or ""
        if stale := [
            f'"{c.line}" is now {c.now}.' for c in hit.corrections if c.line in chunk.text
        ]:
            source["outdated"] = " ".join([source.get("outdated", ""), *stale]).strip()
        if hit.killed:
            kills = [hit.killed, *hit.also_killed]
            source["disproven"] = " ".join(
                f'"{kill.claim}" is false: {kill.why}.' for kill in kills
            )
        sources.append(source)
    model = brain.settings.models.reason
    prompt, shown = prompts.answer(question, sources, brain.settings.ollama.num_ctx)
    reply = await brain.models.ollama.generate(model, prompt, prompts.Answer, Priority.INTERACTIVE)
    if not reply.sources or not reply.answer.strip():
        raise BrainError(f"{model} found none in these notes")
    if not all(1 <= number <= shown for number in reply.sources):
        raise BrainError(f"{model} cited a note that it was not shown")
    cites = list(dict.fromkeys(hits[number - 1].path for number in reply.sources))
    return CitedAnswer(text=reply.answer.strip(), cites=cites, model=model)


ASK = Operation("ask", AskRequest, AskReply, OWNER_ONLY, _ask, feature=Feature.RECALL)
