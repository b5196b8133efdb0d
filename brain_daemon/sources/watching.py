"""Hear of changes in a folder at once. The caller's own rescans cover what a watcher misses."""

import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path

import anyio
import structlog
import watchfiles

log = structlog.get_logger()
_RETRY_SECONDS = 2
# The watcher also wakes this often when nothing happens, which is most of the idle daemon's cost.
_QUIET_MILLISECONDS = 100


async def watch(
    folder: Path, on_change: Callable[[set[Path]], None], *, recursive: bool = True
) -> None:
    """Runs until cancelled. Reports the folder itself whenever changes may have gone unheard."""
    stop = threading.Event()
    async with anyio.create_task_group() as group:
        group.start_soon(_keep_watching, folder, on_change, recursive, stop)
        try:
            await anyio.sleep_forever()
        finally:
            stop.set()  # The watcher's thread cannot be cancelled, only told to stop.


async def _keep_watching(
    folder: Path, on_change: Callable[[set[Path]], None], recursive: bool, stop: threading.Event
) -> None:
    last_fault = None
    while True:
        try:
            async with aclosing(_changes(folder, recursive, stop)) as changes:
                async for paths in changes:
                    on_change(paths)
        except* (OSError, RuntimeError) as faults:  # RuntimeError: a name that is not UTF-8.
            fault = str(faults.exceptions[0])
            if fault != last_fault:
                log.warning("watch.failed", folder=str(folder), reason=fault)
            last_fault = fault
        await anyio.sleep(_RETRY_SECONDS)
        on_change({folder})


async def _changes(
    folder: Path, recursive: bool, stop: threading.Event
) -> AsyncGenerator[set[Path]]:
    """Ends when the folder is deleted or replaced, as a watch on it would go silent."""
    inode = (await anyio.Path(folder).stat()).st_ino
    unheard = {folder}  # What changed while the watch was being set up.
    reports = watchfiles.awatch(
        folder,
        watch_filter=None,
        recursive=recursive,
        stop_event=stop,
        step=_QUIET_MILLISECONDS,
        debounce=2 * _QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    async with aclosing(reports):
        async for changes in reports:
            if paths := {Path(path) for _, path in changes} | unheard:
                yield paths
            unheard = set()
            deleted = (watchfiles.Change.deleted, str(folder)) in changes
            if deleted or (await anyio.Path(folder).stat()).st_ino != inode:
                return
