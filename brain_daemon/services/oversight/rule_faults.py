"""The kill rules that cannot work for some bot, as its recent trades show."""

from collections.abc import Sequence

from brain_daemon.core import verdicts
from brain_daemon.core.kills import Kill
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import trade_log

_RECENT_TRADES = 200


async def of(brain: Brain, kills: Sequence[Kill]) -> list[str]:
    found = []
    for bot in brain.settings.bots if any(kill.rule for kill in kills) else ():
        recent = await brain.journal.log.read(trade_log.recent_entries, bot, _RECENT_TRADES)
        faults: list[tuple[Kill, str]] = await off_loop(
            list, verdicts.rule_faults(kills, bot, recent)
        )
        found += [f'The rule of "{kill.claim}" {fault}' for kill, fault in faults]
    return list(dict.fromkeys(found))
