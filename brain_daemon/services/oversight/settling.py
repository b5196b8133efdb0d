"""Take a trade that the rules leave open through the later checks, to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import anyio

from brain_daemon.core.events import Event, Kind
from brain_daemon.core.verdicts import Lesson, Ruling
from brain_daemon.services.brain import Brain
from brain_daemon.services.oversight import deliberating, veto_file
from brain_daemon.services.oversight.deciding import Bench
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.services.signals import Topic
from brain_daemon.store import trade_log

_LONGEST_SECONDS = 300
# The rest of the time is for writing the verdict down before the deadline.
_SHARE_FOR_THINKING = 0.85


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
    known = await brain.journal.log.read(
        trade_log.latest, [Kind.OUTCOME], desk.name, [case.trade_id]
    )
    if known[Kind.OUTCOME]:
        case = replace(case, deadline=None)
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
        if case.trade_id not in desk.pending:
            return
        with brain.reporting(f"bot {desk.name} verdicts"):
            bench = await Bench.sit(brain, desk)
            ruling, lessons = bench.rule_on(case)
            if lessons:
                await settle(brain, desk, case, ruling, lessons, _LONGEST_SECONDS)
            else:
                await brain.journal.commit(bench.verdict(case, ruling))
            desk.pending.pop(case.trade_id, None)
            brain.signals.announce(Topic.TRADES)
            await veto_file.send(brain, desk)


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
        desk.pending.setdefault(case.trade_id, case)
        brain.signals.announce(Topic.TRADES)
    recovery.is_done = True
