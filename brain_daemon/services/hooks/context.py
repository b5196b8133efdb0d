"""What the hooks tell an assistant, and its user, at a session's start, a prompt and a stop."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import anyio
import numpy as np
from pydantic import Field

from brain_daemon.core import markdown, relevance, transcripts
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.evidence import Role
from brain_daemon.core.features import Feature
from brain_daemon.core.hook_wording import Subject, block, quoted
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.places import FINDINGS, IDENTITY, KILL_LIST
from brain_daemon.core.privacy import Veil
from brain_daemon.hook_files import HookFiles
from brain_daemon.metering import count_use
from brain_daemon.services import hypothesis_book, ledger, privacy, recall
from brain_daemon.services.agents import health
from brain_daemon.services.agents.notes import NoteHit
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.hooks import crashes, relapses
from brain_daemon.services.operation import AGENT_ONLY, Call, Operation, Request, Text
from brain_daemon.services.records import searching
from brain_daemon.store import vectors
from brain_daemon.store.record_search import Scope
from brain_daemon.store.search import Found

# Each leaves `brain-hook` the time to start, and to print the answer, before it gives up.
_PROMPT_SECONDS, _GRACE_SECONDS, _START_SECONDS, _STOP_SECONDS = 0.6, 0.15, 4, 3.5
_ASKED_CHARS = 20_000
_UNSCREENED = "not yet checked against the kill list"
_CANDIDATES, _NOTES_SHOWN, _EVENTS_SHOWN = 5, 3, 2
_IDENTITY_CHARS, _KILLS_CHARS, _FINDINGS_CHARS, _HYPOTHESES_CHARS = 1800, 2800, 2800, 1300


class HookReply(Data):
    context: str = ""
    warning: str = ""


class SessionRequest(Request):
    session: str = Field("", max_length=200)


class SaidRequest(SessionRequest):
    text: Text


def to_the_owner(lines: Sequence[str]) -> str:
    return "\n".join(f"Brain: {line}" for line in lines)


async def _session_start(call: Call, _: Request) -> HookReply:
    brain, ready_by = call.brain, anyio.current_time() + _START_SECONDS
    relapses.keep_warm(brain)
    state = await health.check(brain)
    ailing = [f"{name}: {one.detail}" for name, one in state.targets.items() if not one.healthy]
    lines = [f"Health: {'; '.join(ailing) or 'all is well'}; {state.targets['review'].detail}."]
    with suppress(BrainError):  # With the vault away, the line of health still says so.
        veil = await privacy.veil(brain)
        text = await off_loop(privacy.public_text, brain, veil, IDENTITY)
        if identity := _identity(text or ""):
            lines.append(
                f"The user, in their own words ({IDENTITY}): {quoted(identity, _IDENTITY_CHARS)}"
            )
        lines += _kills(brain, veil) + await _findings(brain, veil) + await _hypotheses(brain, veil)
    off = await off_loop(crashes.problems, HookFiles(brain.home.hooks))
    if brain.journal.kills.in_force:  # The first prompt may follow at once, and cannot wait.
        with anyio.CancelScope(deadline=ready_by):
            await relapses.warm_up(brain)
    return HookReply(context=block(lines), warning=to_the_owner(off))


def _kills(brain: Brain, veil: Veil) -> list[str]:
    newest = sorted(privacy.public_kills(brain, veil), key=lambda kill: kill.date, reverse=True)
    rows = [f"- {quoted(kill.claim, 150)}" for kill in newest]
    title = f"Ideas that the user has tried and disproven ({KILL_LIST}):"
    return list(_section(title, rows, _KILLS_CHARS))


def _identity(text: str) -> str:
    body = markdown.replace_block(split_frontmatter(text)[1], markdown.GUIDE_BLOCK, "").strip()
    return body.partition("\n")[2].strip() if body.startswith("# Identity") else body


async def _findings(brain: Brain, veil: Veil) -> list[str]:
    held = [
        b
        for b in await ledger.in_role(brain, Role.FINDING)
        if b.is_valid and b.id not in veil.claims
    ]
    rows = [
        f"- {quoted(b.text)} (trust {b.posterior.trust:.2f}{', decayed' * b.is_decayed})"
        for b in sorted(held, key=lambda belief: -belief.posterior.trust)
    ]
    return list(
        _section(f"Findings that the user has confirmed ({FINDINGS}):", rows, _FINDINGS_CHARS)
    )


async def _hypotheses(brain: Brain, veil: Veil) -> list[str]:
    rows = [
        f"- {quoted(h.claim)}"
        + (f", to be killed if {quoted(h.terms.kill_if, 150)}" if h.terms.kill_if else "")
        for h in await hypothesis_book.public_and_active(brain, veil)
    ]
    return list(
        _section("Hypotheses under test, which are not yet known:", rows, _HYPOTHESES_CHARS)
    )


def _section(title: str, rows: Sequence[str], room: int) -> Iterator[str]:
    yield from [title] if rows else []
    for shown, row in enumerate(rows):
        if (room := room - len(row)) < 0:
            yield f"- and {len(rows) - shown} more"
            return
        yield row


async def _prompt(call: Call, request: SaidRequest) -> HookReply:
    brain, deadline = call.brain, anyio.current_time() + _PROMPT_SECONDS
    relapses.keep_warm(brain)
    veil, related = await privacy.veil(brain), list[str]()
    kills, question = (
        privacy.public_kills(brain, veil),
        transcripts.prose(request.text[:_ASKED_CHARS]),
    )

    async def recall_in_time() -> None:
        with anyio.CancelScope(deadline=deadline), suppress(BrainError):
            related.extend(await _related(brain, question, veil))

    async with anyio.create_task_group() as group:
        if relevance.is_worth_a_search(question):
            group.start_soon(recall_in_time)
        check = await relapses.start(
            brain, request.session, Subject.PROMPT, request.text, kills, deadline
        )
    if anyio.current_time() > deadline + _GRACE_SECONDS:
        return HookReply()  # The hook has given up, so the news must keep for the next.
    news = relapses.take_news(brain, request.session, kills, check)
    if related:
        count_use(Feature.HOOKS)
    told = [*news.warnings, *news.late]
    return HookReply(
        context=block([*told, *filter(None, [news.unfinished]), *related]),
        warning=to_the_owner(told),
    )


async def _related(brain: Brain, prompt: str, veil: Veil) -> list[str]:
    result = await recall.find(
        brain, prompt, _CANDIDATES, veil=veil, screen_seconds=0, may_rerank=False
    )
    lines, shown = [], list[recall.Hit]()
    for found, hit in zip(result.found, result.hits, strict=True):
        # The kill check has the last word on its list: a hit there may well be the opposite.
        if hit.path == KILL_LIST or len(shown) == _NOTES_SHOWN:
            continue
        if await _is_relevant(brain, result, found.chunk.passage, found):
            lines.append(
                _note(NoteHit.of(found, hit, veil), is_screened=hit.path not in result.unscreened)
            )
            shown.append(hit)
    scope = Scope(public_only=True, with_unreviewed=False)
    events = await searching.find(brain, result.query, result.vector, _EVENTS_SHOWN, scope)
    events = [event for event in events if await _is_relevant(brain, result, event.summary)]
    kills = privacy.public_kills(brain, veil)
    is_screened = brain.models.judge.is_warm or brain.models.why_no_judge or not kills
    is_screened = is_screened and not await searching.mark(brain, events, kills)
    for event in (event for event in events if not event.killed):
        about = f"{event.ts[:10]}, {event.provenance_status}, {event.lifecycle_status}"
        about += "; another event contradicts it" * event.questioned
        about += "" if is_screened else f"; {_UNSCREENED}"
        lines.append(f"- Event {event.id} ({about}): {quoted(event.summary)}")
    await recall.note_use(brain, shown, [hit.path for hit in shown])
    return ["Related to the prompt:", *lines] if lines else []


async def _is_relevant(
    brain: Brain, result: recall.Recalled, passage: str, found: Found | None = None
) -> bool:
    """By the built-in embedder whatever recall uses, as the thresholds are measured for it."""
    models, vector = brain.models, result.vector
    if models.why_no_judge:
        return relevance.is_relevant(result.query, passage, None)
    if not relevance.is_relevant(result.query, passage, 1):
        return False
    stored = None
    if found and found.chunk_id and vector and vector.embedder == models.built_in.name:
        stored = await brain.index.read(vectors.of_chunk, found.chunk_id)
    if stored and vector:
        asked, said = (np.frombuffer(data, np.float32) for data in (vector.data, stored))
    else:
        asked, said = await models.built_in.sentences([result.query, passage])
    return relevance.is_relevant(result.query, passage, float(asked @ said))


def _note(hit: NoteHit, *, is_screened: bool) -> str:
    about = [hit.date, hit.origin]
    if belief := hit.belief:
        about.append(
            f"its claim is {belief.status}, trust {belief.trust:.2f}{', decayed' * belief.decayed}"
        )
    about += [] if is_screened else [_UNSCREENED]
    said = hit.snippet if hit.title in hit.snippet else f"{hit.title}: {hit.snippet}"
    dead = "".join(
        f" It {'repeats' if k.sure else 'may repeat'} the disproven "
        f"{quoted(k.claim)}: {quoted(k.why)}."
        for k in hit.killed[:1]
    )
    stale = "".join(f" Its line {quoted(c.line)} is {c.now}." for c in hit.corrections[:2])
    return f"- {quoted(hit.path)} ({'; '.join(about)}).{dead}{stale} {quoted(said)}"


async def _stop(call: Call, request: SaidRequest) -> HookReply:
    brain, deadline = call.brain, anyio.current_time() + _STOP_SECONDS
    relapses.keep_warm(brain)
    kills = privacy.public_kills(brain, await privacy.veil(brain))
    check = await relapses.start(
        brain, request.session, Subject.REPLY, request.text, kills, deadline
    )
    await relapses.wait_for_earlier(brain, request.session, deadline)
    news = relapses.take_news(brain, request.session, kills, check)
    return HookReply(
        warning=to_the_owner([*news.warnings, *news.late, *filter(None, [news.unfinished])])
    )


SESSION_START = Operation(
    "hook_session_start", Request, HookReply, AGENT_ONLY, _session_start, feature=Feature.HOOKS
)
PROMPT = Operation(
    "hook_prompt", SaidRequest, HookReply, AGENT_ONLY, _prompt, feature=Feature.HOOKS
)
STOP = Operation("hook_stop", SaidRequest, HookReply, AGENT_ONLY, _stop, feature=Feature.HOOKS)
