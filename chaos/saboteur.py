"""A plug-in worker that makes the real inbox workers crash or hang, while a file says so."""

import os
from pathlib import Path
from typing import Any

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import inbox

ORDERS = "CHAOS_ORDERS"


async def run(worker: Worker) -> None:
    orders, step = Path(os.environ[ORDERS]), inbox.step

    async def sabotaged(*arguments: Any, **options: Any) -> Any:
        if (orders / "crash").exists():
            raise RuntimeError("sabotage")
        while (orders / "hang").exists():  # noqa: ASYNC110
            await anyio.sleep(0.2)
        return await step(*arguments, **options)

    inbox.step = sabotaged
    while True:
        await worker.rest(3600)
