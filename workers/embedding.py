"""Embed new and changed chunks, and recorded events."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import embedding
from brain_daemon.services.records import searching
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.NOTES, Topic.MODELS)
    while True:
        await embedding.catch_up(brain, worker.progress)
        await worker.rest(15, alarm)


async def run_for_events(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.EVENTS, Topic.MODELS, Topic.INDEX_RESET)
    while True:
        await searching.catch_up(brain, worker.progress)
        await worker.rest(0.5)  # Events come in bursts.
        await worker.rest(60, alarm)
