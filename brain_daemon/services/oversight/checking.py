"""`check_trade`: a verdict before the order is placed."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any

import anyio
from pydantic import Field

from brain_daemon.core import trade_times, trades
from brain_daemon.core.errors import UnreadableError, UsageError
from brain_daemon.core.events import timestamp
from brain_daemon.core.log_cursor import MAX_LINE_BYTES
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.trades import ENTRY_FIELDS, TradeLine
from brain_daemon.services.operation import OWNER_OR_BOT, Call, Line, Operation, Request
from brain_daemon.services.oversight import desks, intake, settling
from brain_daemon.services.oversight.deciding import Bench
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.services.oversight.listing import Outcome, VerdictRow
from brain_daemon.services.signals import Topic
from brain_daemon.store import trade_log
from brain_daemon.urgency import right_of_way

# The rest of the caller's time is for the commit and the way back.
_SHARE_OF_THE_TIMEOUT = 0.75


class CheckTradeRequest(Request):
    bot: Line
    trade: dict[str, Any]
    timeout: float | None = Field(None, gt=0, le=400, allow_inf_nan=False)


class CheckTradeReply(VerdictRow):
    notices: list[str]


async def _check_trade(call: Call, request: CheckTradeRequest) -> CheckTradeReply:
    brain, log = call.brain, call.brain.journal.log
    seconds = brain.settings.oversight.check_seconds
    seconds = request.timeout * _SHARE_OF_THE_TIMEOUT if request.timeout else seconds
    due = anyio.current_time() + seconds
    with right_of_way():
        desk = desks.desk(brain, request.bot)
        line = _entry_line(desk, request.trade)
        known = await log.read(intake.look_up, desk, [line])
        bench = await Bench.sit(brain, desk)
        case = _case(desk, line, known, bench.now)
        if case.trade_id != line.trade_id:
            await brain.journal.commit(*intake.reuse_of(desk, line))
        ruling, lessons = bench.rule_on(case)
        is_open = bool(lessons and await log.read(trade_log.unjudged, desk.name, [case.trade_id]))
        is_new = is_open
        if not is_open:  # If it has a verdict, the log gives that one back.
            [(event, is_new)] = await brain.journal.commit(bench.verdict(case, ruling))
    if is_open:
        event = await settling.settle(
            brain, desk, case, ruling, lessons, due - anyio.current_time()
        )
    brain.signals.announce(Topic.TRADES)
    verdict, outcome, notices = event.payload, known.outcome(case.trade_id), []
    if not is_new:
        if verdict["mode"] == "live":  # A gate may have shut since.
            verdict = verdict | bench.standing(case, verdict["verdict"])
        notices = [
            f"{case.trade_id} was judged before, with another {name}."
            for name in ENTRY_FIELDS
            if verdict["trade"].get(name) != redact_json(case.entry.get(name))
        ]
    return CheckTradeReply(
        **verdict,
        bot=desk.name,
        ts=event.ts,
        outcome=Outcome(**outcome._asdict()) if outcome else None,
        notices=notices,
    )


def _case(desk: Desk, line: TradeLine, known: intake.Known, now: datetime) -> Case:
    assert line.entry is not None
    made, trade_id = trade_times.time_of_trade(line.entry, desk.zone), line.trade_id
    if first := known.entered.get(trade_id):
        # With no time of its own, a trade is made when the bot asks.
        asked = line if made else replace(line, entry={**line.entry, "ts": timestamp(now)})
        earlier = first.payload["trade"] if made else {**first.payload["trade"], "ts": first.ts}
        trade_id = trade_times.own_id(asked, earlier, desk.zone, known.ended(trade_id))
    deadline = trade_times.deadline(made, now, now, desk.settings.deadline_seconds)
    is_resolved = line.is_settled or trade_id in known.outcomes
    return Case(
        trade_id, line.entry, "check_trade", None if is_resolved else deadline, not line.is_settled
    )


def _entry_line(desk: Desk, trade: dict[str, Any]) -> TradeLine:
    try:
        line = trades.read_row(trade, desk.layout)
    except UnreadableError as error:
        raise UsageError(f"trade: {error}") from error
    if line is None or line.entry is None:
        raise UsageError("trade: it is no entry. Outcomes and exits are taken only from the log")
    if len(json.dumps(line.entry)) > MAX_LINE_BYTES:
        raise UsageError(f"trade: it is longer than {MAX_LINE_BYTES} bytes")
    if line.outcome and not any(line.outcome) and not trade.get("resolved"):
        # Before the order, `"pnl": 0` and `"won": false` are the row's placeholders.
        return replace(line, outcome=None, is_settled=False)
    return line


CHECK_TRADE = Operation(
    "check_trade", CheckTradeRequest, CheckTradeReply, OWNER_OR_BOT, _check_trade
)
