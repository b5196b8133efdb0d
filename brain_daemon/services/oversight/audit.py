"""Count each log where it is written, apart from the tailer, and compare with the verdicts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import anyio

from brain_daemon.core import trades
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.events import timestamp
from brain_daemon.core.trades import BadLine, Layout
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import desks, gaps
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.oversight.gaps import Count, Finding
from brain_daemon.services.oversight.tailing import Following
from brain_daemon.services.signals import Progress
from brain_daemon.sources.log_files import Found, Log
from brain_daemon.store import trade_log
from brain_daemon.waiting import Lock

_END_BYTES = 256_000
_LOOKED_UP_AT_ONCE = 500
_IDS_KEPT = 200
# So many bad lines in a row mean that the bot has changed its format.
_UNREADABLE_RUN = 10
_PATIENCE_SECONDS = 5


@dataclass
class _Auditor:
    log: Log | None = None
    checked: Found | None = None  # The files as they were at the last look with nothing amiss.
    turn: Lock = field(default_factory=Lock)


@dataclass
class _Counter:
    layout: Layout
    lines: int = 0
    unreadable: int = 0
    unreadable_run: int = 0
    last_fault: str = ""
    seen: set[int] = field(default_factory=set)

    def entries(self, lines: Iterable[bytes]) -> Iterator[str]:
        """Each trade's id, once."""
        for line in lines:
            self.lines += bool(line.strip())
            for item in trades.read_line(line, self.layout):
                if isinstance(item, BadLine):
                    self.unreadable += 1
                    self.unreadable_run, self.last_fault = self.unreadable_run + 1, item.reason
                    continue
                if item.entry is not None:  # Outcomes may still be readable when entries are not.
                    self.unreadable_run = 0
                if item.entry is not None and hash(item.trade_id) not in self.seen:
                    self.seen.add(hash(item.trade_id))
                    yield item.trade_id


async def look(
    brain: Brain, desk: Desk, progress: Progress, *, in_full: bool, forgive: bool = False
) -> None:
    """With `forgive`, trades that went missing and are no longer in the log are given up."""
    auditor = desk.part(_Auditor)
    async with auditor.turn:
        before = await gaps.last(brain, desk)
        in_full = in_full or before.owes_a_full_count
        try:
            finding = await _look(brain, desk, before, progress, in_full=in_full, forgive=forgive)
            if before.gap and not finding.gap and not in_full:
                finding = await _look(brain, desk, before, progress, in_full=True, forgive=False)
        except BrainError as error:
            finding = before.model_copy(update={"blind": str(error), "owes_a_full_count": in_full})
        if finding.missing and not before.missing:
            desk.part(Following).should_start_over = True
        await gaps.record(brain, desk, finding)


async def _look(
    brain: Brain, desk: Desk, before: Finding, progress: Progress, *, in_full: bool, forgive: bool
) -> Finding:
    auditor, counter = desk.part(_Auditor), _Counter(desk.layout)
    log = auditor.log = auditor.log or desk.open_log()
    found = await off_loop(log.find)
    if not found.in_order:
        raise UnavailableError(f"there is no {desk.settings.log}")
    if found == auditor.checked and not in_full and not (before.gap or before.blind):
        return before
    ids = counter.entries(_whole(log, found) if in_full else _ends(log, found))
    suspects = dict.fromkeys([] if forgive else before.missing)
    while some := await off_loop(lambda: list(islice(ids, _LOOKED_UP_AT_ONCE))):
        suspects |= dict.fromkeys(await _unjudged(brain, desk, some))
        progress(f"Counting {desk.name}'s log", counter.lines, counter.lines)
    if suspects:
        await _let_the_tailer_finish(brain, desk, progress)
    missing = await _unjudged(brain, desk, suspects)
    auditor.checked = found
    count = Count(
        ts=timestamp(brain.clock()),
        lines=counter.lines,
        trades=len(counter.seen),
        unreadable=counter.unreadable,
    )
    gap = None
    if missing:
        is_more = len(missing) >= _IDS_KEPT and not in_full
        gap = (
            f"{'at least ' * is_more}{len(missing):,} of its trades got no verdict ({missing[0]}…)"
        )
    elif counter.unreadable_run >= _UNREADABLE_RUN:
        gap = f"the last lines of its log cannot be read: {counter.last_fault}"
    return Finding(gap=gap, missing=missing[:_IDS_KEPT], count=count if in_full else before.count)


def _whole(log: Log, found: Found) -> Iterator[bytes]:
    return (line for file in found.in_order for line in log.lines(file))


def _ends(log: Log, found: Found) -> Iterator[bytes]:
    """Of the log, and of the copy before it, which a rotation may just have made."""
    for file in found.in_order[-2:]:
        if not file.is_compressed:
            yield from log.lines(file, max(0, file.size - _END_BYTES))


async def _unjudged(brain: Brain, desk: Desk, ids: Iterable[str]) -> list[str]:
    """One that the model is still thinking about is not missing."""
    now, names = brain.clock(), list(ids)
    thinking = {name for name, case in desk.pending.items() if now <= (case.deadline or now)}
    lacking = await brain.journal.log.read(trade_log.unjudged, desk.name, names)
    return [name for name in lacking if name not in thinking]


async def _let_the_tailer_finish(brain: Brain, desk: Desk, progress: Progress) -> None:
    """A line of a moment ago is no gap, and nor is a backlog that is being worked through."""
    following = desk.part(Following)
    # The look that is under way may have begun before those lines were written.
    enough, steps, moved_at = following.looks + 2, following.steps, anyio.current_time()
    following.try_again.ring()  # After an outage it may be resting between two tries.
    while brain.workers and following.looks < enough:
        if following.steps != steps:
            steps, moved_at = following.steps, anyio.current_time()
            progress(f"Waiting for {desk.name}'s verdicts", 0, 0)
        elif anyio.current_time() - moved_at > _PATIENCE_SECONDS * (4 if following.trouble else 1):
            return
        await anyio.sleep(0.1)


class BotAudit(Data):
    bot: str
    ok: bool
    says: str
    missing: list[str]
    lines: int | None  # None when the log could not be counted.
    trades: int | None
    unreadable: int | None


class AuditReply(Data):
    bots: list[BotAudit]


async def run(
    brain: Brain, progress: Progress, bot: str | None = None, *, forgive: bool = False
) -> AuditReply:
    rows = []
    for desk in desks.chosen(brain, bot):
        earlier = (await gaps.last(brain, desk)).count
        await look(brain, desk, progress, in_full=True, forgive=forgive)
        finding, gate = await gaps.last(brain, desk), await gaps.gate(brain, desk)
        count = finding.count if finding.count is not earlier else None
        rows.append(
            BotAudit(
                bot=desk.name,
                ok=gate.is_open,
                says="every trade has a verdict" if gate.is_open else gate.says,
                missing=finding.missing,
                lines=count.lines if count else None,
                trades=count.trades if count else None,
                unreadable=count.unreadable if count else None,
            )
        )
    return AuditReply(bots=rows)


async def recheck_gaps(brain: Brain, progress: Progress) -> None:
    for desk in desks.every(brain):
        if not (await gaps.gate(brain, desk)).is_open:
            await look(brain, desk, progress, in_full=False)


class AuditRequest(Request):
    bot: Line | None = None
    accept_loss: bool = False


async def _audit(call: Call, request: AuditRequest) -> AuditReply:
    return await run(call.brain, call.progress, request.bot, forgive=request.accept_loss)


AUDIT = Operation("oversight_audit", AuditRequest, AuditReply, OWNER_ONLY, _audit)
