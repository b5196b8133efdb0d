"""Read a whole log as a list of trades, for a backtest. Nothing is logged."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Generic, TypeVar

from brain_daemon.core import trade_times, trades
from brain_daemon.core.errors import BrainError, UnreadableError, UsageError
from brain_daemon.core.log_names import is_remote
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.trade_times import EARLIER_IN_THE_LOG
from brain_daemon.core.trades import BadLine, Entry, Layout, OpenTrades, Outcome, TradeLine
from brain_daemon.services.brain import Brain
from brain_daemon.services.oversight import desks
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.sources.log_files import Log

_T = TypeVar("_T")


@dataclass(frozen=True)
class Source:
    log: str
    desk: Desk | None  # Whose layout it has.
    is_the_bots_own: bool  # Then its rotated copies are read too.

    @classmethod
    def named(cls, brain: Brain, log: str, bot: str | None) -> "Source":
        """`log` is a file or a bot's name."""
        every = desks.every(brain)
        if own := next((desk for desk in every if desk.name == log), None):
            return cls(own.settings.log, own, is_the_bots_own=True)
        if not is_remote(log) and not Path(log).is_absolute():
            raise UsageError(f"log: there is no such file. {desks.unknown(brain, log)}")
        writer = (
            desk for desk in every if Path(desk.settings.log).resolve() == Path(log).resolve()
        )
        return cls(
            log, desks.desk(brain, bot) if bot else next(writer, None), is_the_bots_own=False
        )

    @property
    def bot(self) -> str:
        return self.desk.name if self.desk else ""


@dataclass
class Past(Generic[_T]):
    """Of each entry, it keeps only what `keep` makes of it."""

    layout: Layout
    keep: Callable[[Entry], _T]
    entries: dict[str, _T] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    seen_open: set[str] = field(default_factory=set)
    set_aside: int = 0
    last_fault: str = ""
    _open: OpenTrades = field(default_factory=dict)
    _marks: dict[str, Entry] = field(default_factory=dict)
    _reused: set[str] = field(default_factory=set)
    _exits: set[str] = field(default_factory=set)

    def read(self, source: Source) -> "Past[_T]":
        bot = source.desk.settings if source.desk else None
        options, rotated = (bot.ssh_options, bot.rotated) if bot else ((), None)
        log = Log.at(source.log, options, rotated, source.desk.other_logs if source.desk else ())
        with closing(log.folder):
            found = log.find()
            files = found.in_order if source.is_the_bots_own else [*filter(None, [found.current])]
            if not files:
                raise BrainError(
                    f"There is no file {source.log}. Give a log's path, or a bot's name."
                )
            for line in (line for file in files for line in log.lines(file)):
                for item in trades.read_line(line, self.layout):
                    self._take(item)
        if not self.entries:
            hint = "" if source.desk else " To read it with a bot's `fields`, name that with --bot."
            raise BrainError(
                f"{source.log} has no trades: {self.last_fault or 'it is empty'}.{hint}"
            )
        return self

    def _take(self, item: TradeLine | BadLine) -> None:
        if isinstance(item, BadLine):
            self._set_aside(item.reason)
        elif not item.exit:
            self._line(item)
        elif item.trade_id not in self._exits:
            self._exits.add(item.trade_id)
            try:
                self.outcomes.update([trades.close(self._open, item, self.layout)])
            except UnreadableError as error:
                self._set_aside(str(error))

    def _line(self, line: TradeLine) -> None:
        name = trade_id = line.trade_id
        if line.fault:
            self._set_aside(line.fault)
        if line.entry is not None:
            ended = EARLIER_IN_THE_LOG if name in self.outcomes else None
            trade_id = trade_times.own_id(line, self._marks.get(name), UTC, ended)
            self._enter(trade_id, line, line.entry)
        if trade_id != name and name not in self._reused:
            self._reused.add(name)
            self._set_aside(f"the id {name} is used again, so later outcomes under it are left out")
        before = self.outcomes.get(trade_id)
        is_ambiguous = trade_id in self._reused
        if (
            line.outcome
            and not is_ambiguous
            and (not before or trades.adds_to(before, line.outcome))
        ):
            self.outcomes[trade_id] = line.outcome

    def _enter(self, trade_id: str, line: TradeLine, entry: Entry) -> None:
        if trade_id in self.entries:
            return
        self.entries[trade_id] = self.keep(entry)
        self._marks[trade_id] = redact_json({name: entry.get(name) for name in ("ts", "market")})
        if not line.is_settled:
            self.seen_open.add(trade_id)
            if line.join:
                self._open.setdefault(line.join, {})[trade_id] = entry

    def _set_aside(self, reason: str) -> None:
        self.set_aside, self.last_fault = self.set_aside + 1, reason

    @property
    def notices(self) -> list[str]:
        said = f"{self.set_aside:,} lines were set aside; the last: {self.last_fault}"
        return [said] if self.set_aside else []


def layout_of(source: Source) -> Layout:
    return source.desk.layout if source.desk else Layout()
