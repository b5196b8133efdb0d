"""`check`: does this text bring back a killed belief?"""

from typing import Literal

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, StoreError, UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.services import kill_list, matching
from brain_daemon.services.brain import off_loop
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request, Text
from brain_daemon.store.marks import Mark


class Match(Disproof):
    quote: str
    score: float

    @classmethod
    def at(cls, kill: Kill, mark: Mark) -> "Match":
        return cls(**dict(Disproof.of(kill)), quote=mark.quote, score=mark.score)


class CheckRequest(Request):
    text: Text


class CheckReply(Data):
    matches: list[Match]
    method: Literal["judge", "wording"]
    kills_checked: int
    complete: bool
    notices: list[str]


def wording_notice(reason: str) -> str:
    return f"Killed beliefs were matched on wording alone, so a rewording may be missed: {reason}."


async def _check(call: Call, request: CheckRequest) -> CheckReply:
    return await check(call, request.text)


async def refuse_if_killed(call: Call, claim: str) -> None:
    """A name matches any mention of it, which is no ground for a refusal."""
    for match in (await check(call, claim)).matches:
        if not call.brain.journal.kills.all[match.id].is_name:
            raise BrainError(f'That brings back the killed belief "{match.claim}": {match.why}')


async def check(call: Call, text: str, among: list[Kill] | None = None) -> CheckReply:
    brain, models = call.brain, call.brain.models
    kills = {
        kill.id: kill for kill in (await kill_list.in_force(brain) if among is None else among)
    }
    listed = list(kills.values())
    findings, no_judge = None, models.why_no_judge
    try:
        if no_judge is None:
            findings = await matching.by_judge(
                text,
                listed,
                models.built_in,
                models.judge.read,
                matching.WHILE_SOMEONE_WAITS,
            )
    except UnavailableError as error:
        no_judge = str(error)
    findings = findings or await off_loop(matching.by_wording, text, listed)

    notices = [wording_notice(no_judge)] if no_judge else []
    if not findings.complete:
        notices.append("Only the likeliest sentences were judged. Check the text in parts.")
    if problem := brain.problems.get(kill_list.SUBJECT):
        notices.append(f"The kill list is as it was last read. {problem}")
    try:
        if findings.marks:
            caught = {"kills": list(findings.marks)}
            await brain.journal.commit(NewEvent(Kind.KILL_CAUGHT, caught, actor=call.caller))
    except StoreError as error:  # A full disk must not cost the owner the warning.
        notices.append(f"The catch was not logged: {error}")
    best_first = sorted(findings.marks.values(), key=lambda mark: -mark.score)
    return CheckReply(
        matches=[Match.at(kills[mark.kill_id], mark) for mark in best_first],
        method="wording" if no_judge else "judge",
        kills_checked=len(kills),
        complete=findings.complete,
        notices=notices,
    )


CHECK = Operation("check", CheckRequest, CheckReply, OWNER_ONLY, _check, feature=Feature.KILL_CHECK)
