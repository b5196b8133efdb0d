"""The models that one brain uses, as its settings choose them."""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.catalog import EMBEDDER, JUDGE, RERANKER, ModelFiles, PinnedModel
from brain_daemon.models.embedders import BuiltInEmbedder, Embedder, Nominator, OllamaEmbedder
from brain_daemon.models.judge import Judge
from brain_daemon.models.ollama import Ollama
from brain_daemon.models.reranker import Reranker
from brain_daemon.settings.schema import BUILT_IN_EMBEDDER, Settings
from brain_daemon.waiting import excused

_DOWNLOAD_SECONDS = 3600
KEYWORD_MODE = 'retrieval.mode is "keyword"'


@dataclass
class Models:
    ollama: Ollama
    # Whatever compares claims uses this one: its thresholds are measured, and it is there when
    # Ollama is not.
    built_in: BuiltInEmbedder
    nominator: Nominator
    judge: Judge
    embedder: Embedder | None  # For recall. None in keyword mode.
    reranker: Reranker | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> "Models":
        chosen = settings.models
        ollama = Ollama(settings.ollama)
        built_in = BuiltInEmbedder(ModelFiles(EMBEDDER, chosen.embedder_folder))
        embedder: Embedder | None = None
        if settings.retrieval.mode == "hybrid":
            is_built_in = chosen.embed == BUILT_IN_EMBEDDER
            embedder = built_in if is_built_in else OllamaEmbedder(ollama, chosen.embed)
        judge = Judge(ModelFiles(JUDGE, chosen.judge_folder), chosen.judge_idle_seconds)
        reranker = None
        if embedder and settings.retrieval.rerank:
            reranker = Reranker(ModelFiles(RERANKER, chosen.reranker_folder), built_in.files)
        return cls(ollama, built_in, Nominator(built_in.files), judge, embedder, reranker)

    @property
    def needed(self) -> list[ModelFiles]:
        needed = [self.built_in.files, self.judge.files] if self.embedder else []
        return needed + ([self.reranker.files] if self.reranker else [])

    @property
    def missing(self) -> list[ModelFiles]:
        return [files for files in self.needed if not files.present]

    @property
    def why_no_judge(self) -> str | None:
        if self.embedder is None:
            return KEYWORD_MODE
        needed = (self.judge.files, self.built_in.files)
        return next((files.why_absent for files in needed if not files.present), None)

    @property
    def why_judge_is_missing(self) -> str | None:
        """As `why_no_judge`, but None if the owner has chosen to do without it."""
        return self.why_no_judge if self.embedder else None

    async def close(self) -> None:
        await self.judge.close()
        await self.ollama.close()


async def fetch(model: PinnedModel, on_progress: Callable[[int], None]) -> None:
    """Download in a child process, which a stopping daemon can kill; a thread it could not."""
    command = [sys.executable, "-P", "-m", "brain_daemon.models.download", model.role]
    reason = "the download was interrupted"
    async with await anyio.open_process(command, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        lines = BufferedByteReceiveStream(child.stdout)
        with suppress(anyio.IncompleteRead), excused(_DOWNLOAD_SECONDS):
            while True:
                report = json.loads(await lines.receive_until(b"\n", 4096))
                reason = report.get("error", reason)
                on_progress(report.get("done", 0))
    if child.returncode:
        raise UnavailableError(
            f"{model.repo} could not be downloaded: {reason} Run `brainctl sync` when online, "
            f"or name a copy with models.{model.role}_folder."
        )
    on_progress(model.size)
