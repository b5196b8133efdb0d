"""Fetch and capture the URLs that were dropped."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.inbox import Lane
from brain_daemon.services.signals import Topic
from workers.inbox import empty


async def run(worker: Worker) -> None:
    await empty(worker, Lane.LINKS, worker.brain.signals.alarm(Topic.LINKS))
