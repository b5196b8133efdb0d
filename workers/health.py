"""Watch the disk, the databases and the clock, and keep the day's summary at hand."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.health import sentry, summary
from brain_daemon.services.signals import Topic


async def watch(worker: Worker) -> None:
    while True:
        await sentry.look(worker.brain)
        await worker.rest(10)


async def summarise(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.EVENTS, Topic.NOTES)
    while True:
        await worker.rest(1)  # Events come in bursts.
        with brain.reporting("health"):
            await summary.refresh(brain)
        await worker.rest(30, alarm)
