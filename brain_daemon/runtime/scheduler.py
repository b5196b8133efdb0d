"""Run the jobs that are due."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import jobs

# Timers stand still while a laptop sleeps, so the wall clock is looked at, never slept towards.
_LOOK_EVERY_SECONDS = 30


async def run(worker: Worker) -> None:
    while True:
        await jobs.run_due(worker.brain, worker.progress)
        await worker.rest(_LOOK_EVERY_SECONDS)
