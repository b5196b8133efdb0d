"""`ask`: hybrid search with citations and kill marks, and an answer when a model can give one."""

from contextlib import suppress
from typing import Literal

import anyio
from pydantic import BaseModel, Field

from brain_daemon.core.beliefs import Status
from brain_daemon.core.errors import BrainError, StoreError, UnavailableError
from brain_daemon.core.keywords import snippet
from brain_daemon.core.kill_entries import read_title
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.queueing import Priority
from brain_daemon.core.words import claim_id
from brain_daemon.models import prompts
from brain_daemon.models.suite import KEYWORD_MODE
from brain_daemon.services import embedding, hearing, indexing, ledger
from brain_daemon.services.brain import Brain
from brain_daemon.services.kill_check import Match, wording_notice
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.operation import OWNER_OR_AGENT, Call, Operation, Request, Text
from brain_daemon.services.screening import Screen
from brain_daemon.store import marks, search, witnesses
from brain_daemon.store.index import IndexResetError
from brain_daemon.store.marks import Mark
from brain_daemon.store.search import Found

_QUERY_CHARS = 2000
_RECALLED_SHARE = 0.7
_EMBED_SECONDS = 5
_SCREEN_SECONDS = 10
# With no daemon, a question embeds this many waiting chunks itself rather than go without.
_EMBED_NOW_CHUNKS = 200


class AskRequest(Request):
    query: Text
    limit: int = Field(10, ge=1, le=1000)
    answer: bool = False
    session: bool = False


class Hit(BaseModel):
    path: str
    title: str
    heading: str
    snippet: str
    score: float
    date: str
    belief: BeliefRow | None
    killed: Match | None
    also_killed: list[Match]
    aliases: list[str]
    tags: list[str]
    links: list[str]


class CitedAnswer(BaseModel):
    text: str
    cites: list[str]
    model: str


class AskReply(BaseModel):
    hits: list[Hit]
    mode: Literal["hybrid", "keyword"]
    answer: CitedAnswer | None
    notices: list[str]


async def _ask(call: Call, request: AskRequest) -> AskReply:
    brain, query = call.brain, request.query.strip()[:_QUERY_CHARS]
    notices = await indexing.ensure_current(brain, call.progress)
    if brain.workers is None and await embedding.backlog(brain) <= _EMBED_NOW_CHUNKS:
        await embedding.catch_up(brain, call.progress)
    if brain.workers is None:
        await hearing.catch_up(brain, call.progress)
    screen = await Screen.current(brain)
    vector = await _query_vector(brain, query, notices)
    result = await brain.journal.read(
        search.search,
        query,
        vector,
        request.limit,
        ledger.ageing(brain, brain.today()),
        with_narration=request.session,
    )
    if result.narration_left_out:
        notices.append(f"Left out as narration: {result.narration_left_out}. `--session` shows it.")
    if vector and result.unembedded:
        notices.append(
            f"{result.unembedded} passages await their vectors, and were searched by keywords "
            "only. `brainctl sync` waits for them."
        )
    killed = await _kill_marks(screen, result.found, notices)
    hits = [_hit(found, query, killed.get(found.note.id, [])) for found in result.found]
    answer = None
    if request.answer and hits:
        try:
            answer = await _answer(brain, query, result.found, hits)
        except BrainError as error:
            notices.append(f"No answer: {error}.")
    with suppress(StoreError):  # A full disk must not cost the owner the hits.
        await _note_use(brain, hits, answer.cites if answer else [])
    return AskReply(
        hits=hits, mode="hybrid" if vector else "keyword", answer=answer, notices=notices
    )


async def _note_use(brain: Brain, hits: list[Hit], cited: list[str]) -> None:
    """A hit far behind the best was only padding, and makes no belief "in use"."""
    recalled = [hit.path for hit in hits if hit.score >= _RECALLED_SHARE * hits[0].score]
    await ledger.note_use(brain, await brain.index.read(witnesses.claims_at, recalled + cited))


async def _query_vector(brain: Brain, query: str, notices: list[str]) -> search.QueryVector | None:
    embedder = brain.models.embedder
    try:
        if embedder is None:
            raise UnavailableError(KEYWORD_MODE)
        with anyio.fail_after(_EMBED_SECONDS):
            vector = await embedder.query(query)
        return search.QueryVector(vector.tobytes(), embedder.name, embedder.cosine_floor)
    except (BrainError, TimeoutError) as error:
        notices.append(f"Searched by keywords alone: {str(error) or 'the embedder is busy'}.")
        return None


async def _kill_marks(
    screen: Screen, found: list[Found], notices: list[str]
) -> dict[int, list[Match]]:
    if not screen.kills or not found:
        return {}
    if screen.no_judge:
        notices.append(wording_notice(screen.no_judge))
    stored = await screen.brain.index.read(marks.of_notes, [hit.note.id for hit in found])
    killed = {note_id: screen.matches(note_marks) for note_id, note_marks in stored.items()}
    # Nearly always none: a note is screened as it is indexed, and the vault after each kill.
    unscreened = [hit.note for hit in found if hit.note.screened < screen.up_to]
    try:
        with anyio.fail_after(_SCREEN_SECONDS):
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
    return killed


def _hit(found: Found, query: str, killed: list[Match]) -> Hit:
    note, chunk, score, day, belief = found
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


ASK = Operation("ask", AskRequest, AskReply, OWNER_OR_AGENT, _ask)
