"""Over time: each kill's record, a belief's course, and the vetoes' savings."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import accumulate

from brain_daemon.core import evidence
from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind
from brain_daemon.core.verdicts import cite_of
from brain_daemon.services import kill_list, ledger
from brain_daemon.services.kill_list import Disproof
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import report
from brain_daemon.services.oversight.report import Figure
from brain_daemon.store import event_log, note_links, verdicts

_POINTS = 60
_FEWEST_DAYS, _MOST_DAYS = 14, 3650


class KillRecord(Disproof):
    comebacks: int  # Times that a check, a prompt or an agent brought it back.
    last_comeback: str | None
    notes: list[str]  # That still assert it.
    vetoes: int
    blocked: int  # Of those, live.
    vetoes_right: Figure
    saved: Figure


class KillRecords(Data):
    kills: list[KillRecord]


async def _kill_records(call: Call, _: Request) -> KillRecords:
    brain = call.brain
    comebacks, last, notes = Counter[str](), dict[str, str](), defaultdict[str, list[str]](list)
    for event in await brain.journal.log.read(event_log.replay, [Kind.KILL_CAUGHT]):
        comebacks.update(event.payload["kills"])
        last |= dict.fromkeys(event.payload["kills"], event.ts)
    for path, kill_id in await brain.index.read(note_links.marked):
        notes[kill_id].append(path)
    vetoes = await report.vetoes_by_cite(brain, await brain.journal.read(verdicts.bots), "")
    rows = [
        KillRecord(
            **dict(Disproof.of(kill)),
            comebacks=comebacks[kill.id],
            last_comeback=last.get(kill.id),
            notes=sorted(notes[kill.id]),
            vetoes=sum(group.trades for group in groups),
            blocked=sum(group.trades for group in groups if group.is_live),
            vetoes_right=scores.vetoes_right,
            saved=scores.saved,
        )
        for kill in await kill_list.in_force(brain)
        for groups in [vetoes.get(cite_of(kill), [])]
        for scores in [report.Scores.of(report.score_of(groups))]
    ]
    return KillRecords(kills=sorted(rows, key=lambda row: row.date, reverse=True))


class CourseRequest(Request):
    claim: Line


class Moment(Data):
    day: date
    confidence: float
    trust: float


class Course(Data):
    days: list[Moment]


async def _course(call: Call, request: CourseRequest) -> Course:
    """By the dates of the evidence that it has today, so what was withdrawn has no part."""
    belief = await ledger.named(call.brain, request.claim, by_a_part=True)
    today = date.fromisoformat(call.brain.today())
    earliest = today - timedelta(_MOST_DAYS)
    dated = [(min(max(date.fromisoformat(s.date), earliest), today), s) for s in belief.sources]
    first = min([today - timedelta(_FEWEST_DAYS), *(day - timedelta(1) for day, _ in dated)])
    even = {first + (today - first) * step // _POINTS for step in range(_POINTS + 1)}
    steps = {day - timedelta(back) for day, _ in dated[-_POINTS:] for back in (0, 1)}
    moments = []
    for day in sorted(even | steps):
        known = (source for since, source in dated if since <= day)
        posterior = evidence.posterior(known, day, belief.half_life)
        moments.append(Moment(day=day, confidence=posterior.confidence, trust=posterior.trust))
    return Course(days=moments)


class SavingsRequest(Request):
    bot: Line


class SavingsDay(Data):
    day: date
    total: float  # Up to that day's end.


class Savings(Data):
    days: list[SavingsDay]


async def _savings(call: Call, request: SavingsRequest) -> Savings:
    daily = defaultdict[date, float](float)
    for minute, saved in await call.brain.journal.read(verdicts.saved_by_minute, request.bot):
        daily[call.brain.day_of(datetime.fromisoformat(minute))] += saved
    days = sorted(daily)
    totals = accumulate(daily[day] for day in days)
    return Savings(
        days=[SavingsDay(day=d, total=round(t, 2)) for d, t in zip(days, totals, strict=True)]
    )


KILLS = Operation("kill_records", Request, KillRecords, OWNER_ONLY, _kill_records)
COURSE = Operation("belief_course", CourseRequest, Course, OWNER_ONLY, _course)
SAVINGS = Operation("savings", SavingsRequest, Savings, OWNER_ONLY, _savings)
