"""The daily snapshots of the vitals, and `health tune`, which draws the lines from them."""

from datetime import timedelta

from brain_daemon.core import vitals
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.vitals import DAYS_TO_TUNE, DEFAULT_LINES, Lines, State
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.store import event_log

_TUNED_ON_DAYS = 180


class Point(Data):
    value: float | None
    n: int
    state: State


class Snapshot(Data):
    day: str
    verdict: str
    vitals: dict[str, Point]
    actions: list[str]


async def snapshots(brain: Brain, days: int) -> list[Snapshot]:
    """Each day's last, the oldest first."""
    first = brain.day_of(brain.clock() - timedelta(days)).isoformat()
    logged = await brain.journal.log.read(event_log.replay, [Kind.HEALTH_MEASURED])
    by_day = {event.payload["day"]: event.payload for event in logged}
    return [Snapshot(**by_day[day]) for day in sorted(by_day) if first < day <= brain.today()]


async def tuned_lines(brain: Brain) -> dict[str, Lines]:
    last = await brain.journal.log.read(event_log.latest, Kind.HEALTH_TUNED)
    return {name: Lines(*lines) for name, lines in last.payload["lines"].items()} if last else {}


class TuneRequest(Request):
    reset: bool = False


class Drawn(Data):
    warn: float
    critical: float
    lines: str
    days: int  # On which the vital was known.


class TuneReply(Data):
    vitals: dict[str, Drawn]


async def _tune(call: Call, request: TuneRequest) -> TuneReply:
    record = await snapshots(call.brain, _TUNED_ON_DAYS)
    points = {name: [day.vitals[name] for day in record] for name in DEFAULT_LINES}
    known = {
        name: [point.value or 0 for point in daily if point.state != State.UNKNOWN]
        for name, daily in points.items()
    }
    own = {
        name: vitals.tuned(values, DEFAULT_LINES[name])
        for name, values in known.items()
        if len(values) >= DAYS_TO_TUNE and not request.reset
    }
    if not own and not request.reset:
        raise BrainError(
            f"Tuning needs {DAYS_TO_TUNE} days on which a vital was known, and the most that any "
            f"has is {max(map(len, known.values()))}. The daemon records one snapshot a day."
        )
    await call.brain.journal.commit(NewEvent(Kind.HEALTH_TUNED, {"lines": own}, Channel.OWNER))
    return TuneReply(
        vitals={
            name: Drawn(
                **own.get(name, default)._asdict(),
                lines="tuned" if name in own else "default",
                days=len(known[name]),
            )
            for name, default in DEFAULT_LINES.items()
        }
    )


TUNE = Operation("health_tune", TuneRequest, TuneReply, OWNER_ONLY, _tune)
