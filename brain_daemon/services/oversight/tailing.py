"""Follow each bot's log, and commit what its new lines amount to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import anyio

from brain_daemon.core import log_cursor
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.trades import OpenTrades
from brain_daemon.core.words import text_hash
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import desks, gates, intake, settling, veto_file
from brain_daemon.services.oversight.deciding import Bench
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.signals import Alarm, Progress, Topic
from brain_daemon.sources.log_tail import Step, Tail
from brain_daemon.sources.ssh_folder import UnreachableError
from brain_daemon.store import event_log

Trouble = Literal["missing", "unreachable", "unreadable"]


@dataclass
class Following:
    tail: Tail | None = None
    open_trades: OpenTrades | None = None
    trouble: Trouble | None = None
    # When the last look began that found nothing more to read.
    caught_up_at: datetime | None = None
    looks: int = 0
    steps: int = 0
    should_start_over: bool = False
    try_again: Alarm = field(default_factory=Alarm)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """One bot's fault stops no other."""
    forget_removed_bots(brain)
    for desk in desks.every(brain):
        await follow(brain, desk, progress, thorough=True)
        await settling.finish_all(brain, desk)


def forget_removed_bots(brain: Brain) -> None:
    for subject in [subject for subject in brain.problems if subject.startswith("bot ")]:
        if subject.split()[1] not in brain.settings.bots:
            brain.report(subject, None)


async def follow(brain: Brain, desk: Desk, progress: Progress, *, thorough: bool = False) -> None:
    following = desk.part(Following)
    async with brain.locks[f"bot {desk.name}"]:
        await settling.recover(brain, desk)
        was_in_trouble = following.trouble
        with brain.reporting(f"bot {desk.name}"):
            await _read_on(brain, desk, progress, thorough=thorough)
        with brain.reporting(f"bot {desk.name} verdicts"):
            await settling.release(brain, desk)
        if was_in_trouble and not following.trouble:
            brain.signals.announce(Topic.LOG_BACK)
    if veto_file.is_owed(desk):
        await veto_file.send(brain, desk)


async def _read_on(brain: Brain, desk: Desk, progress: Progress, *, thorough: bool) -> None:
    following = desk.part(Following)
    tail = following.tail = following.tail or await _resumed(brain, desk)
    if following.should_start_over:
        following.should_start_over = False
        tail.start_over()
    began, steps = brain.clock(), tail.steps(thorough=thorough)
    this_pass = intake.Pass(following.caught_up_at)
    while step := await _next(desk, steps):
        await _commit(brain, desk, step, this_pass)
        following.steps += 1
        if step.cursor and step.bytes_left:
            read = step.cursor[-1].offset // 1000
            progress(f"Reading {desk.name}'s log, in kB", read, read + step.bytes_left // 1000)
    following.caught_up_at, following.looks = began, following.looks + 1
    following.trouble = None if tail.found.current else "missing"
    if following.trouble:
        raise UnavailableError(
            f"{desk.name}'s log {desk.settings.log} cannot be read: there is no such file "
            "yet. It is followed as soon as there is."
        )
    if tail.faults:
        raise UnavailableError(f"{desk.name}: {tail.faults[0]}")


async def wait_for_lines(desk: Desk) -> bool:
    """False when the log cannot be watched just now."""
    following = desk.part(Following)
    if following.tail is None or following.trouble in ("unreachable", "unreadable"):
        return False
    log = following.tail.log
    # A wait on a server takes up the connection, which `sync` may want.
    seconds = 1 if log.name.host else min(3, desk.settings.deadline_seconds / 2)
    try:
        await off_loop(log.folder.wait, log.name.name, following.tail.signature, seconds)
    except BrainError:
        return False
    return True


async def _next(desk: Desk, steps: Iterator[Step]) -> Step | None:
    try:
        return await off_loop(next, steps, None)
    except UnavailableError as error:
        is_away = isinstance(error, UnreachableError)
        desk.part(Following).trouble = "unreachable" if is_away else "unreadable"
        raise UnavailableError(f"{desk.name}'s log cannot be read: {error}") from error


def _read_with(desk: Desk) -> str:
    """Another path or layout has the log read again, for the lines that were set aside."""
    return text_hash(desk.settings.log + desk.layout.fingerprint)[:12]


async def _resumed(brain: Brain, desk: Desk) -> Tail:
    kept: dict[str, Any] = {}
    for actor in (desk.name, f"{desk.name}/rotated"):
        last = await brain.journal.log.read(event_log.latest, Kind.LOG_READ, actor)
        kept |= last.payload if last and last.payload["read_with"] == _read_with(desk) else {}
    rotated = {name: log_cursor.restored(marks) for name, marks in kept.get("rotated", {}).items()}
    return Tail(desk.open_log(), log_cursor.restored(kept.get("cursor", log_cursor.START)), rotated)


async def _commit(brain: Brain, desk: Desk, step: Step, this_pass: intake.Pass) -> None:
    """The verdicts and the cursor commit together."""
    following, journal = desk.part(Following), brain.journal
    items = await off_loop(intake.read, step.lines, desk.layout)
    # Taken out meanwhile, so that what a failed commit did to them is forgotten.
    open_trades, following.open_trades = following.open_trades, None
    if open_trades is None:
        open_trades = await journal.log.read(intake.open_trades, desk.name)
    known = await journal.log.read(intake.look_up, desk, items)
    bench = await Bench.sit(brain, desk)
    taken = intake.Intake(desk, bench, known, open_trades, this_pass, step)
    await off_loop(taken.take, items)
    # Read again, these lines would make no events, so what follows from them cannot wait for that.
    with anyio.CancelScope(shield=True):
        await journal.commit(*taken.events, *_position(desk, step))
        following.open_trades = open_trades
        desk.pending |= {case.trade_id: case for case in taken.waiting}
        for case in taken.cut_short:
            desk.pending.pop(case.trade_id, None)
            if case.thinking:
                case.thinking.cancel()
        if any(event.payload.get("block") for event in taken.events):
            veto_file.owe(desk)
        if any(event.type == Kind.OUTCOME for event in taken.events):
            await gates.update_record(brain, desk)
    if taken.events:
        brain.signals.announce(Topic.TRADES)


def _position(desk: Desk, step: Step) -> Iterator[NewEvent]:
    read_with = {"read_with": _read_with(desk)}
    if step.cursor:
        yield NewEvent(Kind.LOG_READ, {**read_with, "cursor": step.cursor}, actor=desk.name)
    if step.rotated:
        rotated = {**read_with, "rotated": step.rotated}
        yield NewEvent(Kind.LOG_READ, rotated, actor=f"{desk.name}/rotated")
