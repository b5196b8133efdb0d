"""Try held clusters again as soon as there is a reasoning model, or another one."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import promotion
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.MODELS)
    while True:
        with brain.reporting("promotion"):
            if await promotion.has_holds_to_retry(brain):
                await promotion.run(brain, worker.progress, by_hand=False)
        await worker.rest(900, alarm)
