"""`heartbeat.json`: lets another program tell a dead daemon from one that is alive but stuck."""

import json
import os

from brain_daemon import __version__, files
from brain_daemon.core.events import timestamp
from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.brain import Brain, off_loop

INTERVAL_SECONDS = 5


async def run(worker: Worker) -> None:
    while True:
        await beat(worker.brain, "running")
        await worker.rest(INTERVAL_SECONDS)


async def beat(brain: Brain, state: str) -> None:
    content = {
        "ts": timestamp(brain.clock()),
        "state": state,
        "pid": os.getpid(),
        "version": __version__,
        "interval_seconds": INTERVAL_SECONDS,
        "workers": brain.workers() if brain.workers and state == "running" else [],
    }
    with brain.reporting("heartbeat"):
        async with brain.locks["heartbeat"]:
            await off_loop(
                files.replace, brain.home.heartbeat, json.dumps(content, indent=1).encode()
            )
