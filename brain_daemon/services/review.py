"""List what waits for the owner, and carry out what they decide."""

from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import date, timedelta
from typing import Literal

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.privacy import NO_VEIL
from brain_daemon.core.proposals import HEADINGS, Decision, Matter, Proposal
from brain_daemon.services import (
    auditing,
    comparing,
    confirming,
    contradictions,
    decay,
    forecasts,
    hearing,
    hypotheses,
    kill_list,
    privacy,
    promotion,
    proposing,
    restatements,
    taking_in,
    upkeep,
)
from brain_daemon.services.brain import Brain
from brain_daemon.services.learning import skills
from brain_daemon.services.nightly import corrections, questions, routing
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import suggesting
from brain_daemon.services.proposing import Choice
from brain_daemon.services.records import approving
from brain_daemon.store import proposals

Handler = Callable[[Choice], Awaitable[list[NewEvent]]]
_MIN_ID_PREFIX = 4


async def _put_back(choice: Choice) -> list[NewEvent]:
    await kill_list.restore(choice.brain, choice.proposal.subject["id"])
    choice.said = "It is back in the kill list."
    return []


async def _noted(choice: Choice) -> list[NewEvent]:
    choice.said = "Noted."
    return []


# Each returns the events that are committed together with the decision.
_ON_APPROVAL: dict[Matter, Handler] = {
    Matter.HYPOTHESIS_KILL: hypotheses.kill_as_proposed,
    Matter.KILL_VANISHED: _put_back,
    Matter.RULE_VANISHED: _put_back,
    Matter.RESTATES_KILL: restatements.agree,
    Matter.CONTRADICTION: contradictions.accept,
    Matter.CORRECTION: corrections.approve,
    Matter.UNROUTED: routing.approve,
    Matter.QUESTION: questions.approve,
    Matter.EXAM_FLAG: _noted,
    Matter.DOUBLE_DOWN: hypotheses.confirm_as_proposed,
    Matter.RULE: suggesting.adopt,
    Matter.FINDING: confirming.confirm,
    Matter.CONCERN: auditing.uphold,
    Matter.HYPOTHESIS_DUE: hypotheses.extend,
    Matter.FORECAST_DUE: forecasts.came_true,
    Matter.HOLD: promotion.overrule,
    Matter.DECAYED: decay.still_holds,
    Matter.ADOPT: taking_in.take_in,
    Matter.AGENT_KILL: approving.kill,
    Matter.AGENT_FORECAST: approving.have_it_graded,
    Matter.AGENT_MEMORY: approving.keep_as_a_note,
    Matter.LESSON: approving.keep_as_a_note,
    Matter.AGENT_EVENT: approving.confirm,
    Matter.AGENT_EDGE: approving.confirm_link,
    Matter.SKILL: skills.install,
    Matter.TENSION: _noted,
}
_ON_REJECTION: dict[Matter, Handler] = {
    Matter.RESTATES_KILL: restatements.part,
    Matter.CONTRADICTION: contradictions.dismiss,
    Matter.FINDING: confirming.refuse,
    Matter.FORECAST_DUE: forecasts.came_false,
    Matter.AGENT_KILL: approving.reject,
    Matter.AGENT_FORECAST: approving.reject,
    Matter.AGENT_MEMORY: approving.reject,
    Matter.LESSON: approving.reject,
    Matter.AGENT_EVENT: approving.reject,
    Matter.AGENT_EDGE: approving.reject_link,
}
REWORDABLE = (
    Matter.ADOPT,
    Matter.AGENT_KILL,
    Matter.AGENT_MEMORY,
    Matter.LESSON,
    Matter.QUESTION,
    Matter.UNROUTED,
)


class ReviewRequest(Request):
    kind: Matter | None = None
    snoozed: bool = False
    public_only: bool = False


class ReviewItem(Data):
    id: str
    kind: str
    summary: str
    details: list[str]
    claims: list[str]


class Group(Data):
    kind: str
    title: str
    count: int
    approve: str  # What approving one does.
    reject: str


