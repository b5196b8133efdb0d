"""Give each chunk its vector, after its keywords are already searchable."""

from brain_daemon.models.embedders import Embedder
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.store import vectors

_MAX_REFUSED = 32  # Past this it is the model, not the passages, that is at fault.


async def backlog(brain: Brain) -> int:
    if brain.models.embedder is None:
        return 0
    await brain.index.write(vectors.use_embedder, brain.models.embedder.name)
    return await brain.index.read(vectors.backlog)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """Until no chunk waits. When the embedder is away, the wait shows among the problems."""
    embedder = brain.models.embedder
    with brain.reporting("embedding"):
        total, refused = 0, dict[str, BadReplyError]()
        while embedder and len(refused) <= _MAX_REFUSED and (waiting := await backlog(brain)):
            total = max(total, waiting)
            progress("Embedding", total - waiting, total)
            async with brain.locks["embedding"]:
                passages = await brain.index.read(
                    vectors.pending, list(refused), embedder.batch_size
                )
                if not passages:
                    break
                by_hash = await _embed(embedder, passages, refused)
                await brain.index.write(vectors.store, embedder.name, by_hash)
        if total:
            progress("Embedding", total, total)
            brain.signals.announce(Topic.VECTORS)
        if refused:
            raise next(iter(refused.values()))


async def _embed(
    embedder: Embedder, passages: dict[str, str], refused: dict[str, BadReplyError]
) -> dict[str, bytes]:
    """One bad passage fails its whole batch, so a batch that fails is tried one by one."""
    try:
        rows = await embedder.passages(list(passages.values()))
        return dict(zip(passages, (row.tobytes() for row in rows), strict=True))
    except BadReplyError as error:
        if len(passages) == 1:
            refused |= dict.fromkeys(passages, error)
            return {}
    singles = [await _embed(embedder, {key: text}, refused) for key, text in passages.items()]
    return {key: vector for single in singles for key, vector in single.items()}
