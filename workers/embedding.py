"""Embed new and changed chunks."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import embedding
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    worker.longest_step = 2 * brain.settings.ollama.timeout_seconds
    alarm = brain.signals.alarm(Topic.NOTES, Topic.MODELS)
    while True:
        await embedding.catch_up(brain, worker.progress)
        await worker.rest(15, alarm)
