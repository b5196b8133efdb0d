"""The hooks around a tool's use: question an action that brings back a killed belief."""

from typing import Literal

import anyio

from brain_daemon.core.features import Feature
from brain_daemon.core.hook_wording import Subject, block
from brain_daemon.core.relapse import commands
from brain_daemon.services import privacy
from brain_daemon.services.brain import off_loop
from brain_daemon.services.hooks import relapses
from brain_daemon.services.hooks.context import HookReply, SaidRequest, SessionRequest, to_the_owner
from brain_daemon.services.operation import AGENT_ONLY, Call, Line, Operation

# Longer than at a prompt, and time enough to load the judge: the next hook would be too late.
_SECONDS = 4


class ActionRequest(SaidRequest):
    kind: Literal["edit", "command", "plan"]
    call: Line  # Tells this use of the tool from others.


class ActionReply(HookReply):
    decision: Literal["ask", "deny"] | None = None
    reason: str = ""


async def _before(call: Call, request: ActionRequest) -> ActionReply:
    brain, text, deadline = call.brain, request.text, anyio.current_time() + _SECONDS
    relapses.keep_warm(brain)
    kills = privacy.public_kills(brain, await privacy.veil(brain))
    if request.kind == "command":
        text = await off_loop(commands.as_text, text)
    check = await relapses.start(
        brain, request.session, Subject(request.kind), text, kills, deadline
    )
    news, mode = (
        relapses.take_news(brain, request.session, kills, check),
        brain.settings.agents.on_relapse,
    )
    told = [*news.late, *filter(None, [news.unfinished])]
    if mode == "warn" or not news.warnings:
        told = [*news.warnings, *told]
        return ActionReply(context=block(told), warning=to_the_owner(told))
    # A match that is only possible is the owner's to settle, whatever the setting.
    is_sure = any(one.is_sure and one in check.search.matches for one in news.matches)
    decision: Literal["ask", "deny"] = "deny" if mode == "deny" and is_sure else "ask"
    if decision == "ask":
        relapses.session(brain, request.session).asked[request.call] = news.matches
    return ActionReply(
        context=block(told),
        warning=to_the_owner([*news.warnings, *told] if decision == "deny" else told),
        decision=decision,
        reason=to_the_owner(news.warnings),
    )


class DoneRequest(SessionRequest):
    call: Line


async def _after(call: Call, request: DoneRequest) -> HookReply:
    """A tool that ran although it was questioned was let through by the owner."""
    brain, known = call.brain, relapses.session(call.brain, request.session)
    known.overruled += known.asked.pop(request.call, [])
    if not known.checks and not known.notices:
        return HookReply()
    kills = privacy.public_kills(brain, await privacy.veil(brain))
    late = relapses.take_news(brain, request.session, kills).late
    return HookReply(context=block(late), warning=to_the_owner(late))


BEFORE = Operation(
    "hook_before_tool", ActionRequest, ActionReply, AGENT_ONLY, _before, feature=Feature.HOOKS
)
AFTER = Operation("hook_after_tool", DoneRequest, HookReply, AGENT_ONLY, _after)
