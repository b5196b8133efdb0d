"""Tell the owner of each change to a rule, to the live list and to what is live."""

from collections.abc import Iterator
from typing import Any

from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.live_gates import SWITCH
from brain_daemon.core.places import LIVE_BOTS
from brain_daemon.services import notifying
from brain_daemon.services.brain import Brain
from brain_daemon.services.oversight import desks, gates, terms
from brain_daemon.store import event_log

_AT_FIRST: dict[str, Any] = {"rules": {}, "listed": [], "switch": False, "live": [], "caps": {}}


async def tell_of_changes(brain: Brain) -> None:
    """Any program that runs as the owner can edit these, so the owner at least hears of it."""
    async with brain.locks["oversight terms"]:
        now, live, shut = await terms.current(brain), [], {}
        for desk in desks.every(brain):
            failed = [gate for gate in await gates.of_the_bot(brain, desk, now) if not gate.is_open]
            if failed:
                shut[desk.name] = failed[0].says
            else:
                live.append(desk.name)
        seen = {
            "rules": {kill.claim: kill.rule for kill in now.kills if kill.rule},
            "listed": sorted(now.live_bots),
            "switch": now.switch.is_open,
            "live": live,
            "caps": {name: desks.cap(brain, desks.desk(brain, name)) for name in live},
        }
        last = await brain.journal.log.read(event_log.latest, Kind.TERMS_SEEN)
        if changes := list(_changes(last.payload if last else _AT_FIRST, seen, shut)):
            await notifying.notify(brain, "Trade oversight has changed", "\n".join(changes))
            await brain.journal.commit(NewEvent(Kind.TERMS_SEEN, seen))


def _changes(old: dict[str, Any], new: dict[str, Any], shut: dict[str, str]) -> Iterator[str]:
    yield from (f"{bot} is live: vetoes now block" for bot in new["live"] if bot not in old["live"])
    for bot in (bot for bot in old["live"] if bot not in new["live"]):
        yield f"{bot} is back on paper: {shut.get(bot, 'it has left the config')}"
    for bot, cap in new["caps"].items():
        if old["caps"].get(bot, cap) != cap:
            yield f"{bot}'s cap for one veto is now ${cap:,.2f}"
    if old["switch"] != new["switch"]:
        yield f"{SWITCH} is {'on' if new['switch'] else 'off'} in the service definition"
    if old["listed"] != new["listed"]:
        yield f"{LIVE_BOTS} lists {', '.join(new['listed']) or 'no bot'}"
    for claim in old["rules"] | new["rules"]:
        if (rule := new["rules"].get(claim)) != old["rules"].get(claim):
            yield f'The rule of "{claim}" is {f"now: {rule}" if rule else "lifted"}'
