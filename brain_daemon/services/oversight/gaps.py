"""What the audit last found for a bot. A gap stands, through restarts, until an audit ends it."""

from dataclasses import dataclass

from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.live_gates import Gate, Name
from brain_daemon.services import notifying
from brain_daemon.services.brain import Brain
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.store import event_log


class Count(Data):
    """Of a whole log."""

    ts: str
    lines: int
    trades: int
    unreadable: int


class Finding(Data):
    gap: str | None = None
    missing: list[str] = []  # The ids of trades with no verdict, or the first of them.
    count: Count | None = None
    blind: str | None = None  # Why the last look at the log failed.
    owes_a_full_count: bool = False


@dataclass
class _Known:
    finding: Finding | None = None


async def last(brain: Brain, desk: Desk) -> Finding:
    known = desk.part(_Known)
    if known.finding is None:
        event = await brain.journal.log.read(event_log.latest, Kind.AUDITED, desk.name)
        known.finding = known.finding or Finding(**event.payload if event else {})
    return known.finding


async def record(brain: Brain, desk: Desk, finding: Finding) -> None:
    known, before = desk.part(_Known), await last(brain, desk)
    if finding == before:
        return
    # Set first, so that a gap which cannot be logged still shuts the gate.
    known.finding = finding
    if finding.gap and not before.gap:
        await notifying.notify(brain, f"{desk.name}: gap in oversight", finding.gap)
    elif finding.blind and finding.owes_a_full_count and not before.owes_a_full_count:
        await notifying.notify(brain, f"{desk.name}: its log cannot be audited", finding.blind)
    await brain.journal.commit(NewEvent(Kind.AUDITED, finding.model_dump(), actor=desk.name))


async def gate(brain: Brain, desk: Desk) -> Gate:
    finding = await last(brain, desk)
    if finding.gap or finding.blind:
        return Gate(Name.AUDIT, False, finding.gap or f"the log cannot be audited: {finding.blind}")
    counted = f"; last counted in full on {finding.count.ts[:10]}" if finding.count else ""
    return Gate(Name.AUDIT, True, f"no gap is known{counted}")
