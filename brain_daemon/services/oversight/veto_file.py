"""Append each live veto of a logged trade to a file beside the log, for the bot to follow."""

import json
from dataclasses import dataclass, field

import anyio

from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.sources.log_files import Log
from brain_daemon.store import event_log, trade_log

_SHOWN = ("trade_id", "verdict", "mode", "block", "confidence", "cites", "reason")
_SLACK_BYTES = 65_536


@dataclass
class _Outbox:
    log: Log | None = None
    looked_up_to: int | None = None
    is_owed: bool = False
    turn: anyio.Lock = field(default_factory=anyio.Lock)


def owe(desk: Desk) -> None:
    desk.part(_Outbox).is_owed = True


def is_owed(desk: Desk) -> bool:
    outbox = desk.part(_Outbox)
    return outbox.is_owed or outbox.looked_up_to is None


async def send(brain: Brain, desk: Desk) -> None:
    """The verdict is logged first, so after a crash or an outage this is simply done again."""
    outbox, journal = desk.part(_Outbox), brain.journal
    async with outbox.turn:
        outbox.is_owed = True
        with brain.reporting(f"bot {desk.name} vetoes"):
            if outbox.looked_up_to is None:
                last = await journal.log.read(event_log.latest, Kind.VETOES_SENT, desk.name)
                outbox.looked_up_to = last.payload["up_to"] if last else 0
            newest = journal.last_event
            if due := await journal.log.read(
                trade_log.vetoes_to_send, desk.name, outbox.looked_up_to
            ):
                outbox.log = outbox.log or desk.open_log()
                lines = [_line(desk.name, verdict) for _, verdict in due]
                await off_loop(_append_once, outbox.log, lines)
                newest = max(newest, due[-1][0])
                await journal.commit(NewEvent(Kind.VETOES_SENT, {"up_to": newest}, actor=desk.name))
            outbox.looked_up_to, outbox.is_owed = newest, False


def _line(bot: str, verdict: trade_log.Logged) -> bytes:
    said = {"bot": bot, "ts": verdict.ts} | {name: verdict.payload[name] for name in _SHOWN}
    return json.dumps(said).encode() + b"\n"


def _append_once(log: Log, lines: list[bytes]) -> None:
    name, ending = log.name.veto_file, b""
    try:
        for file in log.folder.listing(name):
            span = min(file.size, sum(map(len, lines)) + _SLACK_BYTES)
            ending = log.folder.read(name, file.size - span, span)
        if unsent := [line for line in lines if line not in ending]:
            is_torn = ending[-1:] not in (b"", b"\n")
            log.folder.append(name, b"\n" * is_torn + b"".join(unsent))
    except UnavailableError as error:
        raise UnavailableError(f"A live veto cannot be written to {name}: {error}") from error
