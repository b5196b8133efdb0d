"""What the brain keeps at hand for each bot. All of it can be read again from `events.db`."""

from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from difflib import get_close_matches
from functools import cached_property
from typing import Literal, TypeVar, cast
from zoneinfo import ZoneInfo

import anyio

from brain_daemon.core.errors import UsageError
from brain_daemon.core.trades import Entry, Layout
from brain_daemon.services.brain import Brain
from brain_daemon.settings.schema import BOTS_IN_SCOPE, BotSettings
from brain_daemon.sources.log_files import Log

_T = TypeVar("_T")
Route = Literal["log", "check_trade"]


@dataclass
class Case:
    """A trade that has no verdict yet."""

    trade_id: str
    entry: Entry
    route: Route
    deadline: datetime | None  # None when it is late.
    was_open: bool = True
    # The log has more to read, and its outcome may be there already.
    is_held: bool = False
    thinking: anyio.CancelScope | None = None

    @cached_property
    def turn(self) -> anyio.Lock:
        return anyio.Lock()


@dataclass(eq=False)
class Desk:
    name: str
    settings: BotSettings
    layout: Layout
    zone: tzinfo
    other_logs: list[str]
    pending: dict[str, Case] = field(default_factory=dict)
    _logs: list[Log] = field(default_factory=list)
    _parts: dict[type, object] = field(default_factory=dict)

    def part(self, kind: type[_T]) -> _T:
        """One service's own memory of this bot, made on first use."""
        if kind not in self._parts:
            self._parts[kind] = kind()
        return cast("_T", self._parts[kind])

    @property
    def is_in_scope(self) -> bool:
        chosen = self.settings.in_scope
        return self.name in BOTS_IN_SCOPE if chosen is None else chosen

    def open_log(self) -> Log:
        """Each has a connection of its own."""
        bot = self.settings
        self._logs.append(Log.at(bot.log, bot.ssh_options, bot.rotated, self.other_logs))
        return self._logs[-1]

    def close(self) -> None:
        for log in self._logs:
            log.folder.close()


@dataclass
class _Desks:
    by_name: dict[str, Desk] = field(default_factory=dict)
    made_from: dict[str, BotSettings] | None = None

    def close(self) -> None:
        for one in self.by_name.values():
            one.close()


def every(brain: Brain) -> list[Desk]:
    """Those of the bots in the config."""
    return [desk(brain, name) for name in brain.settings.bots]


def known_names(brain: Brain) -> list[str]:
    return list(dict.fromkeys([*brain.settings.bots, *BOTS_IN_SCOPE]))


def desk(brain: Brain, name: str) -> Desk:
    desks, bots = brain.state(_Desks), brain.settings.bots
    if desks.made_from is None:
        brain.on_close.callback(desks.close)
    if desks.made_from is not bots:
        for old in [old for old in desks.by_name.values() if old.settings != bots.get(old.name)]:
            desks.by_name.pop(old.name).close()
        desks.made_from = bots
    if name not in desks.by_name:
        desks.by_name[name] = _made(brain, name)
    return desks.by_name[name]


def _made(brain: Brain, name: str) -> Desk:
    bots = brain.settings.bots
    if name not in known_names(brain):
        raise UsageError(unknown(brain, name))
    # A bot that is in scope from the start may ask before the config names its log.
    bot = bots.get(name) or BotSettings.model_construct(log="")
    layout = Layout(
        bot.fields,
        tuple(bot.key),
        tuple(bot.join),
        bot.exit_when,
        bot.skip_when,
        tuple(bot.outcome_fields),
    )
    zone = ZoneInfo(bot.timezone) if bot.timezone else brain.zone
    return Desk(name, bot, layout, zone, [other.log for other in bots.values()])


def unknown(brain: Brain, name: str) -> str:
    close = get_close_matches(name.casefold(), known_names(brain), 1)
    hint = (
        f"Did you mean {close[0]}?" if close else "A bot needs a [bots.NAME] table in the config."
    )
    return f"There is no bot {name[:80]!r}. {hint}"


def chosen(brain: Brain, name: str | None) -> list[Desk]:
    return [desk(brain, name)] if name else every(brain)


def cap(brain: Brain, of: Desk) -> float:
    own = of.settings.veto_cap
    return brain.settings.oversight.veto_cap if own is None else own
