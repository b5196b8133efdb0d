"""Run the jobs that are due."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import jobs

# Timers stand still while a laptop sleeps, so the wall clock is looked at, never slept towards.
_LOOK_EVERY_SECONDS = 30


async def run(worker: Worker) -> None:
    # The gate may wait its turn for the language model, and then for its reply.
    worker.longest_step = 2 * worker.brain.settings.ollama.timeout_seconds
    while True:
        await jobs.run_due(worker.brain, worker.progress)
        await worker.rest(_LOOK_EVERY_SECONDS)
