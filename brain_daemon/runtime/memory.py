"""Give freed memory back to the system. Left alone, glibc keeps a busy hour's peak for ever."""

import ctypes

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.brain import off_loop

_TRIM_EVERY_SECONDS = 10


async def run(worker: Worker) -> None:
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # macOS has none, and needs none.
    while True:
        await worker.rest(_TRIM_EVERY_SECONDS)
        if trim:
            await off_loop(trim, 0)
