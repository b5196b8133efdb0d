"""Hear of changes in a folder at once. The caller's own rescans cover what a watcher misses."""

from collections.abc import Callable
from pathlib import Path

import anyio
import structlog
import watchfiles

log = structlog.get_logger()
_RETRY_SECONDS = 2


async def watch(
    folder: Path, on_change: Callable[[set[Path]], None], *, recursive: bool = True
) -> None:
    """Runs until cancelled. Reports the folder itself whenever changes may have gone unheard."""
    last_fault = None
    while True:
        try:
            await _watch_until_replaced(folder, on_change, recursive=recursive)
        except* (OSError, RuntimeError) as faults:  # RuntimeError: a name that is not UTF-8.
            fault = str(faults.exceptions[0])
            if fault != last_fault:
                log.warning("watch.failed", folder=str(folder), reason=fault)
            last_fault = fault
        await anyio.sleep(_RETRY_SECONDS)
        on_change({folder})


async def _watch_until_replaced(
    folder: Path, on_change: Callable[[set[Path]], None], *, recursive: bool
) -> None:
    """A watch on a folder that is deleted and made again goes silent."""
    inode = (await anyio.Path(folder).stat()).st_ino
    is_first = True
    async for changes in watchfiles.awatch(
        folder,
        watch_filter=None,
        recursive=recursive,
        debounce=200,
        rust_timeout=2000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        paths = {Path(path) for _, path in changes}
        # The first report also covers what changed while the watch was being set up.
        if paths or is_first:
            on_change(paths | {folder} if is_first else paths)
        is_first = False
        deleted = (watchfiles.Change.deleted, str(folder)) in changes
        if deleted or (await anyio.Path(folder).stat()).st_ino != inode:
            return
