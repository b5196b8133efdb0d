"""Read each line that the bots' logs gain."""

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.oversight import tailing
from brain_daemon.services.oversight.desks import Desk
from workers.each_bot import for_each_bot

_LONGEST_RETRY_SECONDS = 15


async def run(worker: Worker) -> None:
    worker.longest_step = 120  # A server may be slow to answer, and then to be given up.
    await for_each_bot(worker, _follow)


async def _follow(worker: Worker, desk: Desk) -> None:
    retry = 1.0
    while True:
        await tailing.follow(worker.brain, desk, worker.progress)
        await worker.rest(0)
        if await tailing.wait_for_lines(desk):
            retry = 1
        else:
            await worker.rest(retry, desk.part(tailing.Following).try_again)
            retry = min(2 * retry, _LONGEST_RETRY_SECONDS)
