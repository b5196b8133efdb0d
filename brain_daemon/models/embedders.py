"""Text to unit vectors, by the built-in model or through Ollama."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

import anyio
import numpy as np
from numpy.typing import NDArray

from brain_daemon import metering
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.queueing import Priority
from brain_daemon.models.catalog import ModelFiles
from brain_daemon.models.ollama import BadReplyError, Ollama

if TYPE_CHECKING:
    from brain_daemon.models.minilm import MiniLm
    from brain_daemon.models.nominator import NominatorNetwork

Vectors = NDArray[np.float32]
_T = TypeVar("_T")
_CACHED_TEXTS = 4096
_NOMINATED_AT_ONCE = 16
_NOMIC_PREFIXES = ("search_document: ", "search_query: ", "clustering: ")


class Embedder(Protocol):
    name: str
    cosine_floor: float  # At or under this, a passage has nothing to do with a query.
    cluster_threshold: float  # From here on, two claims are about the same thing.
    batch_size: int

    async def passages(self, texts: Sequence[str]) -> Vectors: ...

    async def query(self, text: str) -> Vectors: ...

    async def claims(self, texts: Sequence[str]) -> Vectors: ...


class BuiltInEmbedder:
    cosine_floor = 0.2
    cluster_threshold = 0.65
    batch_size = 48

    def __init__(self, files: ModelFiles) -> None:
        def build(folder: Path) -> "MiniLm":
            from brain_daemon.models.minilm import MiniLm

            return MiniLm(folder)

        self.files = files
        self.name = f"{files.model.repo}@{files.model.revision[:12]}"
        self._load = _loaded_once(files, build)
        self._remembered = lru_cache(_CACHED_TEXTS)(lambda text: self._load().embed([text])[0])

    async def warm(self) -> None:
        await _off_loop(self._load)

    async def passages(self, texts: Sequence[str]) -> Vectors:
        return await _off_loop(lambda: self._load().embed_in_bulk(texts))

    async def now(self, texts: Sequence[str]) -> Vectors:
        """For someone who waits, and so not behind the bulk work."""
        return await _off_loop(lambda: self._load().embed(texts))

    async def query(self, text: str) -> Vectors:
        return (await self.now([text]))[0]  # type: ignore[no-any-return]

    async def claims(self, texts: Sequence[str]) -> Vectors:
        return await self.passages(texts)

    async def sentences(self, texts: Sequence[str]) -> Vectors:
        """For claims and their words, which come up again and again."""
        batches = [
            await _off_loop(lambda at=at: [self._remembered(text) for text in texts[at : at + 32]])  # type: ignore[misc]
            for at in range(0, len(texts), 32)
        ]
        return np.stack([vector for batch in batches for vector in batch])


class Nominator:
    """Gives the vectors by which the kill check finds the kills that a passage is near."""

    def __init__(self, files: ModelFiles) -> None:
        def build(folder: Path) -> "NominatorNetwork":
            from brain_daemon.models.nominator import NominatorNetwork

            return NominatorNetwork(folder)

        self._load = _loaded_once(files, build)
        self._remembered: OrderedDict[str, Vectors] = OrderedDict()

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Recent texts are remembered, so a call that was cut short goes on where it stopped."""
        known = {text: self._remembered[text] for text in texts if text in self._remembered}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        self._remember(known)
        for at in range(0, len(new), _NOMINATED_AT_ONCE):
            batch = new[at : at + _NOMINATED_AT_ONCE]
            vectors = await _off_loop(lambda batch=batch: self._load().embed(batch))  # type: ignore[misc]
            known |= self._remember(dict(zip(batch, vectors, strict=True)))
        return np.stack([known[text] for text in texts])

    def _remember(self, vectors: dict[str, Vectors]) -> dict[str, Vectors]:
        for text, vector in vectors.items():
            self._remembered[text] = vector
            self._remembered.move_to_end(text)
        while len(self._remembered) > _CACHED_TEXTS:
            self._remembered.popitem(last=False)
        return vectors


def _loaded_once(files: ModelFiles, build: Callable[[Path], _T]) -> Callable[[], _T]:
    """Return a function, safe for threads, that builds a network at its first call."""
    loading, built = threading.Lock(), cache(build)

    def load() -> _T:
        with loading:
            folder = files.folder if built.cache_info().currsize else files.require()
            try:
                return built(folder)
            except Exception as error:  # The runtime's errors share no narrower base.
                raise UnavailableError(
                    f"the embedder does not load ({error}); delete {folder} to fetch it again"
                ) from error

    return load


class OllamaEmbedder:
    batch_size = 16

    def __init__(self, ollama: Ollama, model: str) -> None:
        self.name = model
        self._ollama = ollama
        is_nomic = "nomic-embed-text" in model
        # Nomic's models are trained with these prefixes, and score even unrelated texts high.
        self._prefixes = _NOMIC_PREFIXES if is_nomic else ("", "", "")
        self.cosine_floor = 0.4 if is_nomic else 0.2
        self.cluster_threshold = 0.85 if is_nomic else 0.65

    async def passages(self, texts: Sequence[str]) -> Vectors:
        return await self._embed([self._prefixes[0] + text for text in texts], Priority.BACKGROUND)

    async def query(self, text: str) -> Vectors:
        return (await self._embed([self._prefixes[1] + text], Priority.INTERACTIVE))[0]  # type: ignore[no-any-return]

    async def claims(self, texts: Sequence[str]) -> Vectors:
        return await self._embed([self._prefixes[2] + text for text in texts], Priority.BACKGROUND)

    async def _embed(self, texts: Sequence[str], priority: Priority) -> Vectors:
        rows = await self._ollama.embed(self.name, texts, priority)
        if len({len(row) for row in rows}) == 1:
            vectors = np.array(rows, np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            # sqlite-vec would store a zero or NaN vector, and rank it among real hits.
            if np.isfinite(lengths).all() and lengths.all():
                return np.asarray(vectors / lengths, np.float32)
        raise BadReplyError(f"{self.name} gave vectors that cannot be used")


async def _off_loop(work: Callable[[], _T]) -> _T:
    with metering.model_time():
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
