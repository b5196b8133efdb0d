"""List the public kills and hypotheses, and the bots' results, for an agent."""

from pydantic import Field

from brain_daemon.core import criteria
from brain_daemon.core.data import Data
from brain_daemon.core.secrets import redacted
from brain_daemon.services import hearing, hypothesis_book, indexing, privacy
from brain_daemon.services.agents.budget import Budgeted, fitted
from brain_daemon.services.agents.notes import Killed
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.operation import AGENT_ONLY, Call, Operation, Request
from brain_daemon.services.oversight import report
from brain_daemon.services.oversight.report import Figure
from brain_daemon.store import verdicts


class KillsRequest(Request):
    offset: int = Field(0, ge=0)


class KillRow(Killed):
    rule: str | None
    revive_if: str | None


class KillsReply(Budgeted):
    kills: list[KillRow]
    total: int


async def _kills(call: Call, request: KillsRequest) -> KillsReply:
    brain = call.brain
    await indexing.ensure_current(brain, call.progress)
    kills = privacy.public_kills(brain, await privacy.veil(brain))
    rows = [
        KillRow(
            **dict(Killed.of(Disproof.of(kill))),
            rule=kill.rule and redacted(kill.rule),
            revive_if=kill.revive_if and redacted(kill.revive_if),
        )
        for kill in kills[request.offset :]
    ]
    return fitted(brain, KillsReply(kills=rows, total=len(kills)), "kills")


class HypothesisRow(Data):
    claim: str
    path: str
    kill_if: str | None
    kill_met: bool
    bot: str | None
    so_far: str | None


class HypothesesReply(Budgeted):
    hypotheses: list[HypothesisRow]


async def _hypotheses(call: Call, _: Request) -> HypothesesReply:
    brain = call.brain
    notices = await hearing.ensure_current(brain, call.progress)
    rows = [
        HypothesisRow(
            claim=redacted(one.claim),
            path=one.path,
            kill_if=one.terms.kill_if and redacted(one.terms.kill_if),
            kill_met=one.meets(one.terms.kill_if),
            bot=one.terms.bot,
            so_far=str(one.results) if one.results else None,
        )
        for one in await hypothesis_book.public_and_active(brain, await privacy.veil(brain))
    ]
    return fitted(brain, HypothesesReply(hypotheses=rows, notices=notices), "hypotheses")


class BotRow(Data):
    bot: str
    results: dict[str, int | float | None]  # Of its resolved trades.
    verdicts: int
    warned: int
    vetoed: int
    saved: Figure


class BotsReply(Budgeted):
    bots: list[BotRow]


async def _bots(call: Call, _: Request) -> BotsReply:
    brain, rows = call.brain, []
    for one in await report.of_every_bot(brain):
        trades = await brain.journal.read(verdicts.resolved, one.bot, with_trades=False)
        results = criteria.results([(pnl, won) for pnl, won, *_ in trades])
        shown = one.model_dump(include={"bot", "verdicts", "warned", "vetoed", "saved"})
        rows.append(BotRow(**shown, results=results._asdict()))
    return fitted(brain, BotsReply(bots=rows), "bots")


KILLS = Operation("agent_kills", KillsRequest, KillsReply, AGENT_ONLY, _kills)
HYPOTHESES = Operation("agent_hypotheses", Request, HypothesesReply, AGENT_ONLY, _hypotheses)
BOTS = Operation("agent_bots", Request, BotsReply, AGENT_ONLY, _bots)
