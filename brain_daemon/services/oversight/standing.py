"""How each bot is doing, for `status` and the bots' page."""

from datetime import UTC, datetime, timedelta
from typing import Literal

from brain_daemon.core import expressions
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import timestamp
from brain_daemon.core.log_names import is_remote
from brain_daemon.core.verdicts import mapping_faults
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import desks, gaps, gates, terms
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.oversight.tailing import Following, Trouble
from brain_daemon.sources.log_files import Log
from brain_daemon.store import trade_log, verdicts

State = Trouble | Literal["active", "quiet", "unchecked"]
_RECENT_TRADES = 50
_BAD_LINES_ARE_NEWS = timedelta(days=7)


class Bot(Data):
    name: str
    log: str
    state: State
    last_write: str | None
    mode: str
    gap: str | None
    verdicts: int
    vetoes: int
    lines_set_aside: int


async def bots(brain: Brain) -> list[Bot]:
    if not brain.settings.bots:
        return []
    now, rows = await terms.current(brain), []
    for desk in desks.every(brain):
        state, last_write = await _state(brain, desk)
        is_live = all(gate.is_open for gate in await gates.of_the_bot(brain, desk, now))
        aside = await brain.journal.read(verdicts.set_aside, desk.name, desk.layout.fingerprint)
        rows.append(
            Bot(
                name=desk.name,
                log=desk.settings.log,
                state=state,
                last_write=timestamp(last_write) if last_write else None,
                mode="live" if is_live else "paper",
                gap=(await gaps.last(brain, desk)).gap,
                **(await brain.journal.read(verdicts.tally, desk.name))._asdict(),
                lines_set_aside=aside.lines,
            )
        )
    return rows


async def _state(brain: Brain, desk: Desk) -> tuple[State, datetime | None]:
    following = desk.part(Following)
    if following.trouble:
        return following.trouble, None
    if following.tail and following.looks:
        found = following.tail.found
    elif is_remote(desk.settings.log):  # A status does not wait for a server.
        return "unchecked", None
    else:
        try:
            found = await off_loop(Log.at(desk.settings.log).find)
        except BrainError:
            return "unreadable", None
    if found.current is None:
        return "missing", None
    written = datetime.fromtimestamp(found.current.modified, UTC)
    is_quiet = (brain.clock() - written).total_seconds() > 60 * desk.settings.quiet_minutes
    return "quiet" if is_quiet else "active", written


async def problems(brain: Brain) -> list[str]:
    found = []
    for desk in desks.every(brain):
        gate, finding = await gaps.gate(brain, desk), await gaps.last(brain, desk)
        if finding.gap or (finding.blind and not desk.part(Following).trouble):
            found.append(
                f"{desk.name} is on paper, as {gate.says}. See `brainctl oversight audit`."
            )
        recent = await brain.journal.log.read(trade_log.recent_entries, desk.name, _RECENT_TRADES)
        found += [f"{desk.name}: {fault}" for fault in mapping_faults(desk.layout, recent)]
        written = [desk.settings.exit_when, desk.settings.skip_when, *desk.settings.fields.values()]
        found += [
            f"{desk.name}: `{text}` has a decimal comma. Write it with a point, as in 0.80."
            for text in written
            if text and expressions.has_a_decimal_comma(text)
        ]
        aside = await brain.journal.read(verdicts.set_aside, desk.name, desk.layout.fingerprint)
        if aside.last_at > timestamp(brain.clock() - _BAD_LINES_ARE_NEWS):
            found.append(
                f"{desk.name}: {aside.lines:,} log lines set aside; the last: {aside.last_reason}"
            )
    return found + await terms.faults(brain, await terms.current(brain))
