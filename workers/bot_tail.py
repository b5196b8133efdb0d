"""Judge each line that the bots' logs gain."""

from functools import partial
from pathlib import Path

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import oversight
from brain_daemon.services.signals import Topic
from brain_daemon.settings.schema import is_remote
from brain_daemon.sources.watching import watch


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.SETTINGS)
    while True:
        bots = brain.settings.bots
        async with anyio.create_task_group() as group:
            for folder in {Path(bot.log).parent for bot in bots.values() if not is_remote(bot.log)}:
                group.start_soon(partial(watch, folder, lambda _: alarm.ring(), recursive=False))
            while brain.settings.bots == bots:
                await oversight.catch_up(brain, worker.progress)
                # macOS tells nothing of writes to a file that stays open, so look often anyway.
                await worker.rest(1, alarm)
            group.cancel_scope.cancel()
