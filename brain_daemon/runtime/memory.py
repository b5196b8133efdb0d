"""How the process handles its memory."""

import ctypes
import gc

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.brain import off_loop

_TRIM_EVERY_SECONDS = 10


def exempt_the_modules() -> None:
    """They are there to stay, and the collector need not look through them again."""
    gc.freeze()


async def run(worker: Worker) -> None:
    """Give freed memory back. Left alone, glibc keeps a busy hour's peak for ever."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # macOS has none, and needs none.
    while True:
        await worker.rest(_TRIM_EVERY_SECONDS)
        if trim:
            await off_loop(trim, 0)
