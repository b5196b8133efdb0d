"""`health`: the vitals, the ledger's integrity and the last proof of life, with what to do."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any, Literal

from brain_daemon.core import vitals
from brain_daemon.core.beliefs import Belief
from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.vitals import DEFAULT_LINES, Lines, Measure, Reading, Record, Share, State
from brain_daemon.services import hearing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health import history, proof
from brain_daemon.services.health.history import Snapshot
from brain_daemon.services.health.proof import Proof
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.oversight import report
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, forecasts
from brain_daemon.store import ledger as stored

_VERDICTS_COUNT_FOR = timedelta(90)
_TRUTH_COUNTS_FOR = timedelta(30)
_TREND_DAYS = 30
_NAMED = 5
_REVIEW_OR_RETIRE = "`brainctl verify` those that still hold, and `brainctl deprecate` the rest"
_ADVICE = {
    "forecasts": "Forecasts are often wrong. `brainctl calibration` shows where.",
    "verdicts": "Verdicts are often wrong. See `brainctl oversight report`, and `suggest`.",
    "truth_check": "Notes are behind the world. `brainctl review --kind correction`.",
    "calibration": "Probabilities do not mean what they say. See `brainctl calibration`.",
    "dissonance": "Settle the contradictions: `brainctl review --kind contradiction`.",
    "low_trust": f"Beliefs in use have little behind them: {_REVIEW_OR_RETIRE}.",
    "staleness": f"Beliefs in use are unchecked for 90 days: {_REVIEW_OR_RETIRE}.",
}
_AS_A_VITAL = {"ok": State.OK, "warn": State.WARN, "error": State.CRITICAL}


class Named(Data):
    id: str
    text: str


class Part(Data):
    value: float | None
    n: int
    needs: int
    counted: str

    @classmethod
    def of(cls, measure: Measure) -> "Part":
        return cls.model_validate(measure, from_attributes=True)


class Vital(Part):
    state: State
    warn: float
    critical: float
    lines: Literal["default", "tuned"]
    worst: str | None
    parts: dict[str, Part]
    beliefs: list[Named]
    advice: str | None


class Fault(Data):
    check: str
    state: Literal["warn", "error"]
    count: int
    says: str
    examples: list[Named]
    advice: str


class Integrity(Data):
    state: Literal["ok", "warn", "error"]
    claims_without_evidence: int
    dangling_edges: int
    overdue_forecasts: int
    faults: list[Fault]


class Health(Data):
    verdict: str
    actions: list[str]
    vitals: dict[str, Vital]
    beliefs: dict[str, int]
    integrity: Integrity
    proof_of_life: Proof | None
    history: list[Snapshot] = []
    notices: list[str] = []


async def measure(brain: Brain) -> Health:
    """Of the ledger as it stands. No model is called."""
    reading = await off_loop(vitals.read, await _record(brain))
    own = await history.tuned_lines(brain)
    rows = {name: _vital(name, one, own.get(name)) for name, one in reading.vitals.items()}
    integrity = _integrity(reading, await brain.journal.read(stored.dangling_edges))
    last = await proof.last(brain)
    failures = last.failures if last else []
    ailing = sorted(rows.values(), key=lambda row: row.state != State.CRITICAL)
    advice = [*failures, *(row.advice for row in ailing), *(f.advice for f in integrity.faults)]
    return Health(
        verdict=vitals.verdict(
            (row.state for row in rows.values()),
            [_AS_A_VITAL[integrity.state], State.CRITICAL if failures else State.OK],
        ),
        actions=list(dict.fromkeys(filter(None, advice))),
        vitals=rows,
        beliefs=reading.beside,
        integrity=integrity,
        proof_of_life=last,
    )


async def _record(brain: Brain) -> Record:
    now = brain.clock()
    score = await report.overall(brain, timestamp(now - _VERDICTS_COUNT_FOR))
    check = await brain.journal.log.read(event_log.latest, Kind.TRUTH_CHECKED)
    found = check.payload if check and check.ts >= timestamp(now - _TRUTH_COUNTS_FOR) else {}
    behind = found.get("behind", 0)
    return Record(
        today=date.fromisoformat(brain.today()),
        beliefs=await ledger.weighed(brain),
        contradictions=await brain.journal.read(stored.contradictions),
        forecasts=await brain.journal.read(forecasts.every),
        verdicts=Share(score.accuracy.n - score.right, score.accuracy.n),
        statements=Share(behind, behind + found.get("matching", 0)),
    )


def _named(beliefs: Sequence[Belief]) -> list[Named]:
    return [Named(id=belief.id, text=belief.text) for belief in beliefs[:_NAMED]]


def _vital(name: str, measure: Measure, tuned: Lines | None) -> Vital:
    lines = tuned or DEFAULT_LINES[name]
    state = measure.state(lines)
    return Vital(
        **dict(Part.of(measure)),
        **lines._asdict(),
        state=state,
        lines="tuned" if tuned else "default",
        worst=measure.worst_part,
        parts={key: Part.of(part) for key, part in measure.parts.items()},
        beliefs=_named(measure.culprits),
        advice=None if state in (State.OK, State.UNKNOWN) else _ADVICE[measure.worst_part or name],
    )


def _integrity(reading: Reading, dangling: Sequence[str]) -> Integrity:
    faults = [fault for fault in _faults(reading, dangling) if fault.count]
    return Integrity(
        state=faults[0].state if faults else "ok",
        claims_without_evidence=len(reading.unsupported),
        dangling_edges=len(dangling),
        overdue_forecasts=len(reading.overdue),
        faults=faults,
    )


def _faults(reading: Reading, dangling: Sequence[str]) -> Iterator[Fault]:
    """The gravest first."""
    yield Fault(
        check="dangling_edges",
        state="error",
        count=len(dangling),
        says="edges to a missing claim",
        examples=[Named(id=claim, text="missing") for claim in dangling[:_NAMED]],
        advice="The index has lost claims. `brainctl rebuild` makes it again.",
    )
    yield Fault(
        check="claims_without_evidence",
        state="warn",
        count=len(reading.unsupported),
        says="valid claims with no evidence",
        examples=_named(reading.unsupported),
        advice=f"Claims stand on no evidence: {_REVIEW_OR_RETIRE}.",
    )
    yield Fault(
        check="overdue_forecasts",
        state="warn",
        count=len(reading.overdue),
        says="overdue forecasts",
        examples=[Named(id=str(one.id), text=one.text) for one in reading.overdue[:_NAMED]],
        advice="Settle the overdue forecasts: `brainctl job run resolve`, then `brainctl review`.",
    )


async def take_snapshot(brain: Brain, progress: Progress) -> dict[str, Any]:
    await hearing.require_current(brain, progress)
    health = await measure(brain)
    snapshot = Snapshot.model_validate(health.model_dump() | {"day": brain.today()})
    await brain.journal.commit(NewEvent(Kind.HEALTH_MEASURED, snapshot.model_dump(mode="json")))
    return {"verdict": health.verdict, "actions": health.actions}


async def _health(call: Call, _: Request) -> Health:
    brain = call.brain
    notices = await hearing.ensure_current(brain, call.progress)
    if brain.workers is None:
        notices.append("The daemon is not running, so no snapshot, canary or backup is made.")
    trend = await history.snapshots(brain, _TREND_DAYS)
    return (await measure(brain)).model_copy(update={"history": trend, "notices": notices})


HEALTH = Operation("health", Request, Health, OWNER_ONLY, _health)
