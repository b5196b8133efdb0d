"""The rest of trade oversight: the slower checks, the audit, and keeping the owner informed."""

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.oversight import audit, bot_pages, deliberating, settling, watching
from brain_daemon.services.oversight.desks import Desk
from brain_daemon.services.signals import Topic
from workers.each_bot import for_each_bot


async def deliberate(worker: Worker) -> None:
    await for_each_bot(worker, _deliberate)


async def _deliberate(worker: Worker, desk: Desk) -> None:
    alarm = worker.brain.signals.alarm(Topic.TRADES)
    async with anyio.create_task_group() as group:
        while True:
            for case in [c for c in desk.pending.values() if not c.is_held and not c.turn.locked()]:
                group.start_soon(settling.finish, worker.brain, desk, case)
            if deliberating.wants_loading(worker.brain):
                group.start_soon(deliberating.load_the_model, worker.brain)
            await worker.rest(10, alarm)


async def count(worker: Worker) -> None:
    worker.longest_step = 120 + worker.brain.settings.oversight.audit_seconds
    await for_each_bot(worker, _count)


async def _count(worker: Worker, desk: Desk) -> None:
    alarm = worker.brain.signals.alarm(Topic.LOG_BACK)
    while True:
        await audit.look(worker.brain, desk, worker.progress, in_full=False)
        await worker.rest(worker.brain.settings.oversight.audit_seconds, alarm)


async def inform(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.TRADES, Topic.KILLS, Topic.SETTINGS)
    while True:
        began = anyio.current_time()
        with brain.reporting("oversight"):
            await watching.tell_of_changes(brain)
        await bot_pages.write(brain)
        # A busy bot, or a long record, must not keep the daemon rewriting pages.
        await worker.rest(min(60, max(2, 20 * (anyio.current_time() - began))))
        await worker.rest(30, alarm)
