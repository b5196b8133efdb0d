"""The judge and the nominator in PyTorch, with low-rank adapters on frozen 8-bit weights.

It does the same sums as the daemon's graphs. On a CPU, 8 bits also train half as fast again.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from brain_daemon.models import architecture, catalog
from brain_daemon.models.architecture import HEADS, NORMS, PARTS, Architecture
from brain_daemon.models.download import download
from brain_daemon.models.tensors import Floats, Tensors

_RANK = 16
_ADAPTER_GAIN = 2


def published(shape: Architecture) -> tuple[Tensors, Path]:
    """Return a network's published weights and its tokenizer's file, downloaded if need be."""
    files = catalog.ModelFiles(catalog.JUDGE if shape.is_deberta else catalog.EMBEDDER)
    folder = files.folder if files.present else download(files.model)
    if shape.is_deberta:
        return Tensors.of_safetensors(folder / "model.safetensors"), folder / "tokenizer.json"
    return Tensors.of_embedder(folder), folder / "tokenizer.json"


def _packed(weight: Floats) -> Any:
    integers, scales = architecture.quantised(weight)
    rounded = torch.tensor(integers * scales[:, None]).contiguous()
    zeros = torch.zeros(len(scales), dtype=torch.long)
    tensor = torch.quantize_per_channel(
        rounded, torch.tensor(scales).double(), zeros, 0, torch.qint8
    )
    return torch.ops.quantized.linear_prepack(tensor, None)


def _multiply(rows: torch.Tensor, packed: Any) -> torch.Tensor:
    largest = rows.abs().amax(-1, keepdim=True).clamp_min_(1e-20)
    return torch.ops.quantized.linear_dynamic(rows / largest, packed, False).mul_(largest)


class _FrozenProduct(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, dense: "_Dense") -> torch.Tensor:
        context.dense = dense
        return _multiply(rows - dense.mean, dense.packed).add_(dense.bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return _multiply(gradient, context.dense.packed_back), None


class _Dense:
    def __init__(self, weight: Floats, bias: Floats, mean: Floats, rank: int) -> None:
        self.mean, self.bias = torch.tensor(mean), torch.tensor(bias + weight @ mean)
        self.packed, self.packed_back = _packed(weight), _packed(weight.T)
        outputs, inputs = weight.shape
        self.down = (torch.rand(inputs, rank) * 2 - 1).div(math.sqrt(inputs)).requires_grad_()
        self.up = torch.zeros(rank, outputs, requires_grad=True)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        frozen = _FrozenProduct.apply(rows, self)
        if not len(self.up):
            return frozen
        return torch.addmm(frozen, rows @ self.down, self.up, alpha=_ADAPTER_GAIN)


class Network:
    def __init__(self, shape: Architecture, first_adapted_layer: int) -> None:
        self.shape, (self.tensors, tokenizer) = shape, published(shape)
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(shape.max_tokens)
        self._embeddings = architecture.Embeddings(shape, self.tensors)
        self._dense: dict[str, _Dense] = {}
        self._positions: list[list[torch.Tensor]] = []
        means = np.load(shape.input_means)
        for at, name in enumerate(shape.matrices):
            weight, bias = architecture.dense(shape, self.tensors, name)
            is_attention = name.endswith(PARTS[0])
            rank = _RANK * (1 + is_attention) * (at // len(PARTS) >= first_adapted_layer)
            self._dense[name] = _Dense(weight, bias, means[name].astype(np.float32), rank)
            if shape.is_deberta and is_attention:
                distances = architecture.distance_vectors(shape, self.tensors)
                tables = architecture.position_tables(distances, weight, bias)
                self._positions.append([torch.tensor(table) for table in tables])
        self._norms = {
            name: torch.tensor(self.tensors[name]) for name in self.tensors.spans if "Norm" in name
        }

    @property
    def adapter(self) -> dict[str, torch.Tensor]:
        """The trained matrices, by the graph's names for them."""
        return {
            f"{name}.{side}": getattr(dense, side)
            for name, dense in self._dense.items()
            for side in ("down", "up")
            if len(dense.up)
        }

    def save(self, path: Path, **head: torch.Tensor) -> None:
        weights = {
            n: w * _ADAPTER_GAIN if n.endswith(".up") else w for n, w in self.adapter.items()
        }
        arrays = {name: w.detach().half().numpy() for name, w in (weights | head).items()}
        staged = path.with_suffix(".part.npz")
        np.savez(staged, **arrays)
        staged.replace(path)

    def load(self, path: Path, **head: torch.Tensor) -> None:
        """Take up what `save` wrote."""
        with np.load(path) as stored, torch.no_grad():
            for name, weight in (self.adapter | head).items():
                gain = _ADAPTER_GAIN if name.endswith(".up") else 1
                weight.copy_(torch.tensor(stored[name]).float() / gain)

    def encode(self, texts: Sequence[list[int]]) -> torch.Tensor:
        """Return a vector for each list of token ids: DeBERTa's first token, or else the mean."""
        count, length = len(texts), max(map(len, texts))
        vectors = [torch.tensor(self._embeddings(ids)) for ids in texts]
        rows = torch.nn.utils.rnn.pad_sequence(vectors, batch_first=True).flatten(0, 1)
        is_token = torch.arange(length) < torch.tensor([len(ids) for ids in texts])[:, None]
        for layer in range(self.shape.layers):
            attention, merge, widen, narrow = (
                self._dense[f"encoder.layer.{layer}.{part}"] for part in PARTS
            )
            attended = self._attend(layer, attention(rows), is_token)
            if self.shape.is_deberta and layer == self.shape.layers - 1:
                attended, rows = attended[::length], rows[::length]
            rows = self._normalise(layer, NORMS[0], merge(attended) + rows)
            rows = self._normalise(layer, NORMS[1], narrow(functional.gelu(widen(rows))) + rows)
        if self.shape.is_deberta:
            return rows
        summed = (rows.view(count, length, -1) * is_token[..., None]).sum(1)
        return functional.normalize(summed, dim=-1)

    def _normalise(self, layer: int, norm: str, rows: torch.Tensor) -> torch.Tensor:
        weight, bias = (
            self._norms[f"encoder.layer.{layer}.{norm}.{of}"] for of in ("weight", "bias")
        )
        return functional.layer_norm(rows, weight.shape, weight, bias, self.shape.epsilon)

    def _attend(self, layer: int, projected: torch.Tensor, is_token: torch.Tensor) -> torch.Tensor:
        count, length = is_token.shape
        split = projected.view(count, length, 3, HEADS, -1).permute(2, 3, 0, 1, 4)
        queries, keys, values = split.contiguous()
        scores, terms = queries @ keys.mT, 1
        if self.shape.is_deberta:
            near = slice(self.shape.max_tokens - length, self.shape.max_tokens + length - 1)
            places = torch.arange(length)
            distance = (places[:, None] - places + length - 1).expand_as(scores)

            def by_distance(content: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
                return (content.flatten(1, 2) @ table[..., near]).view(HEADS, count, length, -1)

            of_queries, of_keys = self._positions[layer]
            scores = scores + by_distance(queries, of_keys).gather(-1, distance)
            scores, terms = scores + by_distance(keys, of_queries).gather(-1, distance.mT).mT, 3
        padding = (~is_token * -1e4)[None, :, None, :]
        shares = torch.add(padding, scores, alpha=1 / math.sqrt(terms * keys.shape[-1])).softmax(-1)
        return (shares @ values).permute(1, 2, 0, 3).reshape(count * length, -1)
