"""`heartbeat.json`: lets another program tell a dead daemon from one that is alive but stuck."""

import json
import os
import time

from brain_daemon import __version__, files
from brain_daemon.core.events import timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health.summary import Kept

INTERVAL_SECONDS = 5
# The problems that stop the brain's work until the owner steps in.
_ALARMING = ("vault", "inbox", "disk", "events")


async def run(worker: Worker) -> None:
    while True:
        await beat(worker.brain, "running")
        await worker.rest(INTERVAL_SECONDS)


async def beat(brain: Brain, state: str) -> None:
    summary = brain.state(Kept).summary
    content = {
        "ts": timestamp(brain.clock()),
        # The same for every process, and still in sleep: it tells a hang from a closed lid.
        "monotonic": time.monotonic(),
        "state": state,
        "pid": os.getpid(),
        "version": __version__,
        "interval_seconds": INTERVAL_SECONDS,
        "workers": brain.workers() if brain.workers and state == "running" else [],
        "alarms": {
            subject: redacted(problem)
            for subject, problem in brain.problems.items()
            if subject in _ALARMING or subject.startswith("job ")
        },
        "summary": summary and summary.model_dump(),
    }
    with brain.reporting("heartbeat"):
        async with brain.locks["heartbeat"]:
            await off_loop(
                files.replace, brain.home.heartbeat, json.dumps(content, indent=1).encode()
            )
