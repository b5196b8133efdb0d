"""Give each chunk its vector, after its keywords are already searchable."""

from typing import TypeVar

import anyio

from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.features import Feature
from brain_daemon.metering import charged_to
from brain_daemon.models.embedders import Embedder
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.models.suite import KEYWORD_MODE
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.store import vectors
from brain_daemon.store.search import QueryVector

_Key = TypeVar("_Key")
QUERY_CHARS = 2000
_QUERY_SECONDS = 5
_MAX_REFUSED = 32  # Past this it is the model, not the passages, that is at fault.


async def backlog(brain: Brain) -> int:
    if brain.models.embedder is None:
        return 0
    await brain.index.write(vectors.use_embedder, brain.models.embedder.name)
    return await brain.index.read(vectors.backlog)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """Until no chunk waits. When the embedder is away, the wait shows among the problems."""
    embedder = brain.models.embedder
    with brain.reporting("embedding"), charged_to(Feature.RECALL):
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
                by_hash = await embed(embedder, passages, refused)
                await brain.index.write(vectors.store, embedder.name, by_hash)
        if total:
            progress("Embedding", total, total)
            brain.signals.announce(Topic.VECTORS)
        if refused:
            raise next(iter(refused.values()))


async def of_query(brain: Brain, query: str, notices: list[str]) -> QueryVector | None:
    embedder = brain.models.embedder
    try:
        if embedder is None:
            raise UnavailableError(KEYWORD_MODE)
        with anyio.fail_after(_QUERY_SECONDS):
            vector = await embedder.query(query)
        return QueryVector(vector.tobytes(), embedder.name, embedder.cosine_floor)
    except (BrainError, TimeoutError) as error:
        notices.append(f"Searched by keywords alone: {str(error) or 'the embedder is busy'}.")
        return None


async def embed(
    embedder: Embedder, passages: dict[_Key, str], refused: dict[_Key, BadReplyError]
) -> dict[_Key, bytes]:
    """One bad passage fails its whole batch, so a batch that fails is tried one by one."""
    try:
        rows = await embedder.passages(list(passages.values()))
        return dict(zip(passages, (row.tobytes() for row in rows), strict=True))
    except BadReplyError as error:
        if len(passages) == 1:
            refused |= dict.fromkeys(passages, error)
            return {}
    singles = [await embed(embedder, {key: text}, refused) for key, text in passages.items()]
    return {key: vector for single in singles for key, vector in single.items()}
