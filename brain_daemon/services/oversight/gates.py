"""How each gate stands for a bot, and `oversight gates`."""

from dataclasses import dataclass, field

import anyio

from brain_daemon.core import live_gates
from brain_daemon.core.data import Data
from brain_daemon.core.live_gates import Gate, Name, Scored
from brain_daemon.core.score_wording import dollars
from brain_daemon.core.trades import stake_of
from brain_daemon.core.veto_scores import result
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import desks, gaps, terms
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.oversight.terms import Terms
from brain_daemon.store import trade_log

_RECENT_TRADES = 100


@dataclass
class _Record:
    scored: dict[str, Scored] = field(default_factory=dict)
    up_to: int = 0
    gate: Gate | None = None
    updating: anyio.Lock = field(default_factory=anyio.Lock)


async def update_record(brain: Brain, desk: Desk) -> Gate:
    record = desk.part(_Record)
    async with record.updating:
        up_to, log = brain.journal.last_event, brain.journal.log
        settled = await log.read(trade_log.settled_in_time, desk.name, record.up_to, up_to)
        if settled or record.gate is None:
            record.gate = await off_loop(_with, record.scored, settled)
        record.up_to = up_to
        return record.gate


def _with(scored: dict[str, Scored], settled: list[tuple[str, Scored]]) -> Gate:
    for trade_id, trade in settled:
        if result(trade.pnl, trade.won):
            scored[trade_id] = trade
        else:  # Corrected to break-even, perhaps.
            scored.pop(trade_id, None)
    return live_gates.record(list(scored.values()))


async def of_the_bot(brain: Brain, desk: Desk, now: Terms) -> list[Gate]:
    """All but the stake's, which each trade has for itself."""
    return [
        now.switch,
        now.listing_of(desk.name),
        desk.part(_Record).gate or await update_record(brain, desk),
        live_gates.scope(desk.name, is_in_scope=desk.is_in_scope),
        await gaps.gate(brain, desk),
    ]


def in_order(gates: list[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: list(Name).index(gate.name))


class GateRow(Data):
    gate: Name
    open: bool
    says: str


class BotGates(Data):
    bot: str
    mode: str  # Of a trade that is in time and within the cap.
    gates: list[GateRow]
    cap: float
    recent_trades: int
    over_cap: int
    stake_unknown: int


async def standing(brain: Brain, desk: Desk, now: Terms) -> BotGates:
    gates, cap = await of_the_bot(brain, desk, now), desks.cap(brain, desk)
    recent = await brain.journal.log.read(trade_log.recent_entries, desk.name, _RECENT_TRADES)
    stakes = [stake_of(entry) for entry in recent]
    unknown = stakes.count(None)
    over = sum(not live_gates.stake(stake, cap).is_open for stake in stakes) - unknown
    says = (
        f"of the last {len(stakes)} trades, {over} were over the cap of {dollars(cap)} "
        f"and {unknown} had no stake; such a trade stays on paper"
    )
    gates.append(Gate(Name.STAKE, 2 * (over + unknown) <= len(stakes), says))
    return BotGates(
        bot=desk.name,
        mode="live" if all(g.is_open for g in gates if g.name != Name.STAKE) else "paper",
        gates=[GateRow(gate=g.name, open=g.is_open, says=g.says) for g in in_order(gates)],
        cap=cap,
        recent_trades=len(stakes),
        over_cap=over,
        stake_unknown=unknown,
    )


class BotRequest(Request):
    bot: Line | None = None


class GatesReply(Data):
    bots: list[BotGates]
    notices: list[str]


async def _gates(call: Call, request: BotRequest) -> GatesReply:
    brain, now = call.brain, await terms.current(call.brain)
    chosen = desks.chosen(brain, request.bot)
    return GatesReply(
        bots=[await standing(brain, desk, now) for desk in chosen],
        notices=await terms.faults(brain, now),
    )


GATES = Operation("oversight_gates", BotRequest, GatesReply, OWNER_ONLY, _gates)
