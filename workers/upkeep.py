"""Keep the review queue and the vault's pages in line with the log."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import upkeep
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    alarm = worker.brain.signals.alarm(Topic.EVENTS, Topic.NOTES, Topic.SETTINGS)
    while True:
        await upkeep.step(worker.brain, worker.progress)
        await worker.rest(0.5)  # Events come in bursts.
        await worker.rest(30, alarm)
