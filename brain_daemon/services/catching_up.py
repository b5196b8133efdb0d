"""`sync` and `rebuild`: run each worker's step until nothing is left."""

from brain_daemon.services import (
    comparing,
    embedding,
    hearing,
    inbox,
    indexing,
    kill_list,
    mirroring,
    model_care,
    reconfiguring,
    screening,
    sources,
    status,
    summarising,
    upkeep,
)
from brain_daemon.services.brain import off_loop
from brain_daemon.services.hooks import captures, crashes
from brain_daemon.services.nightly import briefing
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.oversight import audit, bot_pages, tailing, watching
from brain_daemon.services.records import searching
from brain_daemon.services.status import Standing


async def _sync(call: Call, _: Request) -> Standing:
    """With the vault away, the trades are still judged before this fails."""
    brain, progress = call.brain, call.progress
    await brain.index.reset_if_deleted()
    if brain.workers:
        await reconfiguring.take_edits(brain)
    await kill_list.in_force(brain)
    await tailing.catch_up(brain, progress)
    await audit.recheck_gaps(brain, progress)
    await watching.tell_of_changes(brain)
    await indexing.refresh(brain, progress=progress)
    with brain.reporting("inbox"):
        await inbox.drain(brain, progress)
    with brain.reporting("hook captures"):
        await captures.deliver(brain, progress)
    await sources.run_due(brain, progress)
    await crashes.write_page(brain)
    await model_care.download_missing(brain, progress)
    # A daemon summarises in its own time. With none, this is the only chance.
    if brain.workers is None and (await summarising.backlog(brain))[0]:
        await model_care.probe_ollama(brain)
        await summarising.catch_up(brain, progress)
    return await _finish_index(call)


async def _rebuild(call: Call, _: Request) -> Standing:
    await off_loop(call.brain.vault.require)
    await call.brain.index.reset("the owner asked for a rebuild")
    return await _finish_index(call)


async def _finish_index(call: Call) -> Standing:
    brain, progress = call.brain, call.progress
    await indexing.refresh(brain, progress=progress)
    # Marking a capture changes its file, which is then indexed and screened once more.
    for _ in range(2):
        await embedding.catch_up(brain, progress)
        await screening.catch_up(brain, progress)
        if not await indexing.refresh(brain, progress=progress):
            break
    await hearing.catch_up(brain, progress)
    await comparing.catch_up(brain, progress)
    await upkeep.step(brain, progress)
    await bot_pages.write(brain)
    await briefing.refresh(brain)
    # Those may have written in the vault.
    await embedding.catch_up(brain, progress)
    await screening.catch_up(brain, progress)
    await searching.catch_up(brain, progress)
    await mirroring.catch_up(brain, progress, thorough=True)
    return await status.standing(brain)


SYNC = Operation("sync", Request, Standing, OWNER_ONLY, _sync)
REBUILD = Operation("rebuild", Request, Standing, OWNER_ONLY, _rebuild)
