"""Run one loop for each bot, so that a slow server holds up no other bot."""

from collections.abc import Callable, Coroutine

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.oversight import desks, tailing
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.signals import Topic

Loop = Callable[[Worker, Desk], Coroutine[None, None, None]]


async def for_each_bot(worker: Worker, loop: Loop) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.SETTINGS)
    while True:
        every = desks.every(brain)
        tailing.forget_removed_bots(brain)
        async with anyio.create_task_group() as group:
            for desk in every:
                group.start_soon(loop, worker, desk)
            while desks.every(brain) == every:
                await (alarm.wait(60) if every else worker.rest(60, alarm))
            group.cancel_scope.cancel()
