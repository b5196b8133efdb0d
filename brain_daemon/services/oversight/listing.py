"""A verdict as it is shown, and `verdicts`."""

from typing import Any

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.services.brain import off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import desks
from brain_daemon.store import verdicts


class Outcome(Data):
    pnl: float | None
    won: bool | None


class VerdictRow(Data):
    bot: str
    trade_id: str
    ts: str
    verdict: str
    mode: str
    block: bool
    late: bool
    confidence: float
    cites: list[str]
    reason: str
    by: str
    checks: dict[str, str]
    rules_skipped: dict[str, str]
    why_paper: str | None
    gates_failed: list[str]
    route: str
    trade: dict[str, Any]
    outcome: Outcome | None


class VerdictsRequest(Request):
    bot: Line | None = None
    limit: int = Field(50, ge=1, le=1_000_000)


class VerdictsReply(Data):
    verdicts: list[VerdictRow]


async def _verdicts(call: Call, request: VerdictsRequest) -> VerdictsReply:
    rows = await call.brain.journal.read(verdicts.newest, request.bot, request.limit)
    if not rows and request.bot:  # A bot that has left the config keeps its verdicts.
        desks.desk(call.brain, request.bot)
    return VerdictsReply(verdicts=await off_loop(lambda: [VerdictRow(**row) for row in rows]))


VERDICTS = Operation("verdicts", VerdictsRequest, VerdictsReply, OWNER_ONLY, _verdicts)
