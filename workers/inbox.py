"""Capture what is dropped in the inbox, with a worker for each lane."""

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import inbox
from brain_daemon.services.inbox import Lane
from brain_daemon.services.signals import Topic
from brain_daemon.sources.watching import watch

_RESCAN_SECONDS = 10


async def run(worker: Worker) -> None:
    signals, folder = worker.brain.signals, worker.brain.settings.inbox.path
    async with anyio.create_task_group() as group:
        group.start_soon(watch, folder, lambda _: signals.announce(Topic.DROPS))
        await _empty(worker, Lane.TEXT, Topic.DROPS)


async def run_documents(worker: Worker) -> None:
    await _empty(worker, Lane.DOCUMENTS, Topic.DROPS)


async def run_links(worker: Worker) -> None:
    await _empty(worker, Lane.LINKS, Topic.LINKS)


async def _empty(worker: Worker, lane: Lane, topic: Topic) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(topic)
    while True:
        holds = []
        with brain.reporting("links" if lane is Lane.LINKS else "inbox"):
            holds = await inbox.step(brain, lane, worker.progress)
        waits = [hold.until - anyio.current_time() for hold in holds]
        await worker.rest(max(0.01, min([_RESCAN_SECONDS, *waits])), alarm)
