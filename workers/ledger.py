"""Follow the notes' claims, and compare the new ones. The first must never wait for the judge."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import comparing, hearing
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    alarm = worker.brain.signals.alarm(Topic.NOTES)
    while True:
        with worker.brain.reporting("ledger"):
            await hearing.catch_up(worker.brain, worker.progress)
        await worker.rest(15, alarm)


async def compare(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.CLAIMS, Topic.KILLS, Topic.MODELS, Topic.INDEX_RESET)
    while True:
        await comparing.catch_up(brain, worker.progress)
        await worker.rest(30, alarm)
