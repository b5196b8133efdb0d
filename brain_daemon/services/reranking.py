"""Have the reranker read the best hits' passages, and order the hits again."""

from brain_daemon.core import ranking
from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.reranker import Reranker
from brain_daemon.services.brain import Brain
from brain_daemon.store import notes
from brain_daemon.store.search import Found

NOTES_READ = 10
_PASSAGES_READ = 16


async def reranked(
    brain: Brain, reranker: Reranker, query: str, found: list[Found], notices: list[str]
) -> list[Found]:
    """Each note's best passage is read, and then the likeliest of the others."""
    best = found[:NOTES_READ]
    others = sorted((chunk for one in best for chunk in one.matched[1:]), key=lambda c: -c[1])
    wanted = [chunk for one in best for chunk, _ in one.matched[:1]] + [c for c, _ in others]
    chunks = await brain.index.read(notes.chunks_by_id, wanted[:_PASSAGES_READ])
    try:
        read = await reranker.logits(query, [chunk.passage for chunk in chunks.values()])
    except UnavailableError as error:
        notices.append(f"Not reranked: {error}.")
        return found
    logits, rescored = dict(zip(chunks, read, strict=True)), []
    lowest, highest = min(read, default=0), max(read, default=0)
    for one in found:
        own = [chunk for chunk, _ in one.matched if chunk in logits]
        if own:
            top = max(own, key=logits.__getitem__)
            shown, shortfall = one._replace(chunk=chunks[top], chunk_id=top), highest - logits[top]
        else:  # One that matched by its name alone has no passage to be judged by.
            shown, shortfall = one, (highest - lowest) * bool(one.matched)
        rescored.append(shown._replace(score=one.score * ranking.rereading(shortfall)))
    return sorted(rescored, key=lambda one: -one.score)
