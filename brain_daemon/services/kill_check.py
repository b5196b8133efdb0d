"""`check`: does this text bring back a killed belief? And the owner's word on whether it does."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, StoreError, UsageError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import examples, passages
from brain_daemon.core.relapse.decision import SURE, Scored
from brain_daemon.core.relapse.entries import describe
from brain_daemon.core.relapse.passages import Passage
from brain_daemon.services import kill_list, matching
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.kill_list import Disproof, KillReply
from brain_daemon.services.matching import Search
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request, Text
from brain_daemon.store.marks import Mark


class Match(Disproof):
    quote: str
    score: float
    sure: bool  # Otherwise it is only possible.

    @classmethod
    def at(cls, kill: Kill, mark: Mark) -> "Match":
        shown = dict(Disproof.of(kill))
        return cls(**shown, quote=mark.quote, score=mark.score, sure=mark.score >= SURE)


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
    """Raise if the claim surely brings back a killed belief."""
    for match in (await check(call, claim)).matches:
        if match.sure:
            raise BrainError(f'That brings back the killed belief "{match.claim}": {match.why}')


async def log_catches(brain: Brain, found: Iterable[Scored], actor: str) -> None:
    if caught := [one.kill.id for one in found]:
        await brain.journal.commit(NewEvent(Kind.KILL_CAUGHT, {"kills": caught}, actor=actor))


async def check(call: Call, text: str, among: list[Kill] | None = None) -> CheckReply:
    brain = call.brain
    kills = await kill_list.in_force(brain) if among is None else among
    search = Search(brain.models, text, kills, most_judged=matching.WHILE_SOMEONE_WAITS)
    found = await search.run_or_go_by_wording(call.progress)
    no_judge = search.failure or brain.models.why_no_judge
    notices = [wording_notice(no_judge)] if no_judge else []
    if not search.is_complete:
        notices.append(
            f"The check is incomplete: {len(search.waiting):,} passages near a killed belief were "
            "not read. Check the text in parts."
        )
    if problem := brain.problems.get(kill_list.SUBJECT):
        notices.append(f"The kill list is as it was last read. {problem}")
    try:
        await log_catches(brain, found, call.caller)
    except StoreError as error:  # A full disk must not cost the owner the warning.
        notices.append(f"The catch was not logged: {error}")
    return CheckReply(
        matches=[Match.at(one.kill, Mark.of(one)) for one in found],
        method="wording" if no_judge else "judge",
        kills_checked=len(kills),
        complete=search.is_complete and not search.failure,
        notices=notices,
    )


class TeachRequest(Request):
    text: Text
    kill: Line
    is_relapse: bool


class TeachReply(KillReply):
    example: str
    is_relapse: bool


async def _teach(call: Call, request: TeachRequest) -> TeachReply:
    brain = call.brain
    kill = kill_list.named(await kill_list.in_force(brain), request.kill, by_a_part=True)
    example = examples.as_example(await _meant(brain, request.text, kill))

    def taught(kill: Kill) -> Kill:
        def listed(known: tuple[str, ...], *, is_wanted: bool) -> tuple[str, ...]:
            every = dict.fromkeys([*known, example])
            return tuple(text for text in every if is_wanted or text != example)

        like = listed(kill.like, is_wanted=request.is_relapse)
        return replace(
            kill, like=like, unlike=listed(kill.unlike, is_wanted=not request.is_relapse)
        )

    reply = await kill_list.amend(brain, kill.id, taught)
    return TeachReply(**dict(reply), example=example, is_relapse=request.is_relapse)


async def _meant(brain: Brain, text: str, kill: Kill) -> Passage:
    """Return a short text whole. Of a long one, the passage that matches, or else the nearest."""
    if not (found := await off_loop(passages.of_text, text)):
        raise UsageError("text: it has no words")
    if len({passage.context for passage in found}) == 1:
        return found[-1]
    search = Search(brain.models, text, [kill], most_judged=matching.WHILE_SOMEONE_WAITS)
    if matched := await search.run():
        return matched[0].passage
    if why := brain.models.why_no_judge:
        raise UsageError(f"text: give only the sentence that you mean, as {why}")
    vectors = await brain.models.nominator.embed([describe(kill).text, *(p.text for p in found)])
    return found[int((vectors[1:] @ vectors[0]).argmax())]


CHECK = Operation("check", CheckRequest, CheckReply, OWNER_ONLY, _check, feature=Feature.KILL_CHECK)
TEACH = Operation("teach", TeachRequest, TeachReply, OWNER_ONLY, _teach, feature=Feature.KILL_CHECK)
