"""The reranker's network: ms-marco-MiniLM-L6-v2, which reads a question and a passage together.

It is published without an ONNX graph. Its body has the embedder's very shape, so it runs in that
graph, with its own weights in the place of the embedder's.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brain_daemon.models.nli import tensor_spans
from brain_daemon.models.onnx import THREADS, session_options

_MAX_TOKENS = 320
_LAYERS = 6
# The pinned graph has each layer's matrices transposed, and numbered in place of their names.
_FIRST_NUMBER, _NUMBERS_A_LAYER = 787, 13
_OFFSETS = {
    "attention.self.query": 0,
    "attention.self.key": 1,
    "attention.self.value": 4,
    "attention.output.dense": 10,
    "intermediate.dense": 11,
    "output.dense": 12,
}


def _weights(path: Path) -> dict[str, NDArray[np.float32]]:
    found = {}
    for name, span in tensor_spans(path).items():
        if not name.endswith("position_ids"):
            flat = np.fromfile(path, np.float32, span.length // 4, offset=span.offset)
            rows = flat if len(flat) == span.rows else flat.reshape(span.rows, -1)
            found[name.removeprefix("bert.")] = rows
    for layer in range(_LAYERS):
        for part, offset in _OFFSETS.items():
            matrix = found.pop(f"encoder.layer.{layer}.{part}.weight")
            number = _FIRST_NUMBER + _NUMBERS_A_LAYER * layer + offset
            found[f"onnx::MatMul_{number}"] = np.ascontiguousarray(matrix.T)
    return found


class CrossEncoder:
    def __init__(self, folder: Path, embedder_folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        weights = _weights(folder / "model.safetensors")
        self._head = [
            (weights.pop(f"{part}.weight"), weights.pop(f"{part}.bias"))
            for part in ("pooler.dense", "classifier")
        ]
        options = session_options(1)
        # The session does not copy them, so they must be kept.
        self._body = {n: onnxruntime.OrtValue.ortvalue_from_numpy(w) for n, w in weights.items()}
        for name, value in self._body.items():
            options.add_initializer(name, value)
        # Fusing would build its own weights from the graph's, and not from these.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            embedder_folder / "onnx" / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        self._threads = ThreadPoolExecutor(THREADS, "reranker")

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        """The log odds that each passage answers the question."""
        return list(self._threads.map(lambda passage: self._logit(question, passage), passages))

    def _logit(self, question: str, passage: str) -> float:
        pair = self._tokenizer.encode(question, passage)
        ids = np.array([pair.ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.array([pair.type_ids], np.int64),
        }
        (pooler, pooler_bias), (classifier, bias) = self._head
        first_token = self._session.run(None, inputs)[0][0][0]
        return float((classifier @ np.tanh(pooler @ first_token + pooler_bias) + bias)[0])
