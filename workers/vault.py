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
    """Scans run beside the changes, so that a saved note does not wait for a whole vault."""
    brain = worker.brain
    alarm, scan_alarm = brain.signals.alarm(), brain.signals.alarm(Topic.INDEX_RESET)
    changed: set[Path] = set()
    rescan_at, following = 0.0, anyio.Lock()

    def heard(paths: set[Path]) -> None:
        changed.update(paths)
        alarm.ring()

    async def follow() -> None:
        nonlocal rescan_at
        while True:
            paths = set(changed)
            changed.clear()
            async with following:
                await kill_list.in_force(brain)
                with suppress(UnavailableError):  # It is on show, and a scan is then due.
                    if await indexing.follow_changes(brain, paths, worker.progress):
                        rescan_at = 0.0
                        scan_alarm.ring()
            await alarm.wait(5)

    async with anyio.create_task_group() as group:
        group.start_soon(watch, brain.vault.root, heard)
        group.start_soon(follow)
        while True:
            if is_wanted := anyio.current_time() >= rescan_at:
                rescan_at = anyio.current_time() + brain.settings.vault.rescan_seconds
            with suppress(UnavailableError):
                await indexing.scan_if_due(brain, worker.progress, is_wanted=is_wanted)
            async with following:  # So that the worker shows as stuck if either loop is.
                pass
            await worker.rest(5, scan_alarm)
