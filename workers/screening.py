"""Mark the notes that assert a killed belief."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import embedding, screening
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.NOTES, Topic.VECTORS, Topic.KILLS, Topic.MODELS)
    while True:
        # Vectors first, while they are coming: with them, most chunks need no closer look.
        if "embedding" in brain.problems or not await embedding.backlog(brain):
            await screening.catch_up(brain, worker.progress)
        await worker.rest(15, alarm)
