"""The owner's rulings on a belief: verify, deprecate, supersede, and undo a merge."""

from brain_daemon.core.beliefs import UNSTATED, Belief, Relation, Status
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.evidence import Role
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import claim_id, one_line
from brain_daemon.services import hearing, kill_check, ledger
from brain_daemon.services.brain import Brain
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Topic
from brain_daemon.store import ledger as stored


class ClaimRequest(Request):
    claim: Line


class DeprecateRequest(ClaimRequest):
    why: Line | None = None


class SupersedeRequest(DeprecateRequest):
    by: Line


class RulingReply(Data):
    claim: BeliefRow
    changed: bool


def verification(brain: Brain, belief: Belief) -> list[NewEvent]:
    """The owner is one source, so verifying again only makes that one fresh."""
    refuse_if_killed(belief)
    checked = [piece for piece in belief.pieces if piece.role == Role.VERIFICATION]
    events = []
    if belief.status == Status.DEPRECATED and belief.reason != UNSTATED:
        events.append(_ruling(belief, "the owner verified it", is_retired=False))
    if all(piece.date != brain.today() for piece in checked):
        events.append(ledger.owners_word(belief.text, brain.today(), domain=belief.domain))
    return events


def retirement(belief: Belief, why: str, successor: str | None = None) -> list[NewEvent]:
    refuse_if_killed(belief)
    is_so = belief.reason == why and belief.successor == successor
    return [] if is_so else [_ruling(belief, why, is_retired=True, successor=successor)]


def refuse_if_killed(belief: Belief) -> None:
    if belief.status == Status.KILLED:
        raise BrainError(
            f'"{belief.text}" is killed ({belief.reason}). `brainctl revive` lifts a kill; if it '
            f"was only mistaken for a killed belief, run `brainctl unmerge {belief.id[:8]}`."
        )


def _ruling(
    belief: Belief, why: str, *, is_retired: bool, successor: str | None = None
) -> NewEvent:
    ruling = {"claim": belief.id, "is_retired": is_retired, "why": why, "successor": successor}
    return NewEvent(Kind.CLAIM_RULED, ruling, Channel.OWNER)


async def _subject(call: Call, wanted: str) -> Belief:
    await hearing.ensure_current(call.brain, call.progress)
    return await ledger.named(call.brain, wanted)


async def apply(brain: Brain, claim: str, events: list[NewEvent]) -> RulingReply:
    await brain.journal.commit(*events)
    brain.signals.announce(Topic.CLAIMS)
    now = (await ledger.by_claim(brain, [claim]))[claim]
    return RulingReply(claim=BeliefRow.of(now), changed=bool(events))


async def _verify(call: Call, request: ClaimRequest) -> RulingReply:
    belief = await _subject(call, request.claim)
    return await apply(call.brain, belief.id, verification(call.brain, belief))


async def _deprecate(call: Call, request: DeprecateRequest) -> RulingReply:
    belief = await _subject(call, request.claim)
    why = one_line(redacted(request.why or "the owner retired it"))
    return await apply(call.brain, belief.id, retirement(belief, why))


async def _supersede(call: Call, request: SupersedeRequest) -> RulingReply:
    """A successor that no note states enters the ledger on the owner's word."""
    brain, old = call.brain, await _subject(call, request.claim)
    new = await ledger.find(brain, request.by)
    if new is None:
        text = ledger.claim_text(request.by, "by")
        if len(text.split()) < 2:
            raise UsageError(f"by: no claim has the id {text}, and it is no sentence")
        await kill_check.refuse_if_killed(call, text)
        events = [ledger.owners_word(text, brain.today(), domain=old.domain)]
    elif new.id == old.id:
        raise UsageError("by: that is the same belief. `brainctl unmerge` parts two wordings.")
    else:
        refuse_if_killed(new)
        text, events = new.text, []
        if new.reason == UNSTATED:
            events = verification(brain, new)
        elif new.status == Status.DEPRECATED:
            events = [_ruling(new, f'it supersedes "{old.text}"', is_retired=False)]
    reason = f" ({one_line(redacted(request.why))})" if request.why else ""
    events += retirement(old, f'superseded by "{text}"{reason}', claim_id(text))
    return await apply(brain, old.id, events)


async def _unmerge(call: Call, request: ClaimRequest) -> RulingReply:
    """It parts this very wording from the rest, and they are never compared again."""
    belief = await _subject(call, request.claim)
    wanted = claim_id(ledger.claim_text(request.claim))
    named = (c.id for c in belief.wordings if c.id == wanted or c.id.startswith(request.claim))
    claim = next(named, belief.id)
    edges = await call.brain.journal.read(stored.edges_of, [claim])
    ended = [
        ledger.edge_ended(edge)
        for edge, holds in edges.items()
        if holds and (edge.relation == Relation.SAME or edge[:2] == (Relation.RESTATES_KILL, claim))
    ]
    return await apply(call.brain, claim, ended)


VERIFY = Operation("verify", ClaimRequest, RulingReply, OWNER_ONLY, _verify, needs_upkeep=True)
DEPRECATE = Operation(
    "deprecate", DeprecateRequest, RulingReply, OWNER_ONLY, _deprecate, needs_upkeep=True
)
SUPERSEDE = Operation(
    "supersede", SupersedeRequest, RulingReply, OWNER_ONLY, _supersede, needs_upkeep=True
)
UNMERGE = Operation("unmerge", ClaimRequest, RulingReply, OWNER_ONLY, _unmerge, needs_upkeep=True)
