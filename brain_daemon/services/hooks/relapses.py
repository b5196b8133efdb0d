"""The kill check for someone who is waiting: the few best candidates, and no loading."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import anyio

from brain_daemon.core import conversation, hook_wording
from brain_daemon.core.errors import StoreError, UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.metering import charged_to
from brain_daemon.services import matching
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.matching import Budget, Findings
from brain_daemon.services.signals import Topic

_SHOWN = 3
# From here on, most rewordings of a claim are in and most other claims on its topic are out.
_CLOSE = 0.6
_NEAR = 0.5


class Pace(NamedTuple):
    budget: Budget
    seconds: float


@dataclass
class _Wish:
    is_warming_wanted: bool = False


def keep_warm(brain: Brain) -> None:
    brain.models.judge.keep_for(60 * brain.settings.agents.warm_minutes)
    if not brain.models.judge.is_warm:
        brain.state(_Wish).is_warming_wanted = True
        brain.signals.announce(Topic.HOOKS)


async def warm_up(brain: Brain) -> None:
    wish, models = brain.state(_Wish), brain.models
    if wish.is_warming_wanted and not models.why_no_judge:
        wish.is_warming_wanted = False
        with brain.reporting("warming the judge"), charged_to(Feature.HOOKS):
            await models.built_in.sentences(
                [kill.claim for kill in brain.journal.kills.in_force] or ["a"]
            )
            await models.judge.read([("It is warm.", "It is not cold.")])


class Relapses(NamedTuple):
    warnings: list[str]  # The sure ones first.
    reminders: list[str]  # For the assistant alone.


async def find(brain: Brain, whose: str, text: str, kills: Sequence[Kill], pace: Pace) -> Relapses:
    models, found = brain.models, Findings()
    text, is_an_order = await off_loop(conversation.with_orders_as_proposals, text)
    if models.why_no_judge:
        found = await off_loop(matching.by_wording, text, kills)
    elif kills:
        budget = pace.budget if models.judge.is_warm else pace.budget._replace(judged=0)
        with anyio.move_on_after(pace.seconds), suppress(UnavailableError):
            await matching.by_judge(text, kills, models.built_in, models.judge.read, budget, found)
    if found.marks:
        with suppress(StoreError):
            caught = {"kills": list(found.marks)}
            await brain.journal.commit(NewEvent(Kind.KILL_CAUGHT, caught, actor="hook"))
    by_id, cosines = {kill.id: kill for kill in kills}, found.nominated
    close = [name for name in cosines if cosines[name] >= _CLOSE and name not in found.judged]
    warned = list(dict.fromkeys([*found.marks, *close]))[:_SHOWN]
    # An order states no belief, so the judge often passes one that acts on a dead idea.
    near = [n for n in cosines if is_an_order and cosines[n] >= _NEAR and n not in warned][:1]
    return Relapses(
        [
            hook_wording.relapse(whose, by_id[name], is_judged=name in found.marks)
            for name in warned
        ],
        [
            f"On this subject the user has disproven: {hook_wording.disproof(by_id[n])}"
            for n in near
        ],
    )
