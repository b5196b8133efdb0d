"""Follow the vault: its notes and the kill list."""

from contextlib import suppress
from pathlib import Path

import anyio

from brain_daemon.core.errors import UnavailableError
from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import indexing, kill_list
from brain_daemon.services.signals import Topic
from brain_daemon.sources.watching import watch


async def run(worker: Worker) -> None:
    brain = worker.brain
    alarm = brain.signals.alarm(Topic.INDEX_RESET)
    changed: set[Path] = set()

    def heard(paths: set[Path]) -> None:
        changed.update(paths)
        alarm.ring()

    async with anyio.create_task_group() as group:
        group.start_soon(watch, brain.vault.root, heard)
        rescan_at = 0.0
        while True:
            if anyio.current_time() >= rescan_at:
                changed.add(brain.vault.root)
                rescan_at = anyio.current_time() + brain.settings.vault.rescan_seconds
            paths = set(changed)
            changed.clear()
            await kill_list.in_force(brain)
            with suppress(UnavailableError):  # It is on show, and the next step scans everything.
                await indexing.follow_changes(brain, paths, worker.progress)
            await worker.rest(5, alarm)
