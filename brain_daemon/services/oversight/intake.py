"""Work out what a batch of log lines adds to what `events.db` already holds."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from brain_daemon.core import trade_times, trades, verdicts
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.core.trade_times import EARLIER_IN_THE_LOG
from brain_daemon.core.trades import BadLine, Entry, Layout, OpenTrades, Outcome, TradeLine
from brain_daemon.core.words import text_hash
from brain_daemon.services.oversight.deciding import CROWDED, Bench
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.sources.log_tail import Step
from brain_daemon.store import trade_log
from brain_daemon.store.database import Connection
from brain_daemon.store.trade_log import Logged

_EXCERPT_CHARS = 500
_MOST_HELD = 2000
_ENDED_REMEMBERED = 20_000


@dataclass
class Known:
    entered: dict[str, Logged]
    outcomes: dict[str, list[Logged]]
    reused: set[str]
    opened: dict[str, Logged]
    exits: dict[str, Logged]

    def outcome(self, trade_id: str) -> Outcome | None:
        history = self.outcomes.get(trade_id)
        return Outcome(**history[-1].payload["outcome"]) if history else None

    def ended(self, trade_id: str) -> datetime | None:
        history = self.outcomes.get(trade_id)
        return datetime.fromisoformat(history[0].ts) if history else None


def read(lines: Sequence[bytes], layout: Layout) -> list[TradeLine | BadLine]:
    return [item for line in lines for item in trades.read_line(line, layout)]


def look_up(db: Connection, desk: Desk, items: Sequence[TradeLine | BadLine]) -> Known:
    names = {item.trade_id for item in items if isinstance(item, TradeLine)}
    kinds = [Kind.PENDING, Kind.VERDICT, Kind.OUTCOME, Kind.ID_REUSED]
    exits = {}
    if desk.layout.join:
        joined = trade_log.history(db, [Kind.EXIT_JOINED], desk.name, names)[Kind.EXIT_JOINED]
        exits = {name: events[-1] for name, events in joined.items()}
        names.update(filter(None, (event.payload["trade_id"] for event in exits.values())))
        kinds.append(Kind.OPENED)
    found = trade_log.history(db, kinds, desk.name, names)

    def latest(kind: Kind) -> dict[str, Logged]:
        return {name: events[-1] for name, events in found.get(kind, {}).items()}

    entered = latest(Kind.PENDING) | latest(Kind.VERDICT)
    return Known(
        entered, found[Kind.OUTCOME], set(found[Kind.ID_REUSED]), latest(Kind.OPENED), exits
    )


def open_trades(db: Connection, bot: str) -> OpenTrades:
    found: OpenTrades = {}
    for opened in trade_log.unanswered(db, bot, Kind.OPENED, Kind.OUTCOME):
        found.setdefault(opened["join"], {})[opened["trade_id"]] = opened["trade"]
    return found


def set_aside(desk: Desk, text: str, reason: str) -> NewEvent:
    layout = desk.layout.fingerprint
    excerpt = redacted(text[: 4 * _EXCERPT_CHARS])[:_EXCERPT_CHARS]
    said = {"reason": redacted(reason), "line": excerpt, "layout": layout}
    return trade_log.event(Kind.LINE_SET_ASIDE, desk.name, text_hash(text)[:24], said, layout)


def reuse_of(desk: Desk, line: TradeLine) -> list[NewEvent]:
    reason = (
        f"the id {line.trade_id} was used for an earlier trade, so outcomes under it are left out; "
        "name trades with `key`"
    )
    reused = trade_log.event(Kind.ID_REUSED, desk.name, line.trade_id, {"trade_id": line.trade_id})
    return [reused, set_aside(desk, json.dumps(line.entry), reason)]


@dataclass
class Pass:
    """One reading of all that is new in a log."""

    not_before: datetime | None  # When the log was last seen without these lines.
    ended: OrderedDict[str, None] = field(default_factory=OrderedDict)  # The latest, by id.


@dataclass
class Intake:
    desk: Desk
    bench: Bench
    known: Known
    open_trades: OpenTrades
    this_pass: Pass
    step: Step
    events: list[NewEvent] = field(default_factory=list)
    waiting: list[Case] = field(default_factory=list)
    cut_short: list[Case] = field(default_factory=list)
    _is_holding: bool = False
    _new: dict[str, TradeLine] = field(default_factory=dict)
    _entries: dict[str, Entry] = field(default_factory=dict)  # As they read under today's layout.
    _outcomes: dict[str, Outcome] = field(default_factory=dict)

    def take(self, items: Sequence[TradeLine | BadLine]) -> None:
        for item in items:
            if isinstance(item, BadLine):
                self._set_aside(*item)
            elif item.exit:
                self._exit(item, item.exit)
            else:
                self._line(item)
        # The last lines wait behind any that are held, so that verdicts keep the log's order.
        is_any_held = any(case.is_held for case in list(self.desk.pending.values()))
        self._is_holding = is_any_held or not self.step.is_the_last
        # Only now is it known which of them are resolved already.
        for trade_id, line in self._new.items():
            self._judge(trade_id, line)
        for trade_id, outcome in self._outcomes.items():
            self._settle(trade_id, outcome)

    def _line(self, line: TradeLine) -> None:
        if line.fault:
            self._set_aside(json.dumps(line.entry), line.fault)
        trade_id = line.trade_id if line.entry is None else self._entry(line, line.entry)
        if line.outcome and (trade_id != line.trade_id or trade_id not in self.known.reused):
            self._outcome(trade_id, line.outcome)

    def _entry(self, line: TradeLine, entry: Entry) -> str:
        name, known = line.trade_id, self.known
        judged, earlier = known.entered.get(name), self._new.get(name)
        first = (
            judged.payload["trade"] if judged else redact_json(earlier.entry if earlier else None)
        )
        ended = EARLIER_IN_THE_LOG if name in self.this_pass.ended else known.ended(name)
        trade_id = trade_times.own_id(line, first, self.desk.zone, ended)
        if trade_id != name:
            known.reused.add(name)
            self.events += reuse_of(self.desk, line)
        if trade_id != name or not judged:
            self._new.setdefault(trade_id, line)
        elif judged.payload.get("route") == "check_trade" and not line.is_settled:
            self._hold_to_its_word(judged.payload, entry)
        if line.join and not line.is_settled:
            self._open(trade_id, line.join, entry)
        return trade_id

    def _hold_to_its_word(self, checked: dict[str, Any], entry: Entry) -> None:
        def broken(fields: Entry) -> set[str]:
            return set(verdicts.by_rules(self.bench.terms.kills, self.desk.name, fields).cites)

        if newly := broken(redact_json(entry)) - broken(checked["trade"]):
            reason = f"{checked['trade_id']} was checked on other terms, and breaks {min(newly)}"
            self._set_aside(json.dumps(entry), reason)

    def _open(self, trade_id: str, join: str, entry: Entry) -> None:
        before, self._entries[trade_id] = self.known.opened.get(trade_id), entry
        is_over = trade_id in self.known.outcomes or trade_id in self._outcomes
        if is_over or (before and before.payload["join"] == join):
            return
        opened = {"trade_id": trade_id, "join": join, "trade": redact_json(entry)}
        self._add(Kind.OPENED, trade_id, opened, join)
        self.open_trades.setdefault(join, {})[trade_id] = entry

    def _exit(self, line: TradeLine, row: dict[str, Any]) -> None:
        """Each is dealt with once for a layout. Read again, it might join a later trade."""
        layout, before = self.desk.layout, self.known.exits.get(line.trade_id)
        if before and before.payload["layout"] == layout.fingerprint:
            return
        trade_id = before and before.payload["trade_id"]
        try:
            if trade_id:
                opened = self._entries.get(trade_id) or self.known.opened[trade_id].payload["trade"]
                outcome = trades.outcome_of_exit(row, opened, layout)
            else:
                trade_id, outcome = trades.close(self.open_trades, line, layout)
            self._outcome(trade_id, outcome)
        except UnreadableError as error:
            self._set_aside(json.dumps(row), str(error))
        joined = {"trade_id": trade_id, "layout": layout.fingerprint}
        self.known.exits[line.trade_id] = Logged("", joined)
        self._add(
            Kind.EXIT_JOINED, line.trade_id, joined, f":{before and before.ts}{layout.fingerprint}"
        )

    def _outcome(self, trade_id: str, outcome: Outcome) -> None:
        ended = self.this_pass.ended
        ended[trade_id] = None
        if len(ended) > _ENDED_REMEMBERED:
            ended.popitem(last=False)
        before = self._outcomes.get(trade_id) or self.known.outcome(trade_id)
        if before is None or trades.adds_to(before, outcome):
            self._outcomes[trade_id] = outcome

    def _settle(self, trade_id: str, outcome: Outcome) -> None:
        bot, history = self.desk.name, self.known.outcomes.get(trade_id, [])
        earlier = [Outcome(**event.payload["outcome"]) for event in history]
        # An old file that is read again must not undo a correction in a newer one.
        if outcome in (earlier[-1:] if self.step.cursor else earlier):
            return
        if case := self.desk.pending.get(trade_id):
            # Were it late, the score would keep the quick vetoes and lose the slower approvals.
            judged = replace(case, deadline=None) if case.is_held else case
            ruling = self.bench.rule_on(judged)[0].ended("skipped: the trade ended first")
            self.events.append(self.bench.verdict(judged, ruling))
            self.cut_short.append(case)
        said = {"trade_id": trade_id, "outcome": outcome._asdict()}
        said["verdict_key"] = trade_log.key(Kind.VERDICT, bot, trade_id)
        variant = f":{len(history)}" if history else f":{outcome.pnl}:{outcome.won}"
        self._add(Kind.OUTCOME, trade_id, said, variant)

    def _judge(self, trade_id: str, line: TradeLine) -> None:
        assert line.entry is not None
        is_over = line.is_settled or trade_id in self._outcomes or trade_id in self.known.outcomes
        made = trade_times.time_of_trade(line.entry, self.desk.zone)
        seconds, not_before = self.desk.settings.deadline_seconds, self.this_pass.not_before
        deadline = (
            None if is_over else trade_times.deadline(made, self.bench.now, not_before, seconds)
        )
        case = Case(trade_id, line.entry, "log", deadline, not line.is_settled)
        ruling, lessons = self.bench.rule_on(case)
        case.is_held = self._is_holding
        has_room = len(self.desk.pending) + len(self.waiting) < _MOST_HELD
        if deadline and has_room and (lessons or case.is_held):
            left = {"trade_id": trade_id, "trade": redact_json(line.entry)}
            self._add(Kind.PENDING, trade_id, {**left, "deadline": timestamp(deadline)})
            self.waiting.append(case)
        else:
            self.events.append(self.bench.verdict(case, ruling.ended(CROWDED)))

    def _set_aside(self, text: str, reason: str) -> None:
        self.events.append(set_aside(self.desk, text, reason))

    def _add(self, kind: Kind, name: str, payload: dict[str, Any], variant: str = "") -> None:
        self.events.append(trade_log.event(kind, self.desk.name, name, payload, variant))
