"""`oversight suggest`: propose rules that would have avoided losses, for the owner to adopt."""

from collections.abc import Sequence
from datetime import UTC, tzinfo

from brain_daemon.core import rule_mining, score_wording, verdicts
from brain_daemon.core.data import Data
from brain_daemon.core.events import NewEvent
from brain_daemon.core.kills import Kill
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.rule_mining import FEWEST_TRADES, MOST_TRADES, PastTrade
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.trade_times import time_of_trade
from brain_daemon.core.trades import Outcome
from brain_daemon.services import kill_list, proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import desks
from brain_daemon.services.oversight.past_trades import Past, Source, layout_of
from brain_daemon.services.oversight.report import Scores
from brain_daemon.services.proposing import Choice
from brain_daemon.store import verdicts as stored


class SuggestRequest(Request):
    log: Line | None = None
    bot: Line | None = None


class Suggestion(Data):
    bot: str | None
    rule: str
    found_on: Scores
    held_on: Scores
    p_value: float
    review_id: str | None = None


class Searched(Data):
    bot: str | None
    found_on: int
    tested_on: int
    in_dollars: bool
    is_enough: bool


class SuggestReply(Data):
    suggestions: list[Suggestion] = []
    searched: list[Searched] = []
    notices: list[str] = []


async def _suggest(call: Call, request: SuggestRequest) -> SuggestReply:
    brain, reply = call.brain, SuggestReply()
    kills = await kill_list.in_force(brain)
    if request.log and request.log not in brain.settings.bots:
        source = Source.named(brain, request.log, request.bot)
        past = await off_loop(Past(layout_of(source), redact_json).read, source)
        history = [
            PastTrade(entry, past.outcomes[name], name in past.seen_open)
            for name, entry in past.entries.items()
            if name in past.outcomes
        ]
        reply.notices += past.notices
        zone = source.desk.zone if source.desk else UTC
        await off_loop(_search, reply, source.bot, history, kills, zone, 1)
        return reply
    chosen = desks.chosen(brain, request.log or request.bot)
    for desk in chosen:
        rows = await brain.journal.read(stored.last_resolved, desk.name, MOST_TRADES)
        history = [PastTrade(r.trade, Outcome(r.pnl, r.won), r.was_seen_open) for r in rows]
        await off_loop(_search, reply, desk.name, history, kills, desk.zone, len(chosen))
    await _put_to_the_owner(brain, reply.suggestions, {desk.name for desk in chosen})
    return reply


def _search(
    reply: SuggestReply,
    bot: str,
    history: Sequence[PastTrade],
    kills: Sequence[Kill],
    zone: tzinfo,
    searches: int,
) -> None:
    """Only among the trades that today's rules let through."""
    trades = [trade for trade in history if not verdicts.by_rules(kills, bot, trade.entry).cites]
    times = [time_of_trade(trade.entry, zone) for trade in trades]
    if all(times):
        trades = [trades[at] for at in sorted(range(len(trades)), key=lambda at: times[at] or 0)]
    found, name = rule_mining.search(trades, searches), bot or "The log"
    count = found.found_on + found.tested_on
    is_enough = count >= FEWEST_TRADES
    reply.searched.append(Searched(bot=bot or None, is_enough=is_enough, **found._asdict()))
    if not is_enough:
        reply.notices.append(
            f"{name} has {count} won or lost trades that no rule vetoes. It takes {FEWEST_TRADES}."
        )
    reply.notices += [
        f"`{field}` all but tells the outcome, and was never seen on an open trade, so it was left "
        "out. If it is written afterwards, list it in `outcome_fields`."
        for field in found.hindsight_fields
    ]
    reply.suggestions += [
        Suggestion(
            bot=bot or None,
            rule=one.rule,
            found_on=Scores.of(one.found_on),
            held_on=Scores.of(one.held_on),
            p_value=one.p_value,
        )
        for one in found.suggestions
    ]


async def _put_to_the_owner(brain: Brain, found: Sequence[Suggestion], bots: set[str]) -> None:
    waiting, decided = await proposing.undecided(brain, Matter.RULE), await proposing.settled(brain)
    wanted = [item for item in waiting.values() if item.subject["bot"] not in bots]
    for one in found:
        held = score_wording.vetoes(one.held_on.model_dump())
        why = f"on later trades than it was found on: {held}"
        item = Proposal(
            proposal_id(Matter.RULE, one.bot, one.rule),
            Matter.RULE,
            f"Veto {one.bot}'s trades where `{one.rule}`?",
            [why, f"chance would do as well in {one.p_value:.1%} of tries"],
            subject={"bot": one.bot, "rule": one.rule, "why": why},
            weight=one.held_on.saved.value or 0,
        )
        one.review_id = None if item.id in decided else item.id
        wanted.append(item)
    await proposing.keep_only(brain, Matter.RULE, wanted)


async def adopt(choice: Choice) -> list[NewEvent]:
    bot, rule, why = (choice.proposal.subject[name] for name in ("bot", "rule", "why"))
    claim = score_wording.belief_behind(bot, rule)
    request = kill_list.KillRequest(claim=claim, why=why, rule=f'bot == "{bot}" and {rule}')
    await kill_list.kill(choice.brain, request)
    choice.said = f'"{claim}" is killed, and its rule is in force.'
    return []


SUGGEST = Operation(
    "oversight_suggest", SuggestRequest, SuggestReply, OWNER_ONLY, _suggest, needs_upkeep=True
)
