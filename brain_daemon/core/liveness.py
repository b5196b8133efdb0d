"""The watchdog's rules: what a heartbeat means, when to restart, and what to tell the owner."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

STALE_SECONDS = 45
RESTARTS_AN_HOUR = 3
# One stuck worker may yet finish, and a restart would cut the others short.
_PATIENCE_WITH_A_WORKER_SECONDS = 300
_HOUR = 3600


class State(StrEnum):
    OK = "ok"
    AILING = "ailing"  # It runs, and something needs the owner.
    STARTING = "starting"
    WOKEN = "woken"
    STUCK = "stuck"
    DISK_FULL = "disk_full"
    DEAD = "dead"
    STOPPED = "stopped"

    @property
    def is_passing(self) -> bool:
        """It says nothing yet, so the state before it stands."""
        return self in (State.STARTING, State.WOKEN)


class Sighting(NamedTuple):
    beat: Mapping[str, Any]  # Empty when there is none to read.
    pid: int | None  # Of the daemon that holds the lock.
    running_for: float  # Since it took the lock.
    age: float  # The beat's, by the wall clock.
    awake_age: float  # And by a clock that stands still in sleep, and is never set.
    is_disk_full: bool
    last_words: str = ""  # The error that it printed after its last beat.


class Diagnosis(NamedTuple):
    state: State
    why: str
    is_stale: bool = False
    workers: Sequence[str] = ()  # That are stuck or parked.
    subjects: Sequence[str] = ()  # What ails it.


def diagnose(seen: Sighting) -> Diagnosis:
    beat = seen.beat
    if seen.is_disk_full:
        is_stale = seen.pid is None or seen.awake_age > STALE_SECONDS
        return Diagnosis(State.DISK_FULL, "The disk is full, so nothing is recorded.", is_stale)
    if seen.pid is None:
        if seen.last_words:
            return Diagnosis(
                State.DEAD, f"The daemon cannot run. It says: {seen.last_words}", is_stale=True
            )
        if not beat or beat.get("state") == "stopped":
            why = "The daemon was stopped." if beat else "The daemon has not run yet."
            return Diagnosis(State.STOPPED, why, is_stale=True)
        return Diagnosis(State.DEAD, "The daemon has died.", is_stale=True)
    if beat.get("pid") != seen.pid or beat.get("state") != "running":
        if seen.running_for < STALE_SECONDS:
            return Diagnosis(State.STARTING, "The daemon is starting or stopping.", is_stale=True)
        return Diagnosis(State.STUCK, "The daemon runs, and gives no heartbeat.", is_stale=True)
    if seen.awake_age > STALE_SECONDS:
        why = f"The daemon runs, and has given no heartbeat for {seen.awake_age:.0f} s."
        return Diagnosis(State.STUCK, why, is_stale=True)
    if abs(seen.age) > STALE_SECONDS:
        why = "The machine has just woken, or its clock was set."
        return Diagnosis(State.WOKEN, why, is_stale=True)
    return _from_within(beat)


def _from_within(beat: Mapping[str, Any]) -> Diagnosis:
    def workers(*states: str) -> list[Mapping[str, Any]]:
        return [worker for worker in beat.get("workers", []) if worker.get("state") in states]

    halted = [worker["name"] for worker in workers("stuck", "parked")]
    if stuck := ", ".join(worker["name"] for worker in workers("stuck")):
        return Diagnosis(State.STUCK, f"A worker is stuck: {stuck}.", workers=halted)
    faults = {
        worker["name"]: f"The {worker['name']} worker crashes ({worker.get('last_error')})."
        for worker in workers("parked", "restarting")
    }
    faults |= beat.get("alarms", {})
    summary = beat.get("summary") or {}
    if not faults and summary.get("verdict") == "unhealthy":
        faults = {"health": " ".join(["Its health is poor.", *summary.get("actions", [])[:1]])}
    if faults:
        said = " ".join(faults.values())
        return Diagnosis(State.AILING, said, workers=halted, subjects=list(faults))
    return Diagnosis(State.OK, "The daemon is running.")


def wants_restart(found: Diagnosis, lasted: float) -> bool:
    is_stuck = found.state == State.STUCK
    has_lasted = lasted >= _PATIENCE_WITH_A_WORKER_SECONDS
    return found.state == State.DEAD or (is_stuck and (found.is_stale or has_lasted))


def within_the_hour(restarts: Sequence[float], now: float) -> list[float]:
    return [at for at in restarts if abs(now - at) < _HOUR]


def daily_line(found: Diagnosis, summary: Mapping[str, Any] | None) -> tuple[str, str]:
    """The line, and the word in it that says how things stand. It names nothing private."""
    if found.state not in (State.OK, State.AILING):
        word = {
            State.STUCK: "the daemon is stuck",
            State.DISK_FULL: "the disk is full",
        }.get(found.state, "the daemon is down")
        return f"brain: {word}; run `brainctl doctor`", word
    verdict = summary["verdict"] if summary else None
    word = {None: "running", "unknown": "running (health unknown)"}.get(verdict, str(verdict))
    if found.state == State.AILING and verdict != "unhealthy":
        word = "needs you; run `brainctl doctor`"
    if not summary:
        return f"brain: {word}", word
    waiting = f"{summary['review']:,} wait{'s' * (summary['review'] == 1)} for review"
    return f"brain: {summary['captured_yesterday']:,} captured yesterday, {waiting}, {word}", word
