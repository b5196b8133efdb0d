"""The exam: can recall still find, and a model still answer, what the notes are known to say?"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from brain_daemon.core.briefing import MEASURES
from brain_daemon.core.data import Data
from brain_daemon.core.events import Event, Kind, NewEvent, timestamp
from brain_daemon.core.exam import marking
from brain_daemon.core.exam.admission import Ruling
from brain_daemon.core.exam.marking import Results
from brain_daemon.core.exam.paper import Question
from brain_daemon.core.places import EXAM
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.services import embedding, hearing, model_care, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.nightly import questions
from brain_daemon.services.nightly.sitting import Sitting
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log

_WEEK = timedelta(7)
_HISTORY = 60


async def run(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    await hearing.require_current(brain, progress)
    await embedding.catch_up(brain, progress)
    earlier = await brain.journal.log.read(event_log.last_few, Kind.EXAM_SAT, _HISTORY)
    model = brain.settings.models.reason
    sitting = Sitting(brain, await model_care.why_not_generating(brain, model, by_hand=by_hand))
    retired = await questions.retire(brain)
    last = datetime.fromisoformat(earlier[0].ts) if earlier else brain.clock()
    since = min(last, brain.clock() - timedelta(1))
    rulings = await questions.propose(brain, since, sitting.no_model, sitting.notices)
    listed, faults = await questions.read(brain)
    asked = [one for one in listed if not one.has_expired(brain.today())]
    results = {}
    for question in asked:
        results[question.id] = await sitting.put(question)
        progress("Sitting the exam", len(results), len(asked))
    [sat] = await brain.journal.commit(NewEvent(Kind.EXAM_SAT, {"results": results}))
    flags = [*_drops(asked, results, earlier), *_too_easy(brain, [sat.event, *earlier])]
    await proposing.keep_only(brain, Matter.EXAM_FLAG, flags)
    notices = [*faults, *sitting.notices]
    notices += [f"Answers were not scored: {sitting.no_model}."] * bool(sitting.no_model and asked)
    return {
        "questions": len(asked),
        **{measure: marking.scores(results, measure) for measure in MEASURES},
        "entered": rulings[Ruling.ENTERS],
        "for_review": rulings[Ruling.WAITS],
        "dropped": retired + rulings[Ruling.EXPIRED] + rulings[Ruling.DUPLICATE],
        "misses": _misses(asked, results),
        "flags": [flag.summary for flag in flags],
        "notices": list(dict.fromkeys(notices)),
    }


def _misses(asked: Sequence[Question], results: Results) -> list[dict[str, Any]]:
    return [
        {"question": one.text, "answer": one.answer, "missed_by": by, "said": result.get("said")}
        for one in asked
        for result in [results.get(one.id, {})]
        if (by := [measure for measure in MEASURES if marking.passed(result, measure) is False])
    ]


def _drops(asked: Sequence[Question], results: Results, earlier: Sequence[Event]) -> list[Proposal]:
    before, wording = [one.payload["results"] for one in earlier], {q.id: q.text for q in asked}
    lost = {m: found for m in MEASURES if (found := marking.dropped(results, before, m))}
    every = sorted({question for found in lost.values() for question in found})
    summary = (
        f"The exam has dropped ({', '.join(lost)}): it now misses {len(every)} that it used to get"
    )
    item = Proposal(
        proposal_id(Matter.EXAM_FLAG, *every),
        Matter.EXAM_FLAG,
        summary,
        [wording[question] for question in every],
        subject={"is_private": True},  # The owner's own questions may be about anything.
        weight=2,
    )
    return [item] if lost else []


def _too_easy(brain: Brain, sittings: Sequence[Event]) -> list[Proposal]:
    """An exam that nothing fails, and that never changes, has stopped measuring."""
    start = timestamp(brain.clock() - _WEEK + timedelta(hours=1))
    week = [one.payload["results"] for one in sittings if one.ts > start]
    before = next((one.payload["results"] for one in sittings if one.ts <= start), None)
    if before is None or any(marking.has_a_miss(one) or set(one) - set(before) for one in week):
        return []
    summary = f"A week with no miss and no new question. Add harder ones to {EXAM}"
    year, number, _ = brain.day_of(brain.clock()).isocalendar()
    return [Proposal(proposal_id(Matter.EXAM_FLAG, year, number), Matter.EXAM_FLAG, summary)]


class Score(Data):
    n: int
    right: int
    score: float
    mrr: float | None = None


class SittingRow(Data):
    ts: str
    questions: int
    keywords: Score | None
    hybrid: Score | None
    answers: Score | None

    @classmethod
    def of(cls, sat: Event) -> "SittingRow":
        results = sat.payload["results"]
        scores = {measure: marking.scores(results, measure) for measure in MEASURES}
        return cls.model_validate({"ts": sat.ts, "questions": len(results), **scores})


class ExamReply(Data):
    file: str = EXAM
    sittings: list[SittingRow]
    misses: list[dict[str, Any]]
    notices: list[str]


async def _results(call: Call, _: Request) -> ExamReply:
    sittings = await call.brain.journal.log.read(event_log.last_few, Kind.EXAM_SAT, _HISTORY)
    listed, faults = await questions.read(call.brain)
    misses = _misses(listed, sittings[0].payload["results"]) if sittings else []
    return ExamReply(sittings=list(map(SittingRow.of, sittings)), misses=misses, notices=faults)


RESULTS = Operation("exam", Request, ExamReply, OWNER_ONLY, _results)
