"""The nominator's network: the built-in embedder, adapted to put a relapse near its kill."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from brain_daemon.models.architecture import NOMINATOR
from brain_daemon.models.encoder import Encoder, load_adapter
from brain_daemon.models.onnx import THREADS
from brain_daemon.models.tensors import Floats, Tensors


class NominatorNetwork:
    def __init__(self, embedder_folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(embedder_folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(NOMINATOR.max_tokens)
        self._encoder = Encoder(NOMINATOR, Tensors.of_embedder(embedder_folder), threads=1)
        self._adapter = load_adapter("nominator")
        self._threads = ThreadPoolExecutor(THREADS, "nominator")

    def embed(self, texts: Sequence[str]) -> list[Floats]:
        """Return a unit vector for each text. Each core takes a text at a time."""
        return list(self._threads.map(self._embed_one, texts))

    def _embed_one(self, text: str) -> Floats:
        mean = self._encoder.encode(self._tokenizer.encode(text).ids, self._adapter).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
