"""Capture what is dropped in the inbox: text in one worker, slower documents in another."""

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import inbox
from brain_daemon.services.inbox import Lane
from brain_daemon.services.signals import Alarm
from brain_daemon.sources.watching import watch

_RESCAN_SECONDS = 10


async def run(worker: Worker, lane: Lane = Lane.TEXT) -> None:
    alarm = Alarm()
    async with anyio.create_task_group() as group:
        group.start_soon(watch, worker.brain.settings.inbox.path, lambda _: alarm.ring())
        await empty(worker, lane, alarm)


async def run_documents(worker: Worker) -> None:
    await run(worker, Lane.DOCUMENTS)


async def empty(worker: Worker, lane: Lane, alarm: Alarm) -> None:
    brain = worker.brain
    worker.patience += brain.settings.inbox.parse_seconds + brain.settings.fetch.timeout_seconds
    while True:
        holds = []
        with brain.reporting("links" if lane is Lane.LINKS else "inbox"):
            holds = await inbox.step(brain, lane, worker.progress)
        waits = [hold.until - anyio.current_time() for hold in holds]
        await worker.rest(max(0.01, min([_RESCAN_SECONDS, *waits])), alarm)
