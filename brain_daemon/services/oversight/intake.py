"""Work out what a batch of log lines adds to what `events.db` already holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from brain_daemon.core import trade_times, trades
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.core.trades import BadLine, Entry, Layout, OpenTrades, Outcome, TradeLine
from brain_daemon.core.words import text_hash
from brain_daemon.services.oversight.deciding import Bench
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.store import trade_log
from brain_daemon.store.database import Connection
from brain_daemon.store.trade_log import Logged

_EXCERPT_CHARS = 500
# Past this many, the later checks could not be through in time anyway.
_MOST_PENDING = 16


@dataclass
class Known:
    entries: dict[str, Entry]
    outcomes: dict[str, Logged]
    reused: set[str]
    opened: dict[str, Logged]
    exits: set[str]


def read(lines: Sequence[bytes], layout: Layout) -> list[TradeLine | BadLine]:
    return [item for line in lines for item in trades.read_line(line, layout)]


def look_up(db: Connection, desk: Desk, items: Sequence[TradeLine | BadLine]) -> Known:
    lines = [item for item in items if isinstance(item, TradeLine)]
    names = {line.trade_id for line in lines}
    names.update(_names_of_exit(line, desk.layout)[1] for line in lines if line.exit)
    kinds = [Kind.PENDING, Kind.VERDICT, Kind.OUTCOME, Kind.ID_REUSED]
    kinds += [Kind.OPENED, Kind.EXIT_JOINED] if desk.layout.join else []
    found = trade_log.latest(db, kinds, desk.name, names)
    entered = found[Kind.PENDING] | found[Kind.VERDICT]
    return Known(
        {trade_id: event.payload["trade"] for trade_id, event in entered.items()},
        found[Kind.OUTCOME],
        set(found[Kind.ID_REUSED]),
        found.get(Kind.OPENED, {}),
        set(found.get(Kind.EXIT_JOINED, {})),
    )


def open_trades(db: Connection, bot: str) -> OpenTrades:
    found: OpenTrades = {}
    for opened in trade_log.unanswered(db, bot, Kind.OPENED, Kind.OUTCOME):
        found.setdefault(opened["join"], {})[opened["trade_id"]] = opened["trade"]
    return found


def _names_of_exit(line: TradeLine, layout: Layout) -> tuple[str, str]:
    """One that joined is done for good. One that did not is tried again if the layout changes."""
    return line.trade_id, f"{line.trade_id}:{layout.fingerprint}"


@dataclass
class Intake:
    desk: Desk
    bench: Bench
    known: Known
    open_trades: OpenTrades
    not_before: datetime | None  # When the log was last seen without these lines.
    events: list[NewEvent] = field(default_factory=list)
    waiting: list[Case] = field(default_factory=list)
    _new: dict[str, TradeLine] = field(default_factory=dict)
    _outcomes: list[NewEvent] = field(default_factory=list)

    def take(self, items: Sequence[TradeLine | BadLine]) -> None:
        for item in items:
            if isinstance(item, BadLine):
                self._set_aside(*item)
            elif item.exit:
                self._exit(item)
            else:
                self._line(item)
        # Only now is it known which of them are resolved already.
        for trade_id, line in self._new.items():
            self._judge(trade_id, line)
        self.events += self._outcomes

    def _line(self, line: TradeLine) -> None:
        trade_id = line.trade_id
        if line.fault:
            self._set_aside(json.dumps(line.entry), line.fault)
        if line.entry is not None:
            trade_id = own_id(self.desk, line, self.known)
            if trade_id != line.trade_id:
                self._reused(line)
            if trade_id not in self.known.entries:
                self.known.entries[trade_id], self._new[trade_id] = line.entry, line
            if line.join and not line.is_settled:
                self._open(trade_id, line.join, line.entry)
        if line.outcome and (trade_id != line.trade_id or trade_id not in self.known.reused):
            self._outcome(trade_id, line.outcome)

    def _reused(self, line: TradeLine) -> None:
        self.known.reused.add(line.trade_id)
        self._add(Kind.ID_REUSED, line.trade_id, {"trade_id": line.trade_id})
        reason = (
            f"the id {line.trade_id} was used for an earlier trade, so outcomes under it are left "
            "out; name trades with `key`"
        )
        self._set_aside(json.dumps(line.entry), reason)

    def _open(self, trade_id: str, join: str, entry: Entry) -> None:
        before = self.known.opened.get(trade_id)
        if trade_id in self.known.outcomes or (before and before.payload["join"] == join):
            return
        opened = {"trade_id": trade_id, "join": join, "trade": redact_json(entry)}
        self._add(Kind.OPENED, trade_id, opened, join)
        self.open_trades.setdefault(join, {})[trade_id] = entry

    def _exit(self, line: TradeLine) -> None:
        joined, refused = _names_of_exit(line, self.desk.layout)
        if not self.known.exits.isdisjoint((joined, refused)):
            return
        self.known.exits.add(joined)
        try:
            trade_id, outcome = trades.close(self.open_trades, line, self.desk.layout)
        except UnreadableError as error:
            # Read again later, it could join a trade that was opened after it.
            self._add(Kind.EXIT_JOINED, refused, {"trade_id": None})
            self._set_aside(json.dumps(line.exit), str(error))
        else:
            self._add(Kind.EXIT_JOINED, joined, {"trade_id": trade_id})
            self._outcome(trade_id, outcome)

    def _outcome(self, trade_id: str, outcome: Outcome) -> None:
        before = self.known.outcomes.get(trade_id)
        if before and not trades.adds_to(Outcome(**before.payload["outcome"]), outcome):
            return
        bot, said = self.desk.name, {"trade_id": trade_id, "outcome": outcome._asdict()}
        said["verdict_key"] = trade_log.key(Kind.VERDICT, bot, trade_id)
        self.known.outcomes[trade_id] = Logged(timestamp(self.bench.now), said)
        variant = f":{outcome.pnl}:{outcome.won}"
        self._outcomes.append(trade_log.event(Kind.OUTCOME, bot, trade_id, said, variant))

    def _judge(self, trade_id: str, line: TradeLine) -> None:
        assert line.entry is not None
        is_resolved = line.is_settled or trade_id in self.known.outcomes
        made = trade_times.time_of_trade(line.entry, self.desk.zone)
        seconds = self.desk.settings.deadline_seconds
        deadline = trade_times.deadline(made, self.bench.now, self.not_before, seconds)
        case = Case(
            trade_id, line.entry, "log", None if is_resolved else deadline, not line.is_settled
        )
        ruling, lessons = self.bench.rule_on(case)
        if lessons and deadline and len(self.desk.pending) + len(self.waiting) < _MOST_PENDING:
            entry, due = redact_json(line.entry), timestamp(deadline)
            self._add(
                Kind.PENDING, trade_id, {"trade_id": trade_id, "trade": entry, "deadline": due}
            )
            self.waiting.append(case)
        else:
            crowded = f"skipped: {_MOST_PENDING} trades were waiting already"
            self.events.append(self.bench.verdict(case, ruling.ended(crowded)))

    def _set_aside(self, text: str, reason: str) -> None:
        layout = self.desk.layout.fingerprint
        excerpt = redacted(text[: 4 * _EXCERPT_CHARS])[:_EXCERPT_CHARS]
        said = {"reason": redacted(reason), "line": excerpt, "layout": layout}
        self._add(Kind.LINE_SET_ASIDE, text_hash(text)[:24], said, layout)

    def _add(self, kind: Kind, name: str, payload: dict[str, Any], variant: str = "") -> None:
        self.events.append(trade_log.event(kind, self.desk.name, name, payload, variant))


def own_id(desk: Desk, line: TradeLine, known: Known) -> str:
    """A second trade under a used id is judged too, under that id with its time added."""
    first, settled = known.entries.get(line.trade_id), known.outcomes.get(line.trade_id)
    if first is None or line.entry is None:
        return line.trade_id
    # A line with an outcome may bear the time of that, so only its market tells.
    second = {**line.entry, "ts": None} if line.is_settled else line.entry
    if not trade_times.is_another_trade(first, second, desk.zone, settled.ts if settled else None):
        return line.trade_id
    return f"{line.trade_id}@{str(line.entry.get('ts') or line.entry.get('market'))[:100]}"
