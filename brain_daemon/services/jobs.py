"""The scheduled jobs. Each has a cron line of the same name under `[schedule]`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import structlog

from brain_daemon import files
from brain_daemon.core import features, schedule
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Event, Kind, NewEvent, timestamp
from brain_daemon.metering import charged_to
from brain_daemon.services import (
    auditing,
    backups,
    comparing,
    decay,
    forecasts,
    hearing,
    indexing,
    pausing,
    promotion,
    resolving,
)
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health import proof, vitals
from brain_daemon.services.learning import dataset, drift, skills, tensions, training
from brain_daemon.services.nightly import briefing, exam, routing, truth
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.oversight import audit
from brain_daemon.services.records import tracing
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, ledger, vectors
from brain_daemon.waiting import excused

log = structlog.get_logger()
# A job on a large vault may take this long to report its first progress.
_QUIET_START_SECONDS = 600


@dataclass(frozen=True)
class Run:
    brain: Brain
    progress: Progress
    by_hand: bool


async def _rescan(run: Run) -> dict[str, Any]:
    return {"notes_changed": await indexing.refresh(run.brain, reread=True, progress=run.progress)}


async def _maintain(run: Run) -> dict[str, Any]:
    await run.brain.index.check()
    for folder in (run.brain.vault.root, run.brain.settings.inbox.path, run.brain.home.root):
        await off_loop(files.sweep, folder)
    await tracing.database(run.brain)  # Which drops the traces that are past their time.
    return {"vectors_pruned": await run.brain.index.write(vectors.prune_spares)}


async def _backfill(run: Run) -> dict[str, Any]:
    changes = await hearing.backfill(run.brain, run.progress)
    await comparing.catch_up(run.brain, run.progress)
    return {"changes": changes, "claims": await run.brain.journal.read(ledger.count)}


async def _audit_trades(run: Run) -> dict[str, Any]:
    return (await audit.run(run.brain, run.progress)).model_dump()


async def _check_truth(run: Run) -> dict[str, Any]:
    result = await truth.run(run.brain, run.progress, by_hand=run.by_hand)
    await briefing.refresh(run.brain)
    return result


async def _write_pairs(run: Run) -> dict[str, Any]:
    return (await dataset.write(run.brain, run.progress))[0].model_dump(exclude_none=True)


# Jobs that were slept through run in this order.
JOBS: dict[str, Callable[[Run], Awaitable[dict[str, Any]]]] = {
    "backup": lambda run: backups.make(run.brain),
    "audit-trades": _audit_trades,
    "rescan": _rescan,
    "maintain": _maintain,
    "truth-check": _check_truth,
    "route": lambda run: routing.run(run.brain, run.progress),
    "backfill": _backfill,
    "resolve": lambda run: resolving.run(run.brain, run.progress),
    "decay": lambda run: decay.run(run.brain, run.progress),
    "promote": lambda run: promotion.run(run.brain, run.progress, by_hand=run.by_hand),
    "audit-findings": lambda run: auditing.run(run.brain, run.progress, by_hand=run.by_hand),
    "predict": lambda run: forecasts.make_round(run.brain, run.progress),
    "exam": lambda run: exam.run(run.brain, run.progress, by_hand=run.by_hand),
    "drift": lambda run: drift.run(run.brain, run.progress),
    "skills": lambda run: skills.run(run.brain, run.progress),
    "tensions": lambda run: tensions.run(run.brain, run.progress, by_hand=run.by_hand),
    "tune-dataset": _write_pairs,
    "canary": lambda run: proof.run(run.brain, run.progress),
    "health": lambda run: vitals.take_snapshot(run.brain, run.progress),
    "briefing": lambda run: briefing.run(run.brain, run.progress),
    "tune-train": lambda run: training.weekly(run.brain, run.progress, by_hand=run.by_hand),
}
# These may take hours, and so run beside the others. Like generation, they wait out a pause.
LONG_JOBS = ("tune-train",)

_RUN_TOGETHER = {"audit": ["audit-trades", "audit-findings"]}
NAMES = (*JOBS, *_RUN_TOGETHER)


class JobState(Data):
    name: str
    last_run: str | None
    next_run: str


def _cron(brain: Brain, name: str) -> str:
    return str(getattr(brain.settings.schedule, name.replace("-", "_")))


def is_on(brain: Brain, name: str) -> bool:
    """Whether it runs unasked."""
    settings = brain.settings
    optional = {
        "drift": settings.drift.enabled,
        "skills": settings.skills.enabled,
        "tensions": settings.tensions.enabled,
        "tune-dataset": settings.tune.enabled,
        "tune-train": settings.tune.enabled,
    }
    return optional.get(name, True) and name not in settings.schedule.off


def scheduled(brain: Brain) -> list[str]:
    return [name for name in JOBS if is_on(brain, name)]


async def _last(brain: Brain, name: str) -> Event | None:
    return await brain.journal.log.read(event_log.latest, Kind.JOB_RAN, name)


async def states(brain: Brain) -> list[JobState]:
    found = []
    for name in scheduled(brain):
        last = await _last(brain, name)
        upcoming = schedule.next_run(_cron(brain, name), brain.clock(), brain.zone)
        ran = last.ts if last and "result" in last.payload else None
        found.append(JobState(name=name, last_run=ran, next_run=timestamp(upcoming)))
    return found


async def run_due(brain: Brain, progress: Progress, *, long_ones: bool = False) -> None:
    """A job that fails stays due, and stops no other."""
    for name in (name for name in JOBS if (name in LONG_JOBS) == long_ones):
        if not is_on(brain, name):
            brain.report(f"job {name}", None)
            continue
        if long_ones and await pausing.why_paused(brain):
            continue
        last, cron = await _last(brain, name), _cron(brain, name)
        if last is None:
            # With no result, this only marks when the wait for the first run began.
            with brain.reporting(f"job {name}"):
                await brain.journal.commit(NewEvent(Kind.JOB_RAN, actor=name))
        elif schedule.is_due(cron, datetime.fromisoformat(last.ts), brain.clock(), brain.zone) or (
            name == "canary" and await proof.has_failed(brain)  # By hand, or under the doctor.
        ):
            with brain.reporting(f"job {name}"):
                await _run_unasked(name, Run(brain, progress, by_hand=False))


async def _run_unasked(name: str, run: Run) -> None:
    try:
        await _run(name, run)
    except (BrainError, OSError):
        raise
    except Exception as error:
        log.exception("job.crashed", job=name)
        raise BrainError(
            f"The {name} job crashed ({type(error).__name__}). See `brainctl service logs`."
        ) from error


async def overdue(brain: Brain) -> list[str]:
    an_hour_ago, late = brain.clock() - timedelta(hours=1), []
    for name in scheduled(brain):
        if name not in LONG_JOBS and (last := await _last(brain, name)):
            due = schedule.next_run(_cron(brain, name), datetime.fromisoformat(last.ts), brain.zone)
            late += [name] * (due < an_hour_ago)
    return late


async def _run(name: str, run: Run) -> dict[str, Any]:
    async with run.brain.locks[f"job {name}"]:
        with excused(_QUIET_START_SECONDS), charged_to(features.OF_JOB.get(name)):
            result = await JOBS[name](run)
        # What a job decides has events of its own, so its lists are only counted here.
        counted = {
            key: len(value) if isinstance(value, list) else value for key, value in result.items()
        }
        await run.brain.journal.commit(NewEvent(Kind.JOB_RAN, {"result": counted}, actor=name))
    run.brain.report(f"job {name}", None)
    log.info("job.ran", job=name, **counted)
    return result


class JobRequest(Request):
    name: Line


class JobReply(Data, extra="allow"):
    job: str


async def _run_job(call: Call, request: JobRequest) -> JobReply:
    if request.name not in NAMES:
        raise UsageError(f"There is no job {request.name!r}. The jobs are: {', '.join(NAMES)}.")
    result: dict[str, Any] = {}
    for name in _RUN_TOGETHER.get(request.name, [request.name]):
        result |= await _run(name, Run(call.brain, call.progress, by_hand=True))
    return JobReply(job=request.name, **result)


RUN_JOB = Operation("run_job", JobRequest, JobReply, OWNER_ONLY, _run_job, needs_upkeep=True)