class ReviewReply(Data):
    items: list[ReviewItem]
    groups: list[Group]
    snoozed: int
    private: int  # How many were left out as that.
    notices: list[str]


async def _current(call: Call) -> tuple[proposing.Queue, list[str]]:
    notices = await hearing.ensure_current(call.brain, call.progress)
    if not notices:
        await upkeep.step(call.brain, call.progress)
    return await proposing.queue(call.brain), notices


async def _review(call: Call, request: ReviewRequest) -> ReviewReply:
    queue, notices = await _current(call)
    if waiting := await comparing.backlog(call.brain):
        notices.append(
            f"{waiting:,} claims are yet to be compared. `brainctl sync` waits for that."
        )
    listed = queue.snoozed if request.snoozed else queue.waiting
    wanted = [item for item in listed if request.kind in (None, item.kind)]
    veil = await privacy.veil(call.brain) if request.public_only else NO_VEIL
    # A lesson is kept from other agents and the mirror, and came from the assistant that asks here.
    items = [i for i in wanted if not veil.hides_proposal(i, lessons_too=False)]
    return ReviewReply(
        items=[ReviewItem.model_validate(item, from_attributes=True) for item in items],
        groups=[
            Group(kind=kind, title=h.title, count=count, approve=h.approving, reject=h.rejecting)
            for kind, count in Counter(item.kind for item in items).items()
            for h in [HEADINGS[kind]]
        ],
        private=len(wanted) - len(items),
        snoozed=len(queue.snoozed),
        notices=notices,
    )


class DecideRequest(Request):
    id: Line
    decision: Literal["approve", "reject", "snooze"]
    keep: Literal["newer", "older"] | None = None
    wording: Line | None = None
    days: int = Field(7, ge=1, le=3650)


class DecideReply(Data):
    id: str
    kind: str
    summary: str
    decision: Decision
    result: str


async def _decide(call: Call, request: DecideRequest) -> DecideReply:
    brain = call.brain
    async with brain.locks["deciding"]:
        queue, _ = await _current(call)
        item = await named(brain, [*queue.waiting, *queue.snoozed], request.id)
        if request.keep and item.kind != Matter.CONTRADICTION:
            raise UsageError("keep: only a contradiction has two sides; leave it out")
        if request.wording and item.kind not in REWORDABLE:
            raise UsageError(
                "wording: only an entry to adopt, a memory, a lesson, a kill or a question can be "
                "reworded, and only a jot given a note"
            )
        choice, until = Choice(call, item, request.keep, request.wording), None
        decision, handler = {
            "approve": (Decision.APPROVED, _ON_APPROVAL[item.kind]),
            "reject": (Decision.REJECTED, _ON_REJECTION.get(item.kind)),
            "snooze": (Decision.SNOOZED, None),
        }[request.decision]
        if decision == Decision.SNOOZED:
            until = (date.fromisoformat(brain.today()) + timedelta(request.days)).isoformat()
            choice.said = f"It comes back on {until}."
        decided = {"id": item.id, "kind": item.kind, "decision": decision, "until": until}
        events = await handler(choice) if handler else []
        await brain.journal.commit(*events, NewEvent(Kind.DECIDED, decided, Channel.OWNER))
    result = choice.said or "It will not come back."
    return DecideReply(
        id=item.id, kind=item.kind, summary=item.summary, decision=decision, result=result
    )


async def named(brain: Brain, items: list[Proposal], wanted: str) -> Proposal:
    found = [item for item in items if len(wanted) >= _MIN_ID_PREFIX and item.id.startswith(wanted)]
    if len(found) == 1:
        return found[0]
    if last := (await brain.journal.read(proposals.decisions)).get(wanted):
        raise BrainError(f"{wanted} was {last.decision} already.")
    raise BrainError(f"No one item waits under the id {wanted}. `brainctl review` lists them.")


REVIEW = Operation("review", ReviewRequest, ReviewReply, OWNER_ONLY, _review)
DECIDE = Operation("decide", DecideRequest, DecideReply, OWNER_ONLY, _decide, needs_upkeep=True)
