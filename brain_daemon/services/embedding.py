"""Give each chunk its vector, after its keywords are already searchable."""

from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.store import vectors


async def backlog(brain: Brain) -> int:
    if brain.models.embedder is None:
        return 0
    await brain.index.write(vectors.use_embedder, brain.models.embedder.name)
    return await brain.index.read(vectors.backlog)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """Until no chunk waits. When the embedder is away, the wait shows among the problems."""
    embedder = brain.models.embedder
    with brain.reporting("embedding"):
        total = 0
        while embedder and (waiting := await backlog(brain)):
            total = max(total, waiting)
            progress("Embedding", total - waiting, total)
            async with brain.locks["embedding"]:
                passages = await brain.index.read(vectors.pending, embedder.batch_size)
                if passages:
                    rows = await embedder.passages(list(passages.values()))
                    by_hash = dict(zip(passages, (row.tobytes() for row in rows), strict=True))
                    await brain.index.write(vectors.store, embedder.name, by_hash)
        if total:
            progress("Embedding", total, total)
            brain.signals.announce(Topic.VECTORS)
