"""`recall`, `read_note`, `check_killed` and `why`, as agents may see them."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from brain_daemon.core.beliefs import Belief
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.core.places import LESSONS
from brain_daemon.core.privacy import Veil
from brain_daemon.core.secrets import redacted
from brain_daemon.metering import count_use
from brain_daemon.services import claims, hearing, indexing, kill_check, ledger, privacy, recall
from brain_daemon.services.agents.budget import Budgeted, fitted
from brain_daemon.services.brain import off_loop
from brain_daemon.services.claims import EvidenceRow
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.nightly import corrections
from brain_daemon.services.nightly.corrections import Correction
from brain_daemon.services.operation import AGENT_ONLY, Call, Line, Operation, Request, Text
from brain_daemon.services.records import searching, tracing
from brain_daemon.services.records.searching import EventHit
from brain_daemon.services.screening import Screen
from brain_daemon.store import notes, traces
from brain_daemon.store.record_search import Scope
from brain_daemon.store.search import Found
from brain_daemon.store.traces import Item
from brain_daemon.vault.folder import key_of

_WHY_CHARS = 600
_KILLS_SHOWN = 3
_CORRECTIONS_SHOWN = 5
_EVENTS_BESIDE_NOTES = 5


class Killed(Data):
    claim: str
    why: str
    date: str
    cost: float | None
    cite: str = "memory/KILL_LIST.md"
    sure: bool = True  # False for a match that is only possible.

    @classmethod
    def of(cls, one: Disproof) -> "Killed":
        return cls(
            claim=one.claim[:_WHY_CHARS],
            why=redacted(one.why)[:_WHY_CHARS],
            date=one.date,
            cost=one.cost,
            sure=not isinstance(one, kill_check.Match) or one.sure,
        )


def killed(found: Iterable[Disproof | None], veil: Veil) -> list[Killed]:
    return [Killed.of(one) for one in found if one and one.id not in veil.claims][:_KILLS_SHOWN]


class Behind(Data):
    line: str
    now: str

    @classmethod
    def of(cls, found: Sequence[Correction]) -> "list[Behind]":
        """What a private source said stays private. That the line is stale does not."""
        return [
            cls(line=c.line[:300], now="outdated; ask the user" if c.private else c.now)
            for c in found[:_CORRECTIONS_SHOWN]
        ]


class Standing(Data):
    """A belief, without the reasons and rewordings that might quote another."""

    id: str
    text: str
    status: str
    trust: float
    confidence: float
    sources: int
    against: int
    last_supported: str | None
    decayed: bool
    finding: str | None

    @classmethod
    def of(cls, row: BeliefRow | None, veil: Veil) -> "Standing | None":
        if row is None or row.id in veil.claims:
            return None
        return cls(
            **dict(row) | {"trust": round(row.trust, 2), "confidence": round(row.confidence, 2)}
        )


class NoteHit(Data):
    path: str
    title: str
    heading: str
    snippet: str
    score: float
    date: str
    origin: str
    trust: float | None  # Of its claim, if it makes one.
    belief: Standing | None
    killed: list[Killed]
    corrections: list[Behind]

    @classmethod
    def of(cls, found: Found, hit: recall.Hit, veil: Veil) -> "NoteHit":
        belief = Standing.of(hit.belief, veil)
        return cls(
            **hit.model_dump(include={"path", "score", "date"}),
            **{
                name: redacted(getattr(hit, name))[:300] for name in ("title", "heading", "snippet")
            },
            origin=_origin(found.note),
            trust=belief and belief.trust,
            belief=belief,
            killed=killed([hit.killed, *hit.also_killed], veil),
            corrections=Behind.of(hit.corrections),
        )


def _origin(note: notes.StoredNote) -> str:
    if note.path.startswith(f"{LESSONS}/"):
        return "from an agent's session, approved by the owner"
    return "captured from outside, unverified" if note.capture_id else "the owner's note"


class RecallRequest(Request):
    query: Text
    limit: int = Field(8, ge=1, le=100)
    agent: Line | None = None
    session_id: Line | None = None


class RecallReply(Budgeted):
    trace_id: int | None = None
    hits: list[NoteHit]
    events: list[EventHit]


async def _recall(call: Call, request: RecallRequest) -> RecallReply:
    brain = call.brain
    notices = await recall.prepare(call)
    veil = await privacy.veil(brain)
    found = await recall.find(brain, request.query, request.limit, veil=veil)
    limit, scope = min(request.limit, _EVENTS_BESIDE_NOTES), Scope(public_only=True)
    events = await searching.find(brain, found.query, found.vector, limit, scope)
    notices += found.notices + await searching.mark(
        brain, events, privacy.public_kills(brain, veil)
    )
    hits = [NoteHit.of(*pair, veil) for pair in zip(found.found, found.hits, strict=True)]
    reply = RecallReply(trace_id=2**40, hits=hits, events=events, notices=notices)
    fitted(brain, reply, "hits", "events")
    await recall.note_use(brain, found.hits[: len(reply.hits)], [])
    if reply.hits or reply.events:
        count_use(Feature.RECALL)
    shown = [Item(hit.path, hit.score) for hit in reply.hits]
    shown += [Item(traces.of_event(hit.id), hit.score) for hit in reply.events]
    reply.trace_id = await tracing.trace(
        brain, found.query, request.agent, request.session_id, shown
    )
    return reply


class ReadRequest(Request):
    path: Line
    offset: int = Field(0, ge=0)


class ReadReply(Budgeted):
    path: str
    origin: str
    belief: Standing | None
    killed: list[Killed]
    corrections: list[Behind]
    text: str = ""
    next_offset: int | None = None


async def _read(call: Call, request: ReadRequest) -> ReadReply:
    brain, path = call.brain, key_of(request.path)
    notices = await hearing.ensure_current(brain, call.progress)
    if await off_loop(brain.vault.note_at, path):
        await indexing.refresh(brain, path)
    veil, note = await privacy.veil(brain), await brain.index.read(notes.by_path, path)
    text = await off_loop(privacy.public_text, brain, veil, path) if note else None
    if note is None or text is None:
        raise BrainError(f"There is no note {request.path[:200]!r}. `recall` gives notes' paths.")
    claim = await brain.index.read(notes.claim_of, note.id)
    belief = (await ledger.by_claim(brain, filter(None, [claim]))).get(claim or "")
    reply = ReadReply(
        path=path,
        origin=_origin(note),
        belief=Standing.of(BeliefRow.of(belief) if belief else None, veil),
        killed=killed(await (await Screen.current(brain)).note(note), veil),
        corrections=Behind.of((await corrections.of_notes(brain, [path]))[path]),
        notices=notices,
        next_offset=len(text),
    )
    rest = (await off_loop(redacted, text))[request.offset :]
    room = brain.settings.agents.result_chars
    reply.text = rest[:room]
    while reply.text and (excess := len(reply.model_dump_json()) - room) > 0:
        reply.text = reply.text[: -max(1, excess // 6)]  # An escaped character takes up to six.
    reply.truncated = len(reply.text) < len(rest)
    reply.next_offset = request.offset + len(reply.text) if reply.truncated else None
    return reply


class CheckReply(Budgeted):
    matches: list[Killed]
    method: str
    complete: bool


async def check(call: Call, text: str) -> CheckReply:
    await indexing.ensure_current(call.brain, call.progress)
    veil = await privacy.veil(call.brain)
    found = await kill_check.check(call, text, privacy.public_kills(call.brain, veil))
    matches = [one for match in found.matches for one in killed([match], veil)]
    reply = CheckReply(
        matches=matches, method=found.method, complete=found.complete, notices=found.notices
    )
    return fitted(call.brain, reply, "matches")


async def _check(call: Call, request: kill_check.CheckRequest) -> CheckReply:
    return await check(call, request.text)


class WhyRequest(Request):
    claim: Line


class WhyReply(Budgeted):
    claim: Standing
    killed: list[Killed]
    half_life_days: float
    evidence: list[EvidenceRow]
    ties: list[claims.Tie]


async def _why(call: Call, request: WhyRequest) -> WhyReply:
    brain = call.brain
    notices = await hearing.ensure_current(brain, call.progress)
    veil = await privacy.veil(brain)
    belief = await ledger.named(brain, request.claim, by_a_part=True, hidden=veil.claims)
    standing = Standing.of(BeliefRow.of(belief), veil)
    assert standing
    rows = await claims.evidence_rows(brain, belief, brain.today())
    for row in rows:  # Such a row names the claim that this one lost to.
        row.source = row.source if row.paths else "the owner"
    reply = WhyReply(
        claim=standing,
        killed=killed(map(Disproof.of, _kills_of(call, belief)), veil),
        half_life_days=belief.half_life,
        evidence=rows,
        ties=[tie for tie in await claims.ties(brain, belief, None) if tie.id not in veil.claims],
        notices=notices,
    )
    return fitted(brain, reply, "evidence", "ties")


def _kills_of(call: Call, belief: Belief) -> list[Kill]:
    wordings = {claim.id for claim in belief.wordings}
    return [kill for kill in call.brain.journal.kills.in_force if kill.id in wordings]


RECALL = Operation(
    "recall", RecallRequest, RecallReply, AGENT_ONLY, _recall, feature=Feature.RECALL
)
READ_NOTE = Operation("read_note", ReadRequest, ReadReply, AGENT_ONLY, _read)
CHECK_KILLED = Operation(
    "check_killed",
    kill_check.CheckRequest,
    CheckReply,
    AGENT_ONLY,
    _check,
    feature=Feature.KILL_CHECK,
)
WHY = Operation("agent_why", WhyRequest, WhyReply, AGENT_ONLY, _why)
