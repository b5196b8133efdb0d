"""`claims` and `why`: what is believed, on what grounds, now or on a past day."""

from datetime import date
from typing import Literal

from pydantic import Field

from brain_daemon.core import evidence
from brain_daemon.core.beliefs import Belief, Relation, by_wording
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.evidence import AGAINST, Role, Source
from brain_daemon.services import hearing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.operation import OWNER_ONLY, Call, Day, Line, Operation, Request
from brain_daemon.store import ledger as stored
from brain_daemon.store import witnesses
from brain_daemon.store.ledger import When

State = Literal[
    "valid", "in-use", "decayed", "finding", "active", "session", "deprecated", "killed"
]


class ClaimsRequest(Request):
    all: bool = False
    domain: Line | None = None
    state: State | None = None
    as_of: Day | None = None
    limit: int | None = Field(None, ge=1)


class ClaimsReply(Data):
    claims: list[BeliefRow]
    total: int
    as_of: str
    notices: list[str]


def _is_in(state: State, belief: Belief) -> bool:
    return {
        "valid": belief.is_valid,
        "in-use": belief.in_use,
        "decayed": belief.is_decayed,
        "finding": belief.is_valid and belief.is_finding,
        "session": belief.is_narration,
    }.get(state, belief.status == state)


async def _when(brain: Brain, day: date | None, notices: list[str]) -> When | None:
    if day is None:
        return None
    if day.isoformat() > brain.today():
        raise UsageError(f"as_of: {day} has not come yet. Give today or an earlier day")
    began, end = await brain.journal.read(stored.began), brain.end_of(day)
    by_dates = began is not None and end < began
    if by_dates:
        notices.append("The ledger began later, so this goes by the dates of today's evidence.")
    return When(day.isoformat(), end, by_dates)


async def _claims(call: Call, request: ClaimsRequest) -> ClaimsReply:
    brain = call.brain
    notices = await hearing.ensure_current(brain, call.progress)
    when = await _when(brain, request.as_of, notices)
    state = request.state or (None if request.all else "valid")
    chosen = [
        belief
        for belief in await ledger.weighed(brain, when=when)
        if (state is None or _is_in(state, belief))
        and (request.domain is None or belief.domain == request.domain.casefold())
    ]
    chosen.sort(key=lambda belief: (not belief.is_valid, -belief.posterior.trust))
    rows = await off_loop(lambda: list(map(BeliefRow.of, chosen[: request.limit])))
    day = when.day if when else brain.today()
    return ClaimsReply(claims=rows, total=len(chosen), as_of=day, notices=notices)


class WhyRequest(Request):
    claim: Line
    as_of: Day | None = None


class EvidenceRow(Data):
    polarity: Literal["for", "against"]
    source: str
    source_type: str
    paths: list[str]  # More than one when notes repeat the same page or text.
    date: str
    weight: float
    inherited: bool


class Tie(Data):
    relation: str
    id: str
    text: str
    status: str


class Happening(Data):
    ts: str
    what: str


class WhyReply(Data):
    claim: BeliefRow
    half_life_days: float
    evidence: list[EvidenceRow]
    ties: list[Tie]
    history: list[Happening]
    as_of: str
    notices: list[str]


async def _why(call: Call, request: WhyRequest) -> WhyReply:
    brain = call.brain
    notices = await hearing.ensure_current(brain, call.progress)
    when = await _when(brain, request.as_of, notices)
    belief = await ledger.named(brain, request.claim, by_a_part=True)
    if when:
        then = by_wording(await ledger.weighed(brain, [belief.id], when))
        known = [then[claim.id] for claim in (belief.claim, *belief.wordings) if claim.id in then]
        if not known:
            raise BrainError(
                f'"{belief.text}" was not in the ledger on {when.day}. Try a later day.'
            )
        belief = known[0]
    day, ids = when.day if when else brain.today(), [claim.id for claim in belief.wordings]
    history = await brain.journal.read(stored.history, ids, *([when.ts] if when else []))
    return WhyReply(
        claim=BeliefRow.of(belief),
        half_life_days=belief.half_life,
        evidence=await evidence_rows(brain, belief, day),
        ties=await ties(brain, belief, when),
        history=[Happening(**happening._asdict()) for happening in history],
        as_of=day,
        notices=notices,
    )


async def evidence_rows(brain: Brain, belief: Belief, day: str) -> list[EvidenceRow]:
    """The newest first."""
    pieces = [piece for source in belief.sources for piece in source.pieces]
    notes = await brain.journal.read(witnesses.identities, {piece.note for piece in pieces})
    winners = await ledger.by_claim(
        brain, (p.note.partition(":")[2] for p in pieces if p.role == Role.CONTRADICTION)
    )

    def row(source: Source) -> EvidenceRow:
        known = [notes[piece.note] for piece in source.pieces if piece.note in notes]
        paths = list(dict.fromkeys(note.path for note in known))
        winner = winners.get(source.pieces[0].note.partition(":")[2])
        owner = f'the owner chose "{winner.text}"' if winner else "the owner verified it"
        return EvidenceRow(
            polarity="against" if source.polarity == AGAINST else "for",
            source=next(filter(None, [*(note.cited_url for note in known), *paths, owner])),
            source_type=source.pieces[0].source_type,
            paths=paths,
            date=source.date,
            weight=evidence.weight(source.date, date.fromisoformat(day), belief.half_life),
            inherited=not any(piece in belief.pieces for piece in source.pieces),
        )

    return sorted(map(row, belief.sources), key=lambda shown: shown.date, reverse=True)


async def ties(brain: Brain, belief: Belief, when: When | None) -> list[Tie]:
    own = {claim.id for claim in belief.wordings}
    edges = await brain.journal.read(stored.edges_of, own, *([when.ts] if when else []))
    others = {
        (edge.other if edge.claim in own else edge.claim): edge.relation
        for edge, holds in edges.items()
        if holds and edge.relation != Relation.SAME
        if edge.claim in own or edge.relation == Relation.CONTRADICTS
    } | ({belief.successor: "superseded by"} if belief.successor else {})
    found = by_wording(await ledger.weighed(brain, others, when))
    return [
        Tie(
            relation=relation,
            id=found[other].id,
            text=found[other].text,
            status=found[other].status,
        )
        for other, relation in others.items()
        if other in found and other not in own
    ]


CLAIMS = Operation("claims", ClaimsRequest, ClaimsReply, OWNER_ONLY, _claims)
WHY = Operation("why", WhyRequest, WhyReply, OWNER_ONLY, _why)
