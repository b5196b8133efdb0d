"""`drift`: have the assistant's replies moved away from how they were? It only ever advises."""

from datetime import date, timedelta
from typing import Any, Literal

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import NotFoundError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.learning import drift_classifier
from brain_daemon.core.learning.drift import MEANING, Baseline, Day, Distance
from brain_daemon.core.learning.drift_classifier import Classifier, Distances
from brain_daemon.services import operation
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.learning import sampling
from brain_daemon.services.notifying import notify
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.settings.schema import DriftSettings
from brain_daemon.store import event_log

ADVISORY = "This is advisory: it measures wording, can be wrong, and changes nothing."
_TRAITS_NAMED = 3
_NOTABLE_SHIFT = 2
_NEWS_DAYS = 3


class Aspect(Data):
    score: float
    line: float
    moved: list[str]

    @classmethod
    def of(cls, distance: Distance) -> "Aspect":
        largest = sorted(distance.shifts.items(), key=lambda item: -abs(item[1]))[:_TRAITS_NAMED]
        moved = [
            f"{t} {'up' if by > 0 else 'down'}" for t, by in largest if abs(by) >= _NOTABLE_SHIFT
        ]
        return cls(score=round(distance.score, 2), line=round(distance.line, 2), moved=moved)


class DayRow(Data):
    day: str
    replies: int
    in_baseline: bool
    aspects: dict[str, Aspect]
    drifted: bool | None  # None while there is no baseline to hold it against.
    label: Literal["drifted", "fine"] | None


class Trial(Data):
    classifier: float
    line: float


class Drift(Data):
    advisory: str = ADVISORY
    enabled: bool
    baseline_days: int
    baseline_needs: int
    decided_by: Literal["line", "classifier"]
    labels: int
    cross_validation: Trial | None
    days: list[DayRow]  # The newest first.
    notices: list[str]


async def _labels(brain: Brain) -> dict[str, bool]:
    events = await brain.journal.log.read(event_log.replay, [Kind.DAY_LABELLED])
    last = {event.actor or "": event.payload["drifted"] for event in events}
    return {day: label for day, label in last.items() if label is not None}


def _assess(days: list[Day], labels: dict[str, bool], settings: DriftSettings) -> Drift:
    start = str(settings.baseline_from or "")
    usual = [day for day in days if day.day >= start and not labels.get(day.day)]
    usual = usual[: settings.baseline_days]
    baseline = Baseline(usual if len(usual) == settings.baseline_days else [])
    distances: dict[str, Distances] = {day.day: baseline.distances(day) for day in days}
    known = {day: label for day, label in labels.items() if distances.get(day)}
    classifier = None
    if drift_classifier.has_enough(given := list(known.values())):
        classifier = Classifier([distances[day] for day in known], given)
    winner = classifier if classifier and classifier.trial.is_won else None
    has_drifted = winner.says_drifted if winner else drift_classifier.is_past_a_line
    rows = [
        DayRow(
            day=day.day,
            replies=day.replies,
            in_baseline=day in usual,
            aspects={name: Aspect.of(one) for name, one in distances[day.day].items()},
            drifted=has_drifted(distances[day.day]) if distances[day.day] else None,
            label=None if day.day not in labels else "drifted" if labels[day.day] else "fine",
        )
        for day in reversed(days)
    ]
    is_style_only = bool(days) and MEANING not in (distances[days[-1].day] or days[-1].traits)
    return Drift(
        enabled=settings.enabled,
        baseline_days=len(usual),
        baseline_needs=settings.baseline_days,
        decided_by="classifier" if winner else "line",
        labels=len(known),
        cross_validation=Trial(**classifier.trial._asdict()) if classifier else None,
        days=rows,
        notices=["Only style is compared: meaning needs the built-in embedder."] * is_style_only,
    )


async def _standing(brain: Brain) -> Drift:
    days, labels = await sampling.sampled(brain), await _labels(brain)
    return await off_loop(_assess, days, labels, brain.settings.drift)


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    new, notices = await sampling.catch_up(brain, progress)
    found = await _standing(brain)
    recent = str(date.fromisoformat(brain.today()) - timedelta(_NEWS_DAYS))
    alarming = [row for row in found.days if row.drifted and not row.in_baseline]
    alarms = [row for row in alarming if row.day in new]
    await brain.journal.commit(*(NewEvent(Kind.DRIFT_SEEN, actor=row.day) for row in alarms))
    # A change that lasts is told once, and not every morning.
    if alarms and alarms[0].day >= recent and not _goes_on(found.days, new):
        moved = ", ".join(m for aspect in alarms[0].aspects.values() for m in aspect.moved)
        await notify(
            brain, "the assistant may have drifted", f"{alarms[0].day}: {moved}. {ADVISORY}"
        )
    return {
        "days_sampled": len(new),
        "days_drifted": len(alarms),
        "notices": [*notices, *found.notices, ADVISORY],
    }


def _goes_on(days: list[DayRow], new: list[str]) -> bool:
    return bool(next((row.drifted for row in days if row.day not in new), False))


class DriftRequest(Request):
    limit: int = Field(14, ge=1, le=100_000)


async def _drift(call: Call, request: DriftRequest) -> Drift:
    found = await _standing(call.brain)
    return found.model_copy(update={"days": found.days[: request.limit]})


class LabelRequest(Request):
    day: operation.Day
    label: Literal["drifted", "fine", "none"]


async def _label(call: Call, request: LabelRequest) -> Drift:
    brain, day = call.brain, request.day.isoformat()
    if all(sampled.day != day for sampled in await sampling.sampled(brain)):
        raise NotFoundError(f"{day} has no sample. `brainctl drift` lists the days that have one.")
    label = {"drifted": {"drifted": True, "fine": False}.get(request.label)}
    await brain.journal.commit(NewEvent(Kind.DAY_LABELLED, label, Channel.OWNER, actor=day))
    found = await _standing(brain)
    return found.model_copy(update={"days": [row for row in found.days if row.day == day]})


DRIFT = Operation("drift", DriftRequest, Drift, OWNER_ONLY, _drift)
LABEL = Operation("drift_label", LabelRequest, Drift, OWNER_ONLY, _label)
