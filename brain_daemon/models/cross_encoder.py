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

from brain_daemon.models.onnx import THREADS, session_options
from brain_daemon.models.tensors import Tensors

_MAX_TOKENS = 320


def _weights(folder: Path, embedder_folder: Path) -> dict[str, NDArray[np.float32]]:
    """Return the reranker's weights, under the names and in the order that the graph has them."""
    ours, graph = (
        Tensors.of_safetensors(folder / "model.safetensors"),
        Tensors.of_embedder(embedder_folder),
    )
    found = {name: ours[name] for name in ours.spans}
    for name, span in graph.spans.items():
        if span.transposed_as:
            found[span.transposed_as] = np.ascontiguousarray(found.pop(name).T)
    return found


class CrossEncoder:
    def __init__(self, folder: Path, embedder_folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        weights = _weights(folder, embedder_folder)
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
