"""The optional reranker, loaded when it is first asked."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio

from brain_daemon import metering
from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.catalog import ModelFiles

if TYPE_CHECKING:
    from brain_daemon.models.cross_encoder import CrossEncoder


class Reranker:
    def __init__(self, files: ModelFiles, embedder_files: ModelFiles) -> None:
        self.files = files
        self._embedder_files = embedder_files
        self._network: CrossEncoder | None = None
        self._loading = threading.Lock()

    async def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        with metering.model_time():
            return await anyio.to_thread.run_sync(
                lambda: self._load().logits(question, passages), abandon_on_cancel=True
            )

    def _load(self) -> "CrossEncoder":
        with self._loading:
            if self._network is None:
                folders = self.files.require(), self._embedder_files.require()
                from brain_daemon.models.cross_encoder import CrossEncoder

                try:
                    self._network = CrossEncoder(*folders)
                except Exception as error:  # The runtime's errors share no narrower base.
                    raise UnavailableError(
                        f"the reranker does not load ({error}); delete {folders[0]} and sync"
                    ) from error
            return self._network
