"""Take in what the hooks leave, show their crashes, and finish the checks that they began."""

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.hooks import captures, crashes, relapses
from brain_daemon.services.signals import Topic


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.HOOKS)
    async with anyio.create_task_group() as group:
        while True:
            group.start_soon(relapses.work_in_the_background, brain)
            with brain.reporting("hook captures"):
                await captures.deliver(brain, worker.progress)
            await crashes.write_page(brain)
            await worker.rest(15, alarm)
