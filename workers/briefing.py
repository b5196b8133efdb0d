"""Keep the briefing's page in step with the sources and the vault."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.nightly import briefing
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    alarm = worker.brain.signals.alarm(Topic.EVENTS, Topic.NOTES, Topic.SETTINGS)
    while True:
        await worker.rest(600, alarm)
        await worker.rest(30)  # A mailbox comes in as many batches, and a note in many saves.
        await briefing.refresh(worker.brain)
