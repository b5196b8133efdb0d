"""`oversight report`: were the verdicts right, and what did the vetoes save?"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta

from brain_daemon.core.data import Data
from brain_daemon.core.verdicts import Verdict, can_veto, cite_of
from brain_daemon.core.veto_scores import Score, Share
from brain_daemon.services import kill_list
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import OWNER_ONLY, Call, Day, Line, Operation, Request
from brain_daemon.services.oversight import desks
from brain_daemon.store import verdicts
from brain_daemon.store.verdicts import Group


class Figure(Data):
    value: float | None
    n: int
    interval: tuple[float, float] | None  # 95%.

    @classmethod
    def of(cls, share: Share) -> "Figure":
        return cls(**share._asdict())


class Scores(Data):
    accuracy: Figure
    always_approve: Figure
    vetoes_right: Figure
    saved: Figure  # In dollars. Under zero, the vetoes cost money.
    break_even: int

    @classmethod
    def of(cls, score: Score) -> "Scores":
        saved = score.saved
        return cls(
            accuracy=Figure.of(score.accuracy),
            always_approve=Figure.of(score.always_approve),
            vetoes_right=Figure.of(score.vetoes_right),
            saved=Figure(
                value=saved.total if saved.n else None, n=saved.n, interval=saved.interval
            ),
            break_even=score.break_even,
        )


class RuleReport(Data):
    cite: str
    claim: str
    rule: str | None  # As it now stands. None for an entry that only a model cited.
    vetoes: int
    vetoes_right: Figure
    saved: Figure


class BotReport(Scores):
    bot: str
    verdicts: int
    in_time: Figure
    late: int
    approved: int  # These and the rest count only verdicts that were in time.
    warned: int
    vetoed: int
    blocked: int
    blocked_unscored: int
    unresolved: int
    rules: list[RuleReport]


def score_of(groups: Sequence[Group]) -> Score:
    score = Score()
    for group in groups:
        if group.ended is not None:
            score.add(group.trades, group.ended, group.pnl, is_veto=group.verdict == Verdict.VETO)
    return score


async def overall(brain: Brain, since: str, *, is_live: bool | None = None) -> Score:
    """Of every bot's verdicts that were in time: the live ones, the paper ones, or both."""
    groups = [
        group
        for bot in await brain.journal.read(verdicts.bots)
        for group in await brain.journal.read(verdicts.groups, bot, since)
    ]
    return score_of([g for g in groups if not g.is_late and is_live in (None, bool(g.is_live))])


async def of_a_bot(brain: Brain, bot: str, since: str = "") -> BotReport:
    groups = await brain.journal.read(verdicts.groups, bot, since)
    in_time, counts = [group for group in groups if not group.is_late], Counter[str]()
    for group in in_time:
        is_blocked = group.is_live and group.verdict == Verdict.VETO
        counts[group.verdict] += group.trades
        counts["blocked"] += group.trades * is_blocked
        counts["unscored"] += group.trades * (is_blocked and not group.ended)
        counts["unresolved"] += group.trades * (group.ended is None)
    total, timely = (sum(group.trades for group in listed) for listed in (groups, in_time))
    return BotReport(
        **dict(Scores.of(score_of(in_time))),
        bot=bot,
        verdicts=total,
        in_time=Figure.of(Share.of(timely, total)),
        late=total - timely,
        approved=counts[Verdict.APPROVE],
        warned=counts[Verdict.WARN],
        vetoed=counts[Verdict.VETO],
        blocked=counts["blocked"],
        blocked_unscored=counts["unscored"],
        unresolved=counts["unresolved"],
        rules=await _by_rule(brain, bot, since),
    )


async def vetoes_by_cite(brain: Brain, bots: Sequence[str], since: str) -> dict[str, list[Group]]:
    found = defaultdict[str, list[Group]](list)
    for bot in bots:
        for group in await brain.journal.read(verdicts.groups, bot, since, by_cite=True):
            found[group.cite or ""].append(group)
    return found


async def _by_rule(brain: Brain, bot: str, since: str) -> list[RuleReport]:
    kills = await kill_list.in_force(brain)
    rules = {cite_of(kill): kill.rule for kill in kills}
    by_cite: dict[str, list[Group]] = {cite_of(kill): [] for kill in kills if can_veto(kill, bot)}
    by_cite |= await vetoes_by_cite(brain, [bot], since)
    rows = [
        RuleReport(
            cite=cite,
            claim=cite.partition("#")[2],
            rule=rules.get(cite),
            vetoes=sum(group.trades for group in groups),
            vetoes_right=scores.vetoes_right,
            saved=scores.saved,
        )
        for cite, groups in by_cite.items()
        for scores in [Scores.of(score_of(groups))]
    ]
    return sorted(rows, key=lambda row: (-(row.saved.value or 0), -row.vetoes))


async def of_every_bot(brain: Brain, since: str = "") -> list[BotReport]:
    names = dict.fromkeys([*brain.settings.bots, *await brain.journal.read(verdicts.bots)])
    return [await of_a_bot(brain, name, since) for name in names]


class ReportRequest(Request):
    bot: Line | None = None
    since: Day | None = None


class ReportReply(Data):
    bots: list[BotReport]


async def _report(call: Call, request: ReportRequest) -> ReportReply:
    brain = call.brain
    since = brain.end_of(request.since - timedelta(1)) if request.since else ""
    if request.bot is None:
        return ReportReply(bots=await of_every_bot(brain, since))
    if request.bot not in await brain.journal.read(verdicts.bots):
        desks.desk(brain, request.bot)
    return ReportReply(bots=[await of_a_bot(brain, request.bot, since)])


REPORT = Operation("oversight_report", ReportRequest, ReportReply, OWNER_ONLY, _report)
