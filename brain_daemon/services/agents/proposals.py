"""`remember`, `propose_kill` and `predict`. Each is only an event, until the owner approves it."""

from typing import Any, Literal

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import UsageError
from brain_daemon.core.events import Channel
from brain_daemon.core.governance import PROPOSAL_SOURCE
from brain_daemon.core.wording import plain
from brain_daemon.core.words import claim_id, normalise_claim, one_line
from brain_daemon.core.write_policy import MAX_SUMMARY_CHARS
from brain_daemon.services import ledger
from brain_daemon.services.agents import notes
from brain_daemon.services.agents.notes import Killed
from brain_daemon.services.operation import (
    AGENT_ONLY,
    Call,
    Day,
    Line,
    Operation,
    Probability,
    Request,
    Text,
)
from brain_daemon.services.records import recording
from brain_daemon.store import records

_FATES = {
    "pending": "It waits for the owner's review, and is not trusted until then.",
    "rejected": "The owner has rejected this before.",
}


class Proposed(Data):
    event_id: int
    status: str
    message: str
    killed: list[Killed] = []


async def _propose(
    call: Call, kind: str, text: str, about: dict[str, Any], key: str = ""
) -> Proposed:
    """The same again is the same proposal, so one that was rejected does not come back."""
    request = recording.RecordRequest(
        source=PROPOSAL_SOURCE,
        type=kind,
        payload={"summary": text, **about},
        dedupe_key=f"{kind}:{claim_id(text)}{key}",
    )
    event, _ = await recording.store(call.brain, request, Channel.AGENT)
    status = (await call.brain.journal.read(records.by_ids, [event.id]))[
        event.id
    ].governance.review_status
    status = status if status in _FATES else "approved"
    return Proposed(
        event_id=event.id, status=status, message=_FATES.get(status, "The owner has this already.")
    )


class RememberRequest(Request):
    text: Text
    memory_type: Literal["lesson", "decision", "constraint", "observation", "failure"] = "lesson"
    evidence: Line | None = None


async def _remember(call: Call, request: RememberRequest) -> Proposed:
    if not normalise_claim(plain(request.text)):
        raise UsageError("text: it has no words")
    if len(request.text) > MAX_SUMMARY_CHARS:
        raise UsageError(
            f"text: word it as one statement of at most {MAX_SUMMARY_CHARS} characters"
        )
    about = request.model_dump(exclude={"text"}, exclude_none=True)
    reply = await _propose(call, "memory", one_line(request.text), about)
    reply.killed = (await notes.check(call, request.text)).matches
    return reply


class KillRequest(Request):
    claim: Line
    why: Line
    cost: float | None = Field(None, ge=0, lt=1e12, allow_inf_nan=False)


async def _propose_kill(call: Call, request: KillRequest) -> Proposed:
    about = {"why": one_line(request.why)[:1000], "cost": request.cost}
    reply = await _propose(call, "kill", ledger.claim_text(request.claim), about)
    reply.killed = (await notes.check(call, request.claim)).matches
    return reply


class PredictRequest(Request):
    claim: Line
    p: Probability
    by: Day


async def _predict(call: Call, request: PredictRequest) -> Proposed:
    due = request.by.isoformat()
    if due < call.brain.today():
        raise UsageError(f"by: {due} has passed. Give a day that is still to come")
    claim = ledger.claim_text(request.claim)
    return await _propose(call, "forecast", claim, {"p": request.p, "by": due}, f":{due}")


REMEMBER = Operation("remember", RememberRequest, Proposed, AGENT_ONLY, _remember)
PROPOSE_KILL = Operation("propose_kill", KillRequest, Proposed, AGENT_ONLY, _propose_kill)
PREDICT = Operation("agent_predict", PredictRequest, Proposed, AGENT_ONLY, _predict)
