"""The shapes of the two adapted networks, and their weights in the form in which they run.

Training and the daemon both build on this, so an adapter is trained on the very 8-bit weights
that it later runs with.
"""

import hashlib
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.models.tensors import GRAPHS, Floats, Tensors

ADAPTERS = Path(__file__).with_name("adapters")
RELAPSE_ADAPTER = "relapse"
WORDS = "embeddings.word_embeddings.weight"
HEADS = 12
# Where the publisher's classifier has contradiction, entailment and neutral.
STOCK_LABELS = [2, 0, 1]
# Each layer's four matrices, and the normalisation that follows two of them.
PARTS = ("attention.self", "attention.output.dense", "intermediate.dense", "output.dense")
NORMS = ("attention.output.LayerNorm", "output.LayerNorm")
# Without VNNI, x86 sums pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_EXACT_DISTANCES, _FURTHEST_DISTANCE = 128, 511


class Architecture(NamedTuple):
    name: str
    layers: int
    width: int
    epsilon: float
    max_tokens: int
    # DeBERTa attends by relative positions, and only its first token is read at the end.
    is_deberta: bool

    @property
    def graph(self) -> Path:
        return GRAPHS / f"{self.name}.onnx"

    @property
    def input_means(self) -> Path:
        """Each matrix's mean input. A few channels are always huge, and would swamp 8 bits."""
        return GRAPHS / f"{self.name}_means.npz"

    @property
    def matrices(self) -> list[str]:
        return [f"encoder.layer.{n}.{part}" for n in range(self.layers) for part in PARTS]


JUDGE = Architecture("judge", 12, 768, 1e-7, 256, is_deberta=True)
NOMINATOR = Architecture("nominator", 6, 384, 1e-12, 128, is_deberta=False)


@cache
def adapter_version(name: str) -> str:
    """Return what tells an adapter from an earlier training of it."""
    with (ADAPTERS / f"{name}.npz").open("rb") as file:
        return f"{name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"


def dense(shape: Architecture, tensors: Tensors, name: str) -> tuple[Floats, Floats]:
    """Return a matrix, as outputs by inputs, and its bias. Query, key and value are one."""
    names = [name]
    if name.endswith(PARTS[0]):
        suffix = "_proj" if shape.is_deberta else ""
        names = [f"{name}.{part}{suffix}" for part in ("query", "key", "value")]
    weight, bias = (
        np.concatenate([tensors[f"{n}.{of}"] for n in names]) for of in ("weight", "bias")
    )
    return weight, bias


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return a matrix as small integers, and each row's scale."""
    largest = np.maximum(weight.max(axis=1), -weight.min(axis=1))
    scales = np.maximum(largest, 1e-12) / _LARGEST_WEIGHT
    scaled = weight * (1 / scales)[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def normalised(shape: Architecture, rows: Floats, weight: Floats, bias: Floats) -> Floats:
    centred = rows - rows.mean(axis=-1, keepdims=True)
    spread = np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + shape.epsilon)
    return np.asarray(centred / spread * weight + bias, np.float32)


class Embeddings:
    """Turns token ids into the first layer's input."""

    def __init__(self, shape: Architecture, tensors: Tensors) -> None:
        self._shape, self._tensors = shape, tensors
        self._norm = tensors["embeddings.LayerNorm.weight"], tensors["embeddings.LayerNorm.bias"]
        self._positions = None
        if not shape.is_deberta:
            places = tensors["embeddings.position_embeddings.weight"][: shape.max_tokens]
            self._positions = places + tensors["embeddings.token_type_embeddings.weight"][0]

    def __call__(self, token_ids: list[int]) -> Floats:
        rows = self._tensors.rows(WORDS, token_ids)
        if self._positions is not None:
            rows += self._positions[: len(rows)]
        return normalised(self._shape, rows, *self._norm)


def distance_vectors(shape: Architecture, tensors: Tensors) -> Floats:
    """Return DeBERTa's vector for each distance between two tokens, the most negative first."""
    distances = np.arange(1 - shape.max_tokens, shape.max_tokens)
    far = np.maximum(abs(distances), _EXACT_DISTANCES) / _EXACT_DISTANCES
    steps = np.log(far) / math.log(_FURTHEST_DISTANCE / _EXACT_DISTANCES) * (_EXACT_DISTANCES - 1)
    sizes = np.minimum(abs(distances), _EXACT_DISTANCES) + np.ceil(steps).astype(int)
    table = tensors["encoder.rel_embeddings.weight"]
    rows = table[len(table) // 2 + np.sign(distances) * sizes]
    norm = tensors["encoder.LayerNorm.weight"], tensors["encoder.LayerNorm.bias"]
    return normalised(shape, rows, *norm)


def position_tables(distances: Floats, weight: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """Return a layer's queries and keys for each distance, as heads by channels by distances.

    No adapter touches them, so they are worked out once. They are most of a short pair's work.
    """
    both = 2 * distances.shape[1]
    projected = weight[:both] @ distances.T + bias[:both, None]
    queries, keys = projected.reshape(2, HEADS, -1, len(distances))
    return queries, keys
