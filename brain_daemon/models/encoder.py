"""Run a network in 8 bits: a weightless ONNX graph, bound to the publisher's weights.

An adapter's small matrices are inputs of the graph, so any number of adapters, and the stock
model, share the one loaded copy.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from brain_daemon.models import architecture
from brain_daemon.models.architecture import ADAPTERS, NORMS, PARTS, Architecture
from brain_daemon.models.onnx import session_options
from brain_daemon.models.tensors import Floats, Tensors

Adapter = Mapping[str, Floats]


def load_adapter(name: str) -> Adapter:
    with np.load(ADAPTERS / f"{name}.npz") as stored:
        return {key: stored[key].astype(np.float32) for key in stored.files}


def constants(shape: Architecture, tensors: Tensors) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield each constant of the graph, by its name there."""
    with np.load(shape.input_means) as stored:
        means = {name: stored[name].astype(np.float32) for name in shape.matrices}
    distances = architecture.distance_vectors(shape, tensors) if shape.is_deberta else None
    for name in shape.matrices:
        weight, bias = architecture.dense(shape, tensors, name)
        integers, scales = architecture.quantised(weight)
        yield f"{name}.integers", np.ascontiguousarray(integers.T)
        yield f"{name}.scales", scales
        yield f"{name}.mean", means[name]
        yield f"{name}.bias", bias + np.einsum("oi,i", weight, means[name])
        if distances is not None and name.endswith(PARTS[0]):
            tables = architecture.position_tables(distances, weight, bias)
            yield from zip((f"{name}.queries", f"{name}.keys"), tables, strict=True)
    for layer in range(shape.layers):
        for name in (f"encoder.layer.{layer}.{n}.{of}" for n in NORMS for of in ("weight", "bias")):
            yield name, tensors[name]


class Encoder:
    def __init__(self, shape: Architecture, tensors: Tensors, threads: int) -> None:
        self._embeddings = architecture.Embeddings(shape, tensors)
        options = session_options(threads)
        bound = {
            n: onnxruntime.OrtValue.ortvalue_from_numpy(c) for n, c in constants(shape, tensors)
        }
        options.add_external_initializers(list(bound), list(bound.values()))
        self._session = onnxruntime.InferenceSession(
            shape.graph.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        # Rank 1 and all zeros: what a matrix gets when the adapter leaves it as it is.
        self._unadapted = {
            given.name: np.zeros([n if isinstance(n, int) else 1 for n in given.shape], np.float32)
            for given in self._session.get_inputs()[1:]
        }

    def encode(self, token_ids: list[int], adapter: Adapter) -> Floats:
        """Return the last layer's output: a row for each token, or for DeBERTa only the first."""
        inputs = {name: adapter.get(name, zeros) for name, zeros in self._unadapted.items()}
        inputs["vectors"] = self._embeddings(token_ids)
        return np.asarray(self._session.run(None, inputs)[0])
