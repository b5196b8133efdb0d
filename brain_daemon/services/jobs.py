"""The scheduled jobs. Each has a cron line of the same name under `[schedule]`."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

import structlog
from pydantic import BaseModel

from brain_daemon.core import schedule
from brain_daemon.core.errors import UsageError
from brain_daemon.core.events import Event, Kind, NewEvent, timestamp
from brain_daemon.services import indexing
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, vectors
from brain_daemon.store.index import check_integrity

log = structlog.get_logger()


async def _rescan(brain: Brain, progress: Progress) -> dict[str, Any]:
    return {"notes_changed": await indexing.refresh(brain, reread=True, progress=progress)}


async def _maintain(brain: Brain, _: Progress) -> dict[str, Any]:
    await brain.index.write(check_integrity)
    return {"vectors_pruned": await brain.index.write(vectors.prune_spares)}


# Jobs that were slept through run in this order.
JOBS: dict[str, Callable[[Brain, Progress], Awaitable[dict[str, Any]]]] = {
    "rescan": _rescan,
    "maintain": _maintain,
}


class JobState(BaseModel):
    name: str
    last_run: str | None
    next_run: str


async def _last(brain: Brain, name: str) -> Event | None:
    return await brain.journal.log.read(event_log.latest, Kind.JOB_RAN, name)


async def states(brain: Brain) -> list[JobState]:
    found = []
    for name in JOBS:
        last = await _last(brain, name)
        upcoming = schedule.next_run(
            getattr(brain.settings.schedule, name), brain.clock(), brain.zone
        )
        ran = last.ts if last and "result" in last.payload else None
        found.append(JobState(name=name, last_run=ran, next_run=timestamp(upcoming)))
    return found


async def run_due(brain: Brain, progress: Progress) -> None:
    """A job that fails stays due, and stops no other."""
    for name in JOBS:
        last, cron = await _last(brain, name), getattr(brain.settings.schedule, name)
        if last is None:
            # With no result, this only marks when the wait for the first run began.
            await brain.journal.commit(NewEvent(Kind.JOB_RAN, actor=name))
        elif schedule.is_due(cron, datetime.fromisoformat(last.ts), brain.clock(), brain.zone):
            with brain.reporting(f"job {name}"):
                await _run(brain, name, progress)


async def _run(brain: Brain, name: str, progress: Progress) -> dict[str, Any]:
    async with brain.locks[f"job {name}"]:
        result = await JOBS[name](brain, progress)
        await brain.journal.commit(NewEvent(Kind.JOB_RAN, {"result": result}, actor=name))
    log.info("job.ran", job=name, **result)
    return result


class JobRequest(Request):
    name: Line


class JobReply(BaseModel, extra="allow"):
    job: str


async def _run_job(call: Call, request: JobRequest) -> JobReply:
    if request.name not in JOBS:
        raise UsageError(f"There is no job {request.name!r}. The jobs are: {', '.join(JOBS)}.")
    return JobReply(job=request.name, **await _run(call.brain, request.name, call.progress))


RUN_JOB = Operation("run_job", JobRequest, JobReply, OWNER_ONLY, _run_job)
