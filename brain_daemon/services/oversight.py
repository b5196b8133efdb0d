"""Follow the bots' logs, and give each trade one paper verdict by the kill rules."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from brain_daemon.core import trades
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.kills import Kill
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.core.words import text_hash
from brain_daemon.services import kill_list
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.settings.schema import BotSettings, is_remote
from brain_daemon.sources import log_tail
from brain_daemon.sources.log_tail import Cursor
from brain_daemon.store import event_log, verdicts
from brain_daemon.store.database import Connection

_EXCERPT_CHARS = 500


@dataclass
class _Cursors:
    # By bot: the settings that the log was read with, and how far.
    known: dict[str, tuple[dict[str, Any], Cursor]] = field(default_factory=dict)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """One bot's fault stops no other."""
    bots = brain.settings.bots
    for subject in [s for s in brain.problems if s.startswith("bot ") and s[4:] not in bots]:
        brain.report(subject, None)
    for name, bot in bots.items():
        with brain.reporting(f"bot {name}"):
            async with brain.locks[f"bot {name}"]:
                await _follow(brain, name, bot, progress)


async def _follow(brain: Brain, name: str, bot: BotSettings, progress: Progress) -> None:
    if is_remote(bot.log):
        raise BrainError(
            f"bots.{name}.log is on another machine, and only local logs are followed. "
            "Copy it here, with rsync for example."
        )
    cursor, done = await _cursor(brain, name, bot), 0
    while True:
        try:
            batch = await off_loop(log_tail.read_lines, Path(bot.log), cursor)
        except OSError as error:
            raise UnavailableError(
                f"{name}'s log {bot.log} cannot be read: {error.strerror}"
            ) from error
        if batch.cursor == cursor:
            return
        kills = await kill_list.in_force(brain)
        events: list[NewEvent] = await off_loop(list, _judged(name, bot.fields, batch.lines, kills))
        events += await brain.journal.log.read(_reused_ids, name, events)
        position = {"settings": bot.model_dump(), "cursor": asdict(batch.cursor)}
        # The verdicts and the cursor commit together, so no trade is skipped or judged twice.
        await brain.journal.commit(*events, NewEvent(Kind.LOG_READ, position, actor=name))
        cursor, done = batch.cursor, done + len(batch.lines)
        brain.state(_Cursors).known[name] = (bot.model_dump(), cursor)
        progress(f"Judging {name}'s trades", done, done)


async def _cursor(brain: Brain, name: str, bot: BotSettings) -> Cursor:
    """A new path or mapping has the log read again, for the lines that were set aside."""
    known = brain.state(_Cursors).known
    if name not in known:
        last = await brain.journal.log.read(event_log.latest, Kind.LOG_READ, name)
        known[name] = (
            (last.payload["settings"], Cursor(**last.payload["cursor"])) if last else ({}, Cursor())
        )
    settings, cursor = known[name]
    return cursor if settings == bot.model_dump() else Cursor()


def _event(kind: Kind, bot: str, key: str, payload: dict[str, Any]) -> NewEvent:
    return NewEvent(kind, payload, actor=bot, dedupe_key=f"{kind}:{bot}:{key}")


def _set_aside(bot: str, text: str, reason: str) -> NewEvent:
    excerpt = redacted(text[: 4 * _EXCERPT_CHARS])[:_EXCERPT_CHARS]
    record = {"reason": redacted(reason), "line": excerpt}
    return _event(Kind.LINE_SET_ASIDE, bot, text_hash(text)[:24], record)


def _judged(
    bot: str, mapping: Mapping[str, str], lines: Sequence[log_tail.Line], kills: Sequence[Kill]
) -> Iterator[NewEvent]:
    for line in lines:
        text = line.data.decode("utf-8-sig", "replace").strip()
        if not text:
            continue
        try:
            if line.oversized:
                raise UnreadableError(f"longer than {log_tail.MAX_LINE_BYTES} bytes")
            trade = trades.read_line(text, mapping)
        except UnreadableError as error:
            yield _set_aside(bot, text, str(error))
            continue
        if trade.fault:
            yield _set_aside(bot, text, trade.fault)
        if trade.entry is not None:
            yield _event(Kind.VERDICT, bot, trade.trade_id, _verdict(trade, trade.entry, kills))
        if trade.outcome is not None:
            key = f"{trade.trade_id}:{trade.outcome['pnl']}:{trade.outcome['won']}"
            yield _event(
                Kind.OUTCOME, bot, key, {"trade_id": trade.trade_id, "outcome": trade.outcome}
            )


def _reused_ids(db: Connection, bot: str, events: Sequence[NewEvent]) -> list[NewEvent]:
    """An open entry at another time, under an id that has a verdict, would get none unseen."""
    first_times: dict[str | None, Any] = {}
    reports = []
    for new in (event for event in events if event.type == Kind.VERDICT):
        entry, key = new.payload["trade"], new.dedupe_key
        if key not in first_times:
            first = event_log.by_key(db, key or "") or new
            first_times[key] = first.payload["trade"].get("ts")
        if entry.get("ts") != first_times[key] and not new.payload["resolved"]:
            reason = f"the id {new.payload['trade_id']} was used for an earlier trade"
            reports.append(_set_aside(bot, json.dumps(entry), reason))
    return reports


def _verdict(
    trade: trades.TradeLine, entry: dict[str, Any], kills: Sequence[Kill]
) -> dict[str, Any]:
    ruling = trades.apply_rules(kills, entry)
    reasons = [f"{kill.rule}: {kill.why or kill.claim}" for kill in ruling.broken]
    return {
        "trade_id": trade.trade_id,
        "resolved": trade.outcome is not None,
        "verdict": ruling.verdict,
        "mode": "paper",
        "confidence": ruling.confidence,
        "cites": [f"{KILL_LIST}#{kill.claim}" for kill in ruling.broken],
        "reason": "; ".join(reasons) or "no kill rule matches",
        "rules_skipped": ruling.undecided,
        "trade": redact_json(entry),
    }


class Outcome(BaseModel):
    pnl: float | None
    won: bool | None


class Verdict(BaseModel):
    bot: str
    trade_id: str
    ts: str
    verdict: str
    mode: str
    confidence: float
    cites: list[str]
    reason: str
    rules_skipped: dict[str, str]
    trade: dict[str, Any]
    outcome: Outcome | None


class VerdictsRequest(Request):
    bot: Line | None = None
    limit: int = Field(50, ge=1, le=1_000_000)


class VerdictsReply(BaseModel):
    verdicts: list[Verdict]


async def _verdicts(call: Call, request: VerdictsRequest) -> VerdictsReply:
    rows = await call.brain.journal.read(verdicts.newest, request.bot, request.limit)
    bots = call.brain.settings.bots
    if not rows and request.bot is not None and request.bot not in bots:
        raise BrainError(
            f"There is no bot {request.bot!r}. The config has: {', '.join(bots) or 'none'}."
        )
    return VerdictsReply(verdicts=await off_loop(lambda: [Verdict(**row) for row in rows]))


VERDICTS = Operation("verdicts", VerdictsRequest, VerdictsReply, OWNER_ONLY, _verdicts)
