"""Keep the mirror in step with the vault."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import mirroring
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    alarm = worker.brain.signals.alarm(Topic.NOTES, Topic.CLAIMS, Topic.SETTINGS)
    while True:
        await worker.rest(0.3)  # A scan announces its notes before it has ended.
        await mirroring.catch_up(worker.brain, worker.progress)
        await worker.rest(30, alarm)
