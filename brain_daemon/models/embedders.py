"""Text to unit vectors, by the built-in model or through Ollama."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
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

Vectors = NDArray[np.float32]
_T = TypeVar("_T")
_CACHED_TEXTS = 4096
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
        self.files = files
        self.name = f"{files.model.repo}@{files.model.revision[:12]}"
        self._network: MiniLm | None = None
        self._loading = threading.Lock()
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

    def _load(self) -> "MiniLm":
        with self._loading:
            if self._network is None:
                folder = self.files.require()
                from brain_daemon.models.minilm import MiniLm

                try:
                    self._network = MiniLm(folder)
                except Exception as error:  # The runtime's errors share no narrower base.
                    raise UnavailableError(
                        f"the embedder does not load ({error}); delete {folder} to fetch it again"
                    ) from error
            return self._network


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
