"""What the owner should see beside a review item: the edit that it would make, and the evidence."""

from brain_daemon.core.data import Data
from brain_daemon.core.proposals import Matter
from brain_daemon.services import claims, ledger, proposing, review
from brain_daemon.services.claims import EvidenceRow
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.nightly import corrections
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request

_BELIEFS_SHOWN = 4


class GroundsRequest(Request):
    id: Line


class Change(Data):
    path: str
    old: str | None
    new: str


class Backing(Data):
    claim: BeliefRow
    evidence: list[EvidenceRow]


class Grounds(Data):
    changes: list[Change]
    beliefs: list[Backing]
    can_be_reworded: bool


async def _grounds(call: Call, request: GroundsRequest) -> Grounds:
    brain, queue = call.brain, await proposing.queue(call.brain)
    item = await review.named(brain, [*queue.waiting, *queue.snoozed], request.id)
    edits = []
    if item.kind == Matter.CORRECTION:
        edits = corrections.line_edits(item, await corrections.still_there(brain, item))
    known = await ledger.by_claim(brain, item.claims[:_BELIEFS_SHOWN])
    beliefs = {known[claim].id: known[claim] for claim in item.claims[:_BELIEFS_SHOWN]}
    return Grounds(
        changes=[Change(path=edit.path, old=edit.old, new=edit.new) for edit in edits],
        beliefs=[
            Backing(
                claim=BeliefRow.of(b), evidence=await claims.evidence_rows(brain, b, brain.today())
            )
            for b in beliefs.values()
        ],
        can_be_reworded=item.kind in review.REWORDABLE,
    )


GROUNDS = Operation("review_grounds", GroundsRequest, Grounds, OWNER_ONLY, _grounds)
