"""Take in edits of the config."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import reconfiguring


async def run(worker: Worker) -> None:
    while True:
        await reconfiguring.take_edits(worker.brain)
        await worker.rest(2)
