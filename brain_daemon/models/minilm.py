"""The built-in embedder's network: all-MiniLM-L6-v2, mean-pooled and normalised."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brain_daemon.models.onnx import THREADS, session_options
from brain_daemon.urgency import give_way

_MAX_TOKENS = 256  # What the model was trained on.


class MiniLm:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._session = onnxruntime.InferenceSession(
            folder / "onnx" / "model.onnx", session_options(1), providers=["CPUExecutionProvider"]
        )
        self._threads = ThreadPoolExecutor(THREADS, "embedder")

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.stack([self._embed_one(text) for text in texts])

    def embed_in_bulk(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A text for each core: one text is too little work to share out."""

        def when_nobody_waits(text: str) -> NDArray[np.float32]:
            give_way()
            return self._embed_one(text)

        longest_first = sorted(set(texts), key=len, reverse=True)
        rows = self._threads.map(when_nobody_waits, longest_first)
        by_text = dict(zip(longest_first, rows, strict=True))
        return np.stack([by_text[text] for text in texts])

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        # One at a time: on a CPU, a batch only adds padding and memory.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
