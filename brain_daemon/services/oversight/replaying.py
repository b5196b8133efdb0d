"""`oversight replay`: what would a rule have done to a log's trades? It changes nothing."""

from collections import Counter
from typing import Any

from brain_daemon.core import expressions, kill_entries, verdicts
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.trades import Entry
from brain_daemon.core.veto_scores import Score
from brain_daemon.services.brain import off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight.past_trades import Past, Source, layout_of
from brain_daemon.services.oversight.report import Scores


class ReplayRequest(Request):
    log: Line
    rule: Line
    bot: Line | None = None


class ReplayReply(Scores):
    log: str
    bot: str | None
    rule: str
    trades: int
    resolved: int
    vetoes: int
    undecided: int  # Trades that the rule could not be applied to. They count as approved.
    lines_set_aside: int
    notices: list[str]


async def _replay(call: Call, request: ReplayRequest) -> ReplayReply:
    rule = kill_entries.read_rule(request.rule) or ""
    try:
        expressions.parse_rule(rule)
    except UsageError as error:
        raise UsageError(f"rule: {error}") from error
    return await off_loop(_replayed, Source.named(call.brain, request.log, request.bot), rule)


def _replayed(source: Source, rule: str) -> ReplayReply:
    undecided, sent = Counter[str](), dict[str, Any]()

    def is_vetoed(entry: Entry) -> bool | None:
        sent.update((name, value) for name, value in entry.items() if value is not None)
        try:
            return expressions.holds(rule, verdicts.rule_fields(source.bot, entry))
        except BrainError as error:
            undecided[str(error)] += 1
            return None

    past, score = Past(layout_of(source), is_vetoed).read(source), Score()
    known = {"bot", *sent}
    if unknown := sorted({name.split(".")[0] for name in expressions.fields_named(rule)} - known):
        raise BrainError(
            f"No entry in {source.log} has `{unknown[0]}`. They have: {', '.join(sorted(known))}."
        )
    resolved = [trade_id for trade_id in past.entries if trade_id in past.outcomes]
    if all(past.entries[trade_id] is None for trade_id in resolved or past.entries):
        raise BrainError(
            f"The rule fits none of the resolved trades: {undecided.most_common(1)[0][0]}. "
            "A field that tells how a trade ended is hidden from rules."
        )
    for trade_id in resolved:
        score.add_one(*past.outcomes[trade_id], is_veto=bool(past.entries[trade_id]))
    skipped = [
        f"The rule was skipped on {n:,} trades: {why}" for why, n in undecided.most_common(3)
    ]
    return ReplayReply(
        **dict(Scores.of(score)),
        log=source.log,
        bot=source.bot or None,
        rule=rule,
        trades=len(past.entries),
        resolved=len(resolved),
        vetoes=sum(map(bool, past.entries.values())),
        undecided=undecided.total(),
        lines_set_aside=past.set_aside,
        notices=past.notices + skipped,
    )


REPLAY = Operation("oversight_replay", ReplayRequest, ReplayReply, OWNER_ONLY, _replay)
