"""Run the jobs that are due."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import jobs

# Timers stand still while a laptop sleeps, so the wall clock is looked at, never slept towards.
_LOOK_EVERY_SECONDS = 30


async def run(worker: Worker, *, long_ones: bool = False) -> None:
    while True:
        await jobs.run_due(worker.brain, worker.progress, long_ones=long_ones)
        await worker.rest(_LOOK_EVERY_SECONDS)


async def run_long_ones(worker: Worker) -> None:
    await run(worker, long_ones=True)
