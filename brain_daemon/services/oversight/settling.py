"""Take a trade that the rules leave open through the later checks, to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import anyio

from brain_daemon.core.events import Event, Kind, NewEvent
from brain_daemon.core.verdicts import Lesson, Ruling
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import deliberating, veto_file
from brain_daemon.services.oversight.deciding import CROWDED, Bench
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.services.signals import Topic
from brain_daemon.store import trade_log

_LONGEST_SECONDS = 300
# The rest of the time is for writing the verdict down before the deadline.
_SHARE_FOR_THINKING = 0.85
# Past this many, the later checks could not be through in time anyway.
_MOST_AT_ONCE = 16


@dataclass
class _Thinking:
    count: int = 0


@dataclass
class _Recovery:
    is_done: bool = False


async def settle(
    brain: Brain, desk: Desk, case: Case, ruling: Ruling, lessons: Sequence[Lesson], seconds: float
) -> Event:
    """If the trade got a verdict by the other route meanwhile, that is the one returned."""
    assert case.deadline
    left = min(seconds, (case.deadline - brain.clock()).total_seconds() * _SHARE_FOR_THINKING)
    ruling = await deliberating.deliberate(brain, case, ruling, lessons, left)
    # The laptop may have slept, and the owner may have shut a gate or written a rule.
    bench = await Bench.sit(brain, desk)
    by_rules, still_open = bench.rule_on(case)
    [(event, _)] = await brain.journal.commit(
        bench.verdict(case, ruling if still_open else by_rules)
    )
    return event


async def finish(brain: Brain, desk: Desk, case: Case) -> None:
    """For a trade from the log, which has waited here so that the lines after it need not."""
    async with case.turn:
        if case.is_held or case.trade_id not in desk.pending:
            return
        with brain.reporting(f"bot {desk.name} verdicts"):
            bench, thinking = await Bench.sit(brain, desk), desk.part(_Thinking)
            ruling, lessons = bench.rule_on(case)
            if lessons and thinking.count < _MOST_AT_ONCE:
                thinking.count += 1
                try:
                    with anyio.CancelScope() as case.thinking:
                        await settle(brain, desk, case, ruling, lessons, _LONGEST_SECONDS)
                finally:
                    thinking.count -= 1
            else:
                await brain.journal.commit(bench.verdict(case, ruling.ended(CROWDED)))
            desk.pending.pop(case.trade_id, None)
            veto_file.owe(desk)
            brain.signals.announce(Topic.TRADES)
            await veto_file.send(brain, desk)


async def release(brain: Brain, desk: Desk) -> None:
    """The log has been read to its end, or as far as it can be."""
    if not (held := [case for case in desk.pending.values() if case.is_held]):
        return
    bench = await Bench.sit(brain, desk)

    def by_the_rules() -> dict[str, NewEvent]:
        ruled = ((case, *bench.rule_on(case)) for case in held)
        return {c.trade_id: bench.verdict(c, ruling) for c, ruling, lessons in ruled if not lessons}

    decided = await off_loop(by_the_rules)
    veto_file.owe(desk)
    await brain.journal.commit(*decided.values())
    for case in held:
        case.is_held = False
        if case.trade_id in decided:
            desk.pending.pop(case.trade_id, None)
    brain.signals.announce(Topic.TRADES)


async def finish_all(brain: Brain, desk: Desk) -> None:
    async with anyio.create_task_group() as group:
        for case in list(desk.pending.values()):
            group.start_soon(finish, brain, desk, case)


async def recover(brain: Brain, desk: Desk) -> None:
    """Those that were waiting when the brain last stopped."""
    if (recovery := desk.part(_Recovery)).is_done:
        return
    log = brain.journal.log
    for left in await log.read(trade_log.unanswered, desk.name, Kind.PENDING, Kind.VERDICT):
        case = Case(
            left["trade_id"], left["trade"], "log", datetime.fromisoformat(left["deadline"])
        )
        case.is_held = True
        desk.pending.setdefault(case.trade_id, case)
    recovery.is_done = True
