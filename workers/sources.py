"""Read the sources that are due."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import sources
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    alarm = worker.brain.signals.alarm(Topic.SETTINGS)
    while True:
        with worker.brain.reporting("sources"):
            await sources.run_due(worker.brain, worker.progress)
        await worker.rest(30, alarm)
