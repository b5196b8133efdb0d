"""Cap a reader's memory from outside, since macOS enforces no limit that a process sets itself."""

import resource
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from brain_daemon.core.errors import UnreadableError

if TYPE_CHECKING:
    from anyio.abc import Process

DOCUMENT_BYTES = 2 << 30
SOURCE_BYTES = 4 << 30
_LOOK_EVERY_SECONDS = 0.05


def set_backstop(kind: int, most: int) -> None:
    """In the child, for when its parent is gone. It lies higher, so that the cap speaks first."""
    with suppress(ValueError, OSError):  # macOS refuses it.
        resource.setrlimit(kind, (most * 3 // 2, most * 3 // 2))


@asynccontextmanager
async def capped(child: "Process", most: int) -> AsyncIterator[None]:
    """Ends a child that holds more, and raises UnreadableError in place of what that causes."""
    import anyio  # Not at the top: each child imports this file, and would start more slowly.
    import psutil

    failures: list[Exception] = []

    async def watch() -> None:
        with suppress(psutil.Error, ProcessLookupError):
            process = psutil.Process(child.pid)
            while process.memory_info().rss <= most:  # noqa: ASYNC110 - no event tells of it
                await anyio.sleep(_LOOK_EVERY_SECONDS)
            child.kill()
            needs = f"more than {most / 2**30:.2g} GB of memory"
            failures.append(UnreadableError(f"reading it takes {needs}; split it"))

    async with anyio.create_task_group() as group:
        group.start_soon(watch)
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the group would wrap it in an ExceptionGroup
            failures.append(error)
        group.cancel_scope.cancel()
    if failures:
        raise failures[0]
