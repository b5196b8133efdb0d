"""Read a pinned model's weights one tensor at a time, so that the file is never all in memory."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
GRAPHS = Path(__file__).with_name("graphs")
EMBEDDER_SPANS = GRAPHS / "embedder_tensors.json"
_TYPES = {"F16": "<f2", "F32": "<f4"}


class Span(NamedTuple):
    offset: int
    shape: Sequence[int]
    dtype: str
    transposed_as: str = ""  # The file's own name for a matrix that it keeps transposed.


class Tensors:
    def __init__(self, path: Path, spans: dict[str, Span]) -> None:
        self.path, self.spans = path, spans

    @classmethod
    def of_safetensors(cls, path: Path) -> "Tensors":
        """Names lose the model's own prefix. That format's library tells no offsets."""
        with path.open("rb") as stream:
            header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            start = stream.tell()
        spans = {
            name.removeprefix("deberta.").removeprefix("bert."): Span(
                start + spec["data_offsets"][0], spec["shape"], _TYPES[spec["dtype"]]
            )
            for name, spec in header.items()
            if spec.get("dtype") in _TYPES
        }
        return cls(path, spans)

    @classmethod
    def of_embedder(cls, folder: Path) -> "Tensors":
        """Its weights lie inside an ONNX file, at offsets that `make graphs` has looked up."""
        spans = json.loads(EMBEDDER_SPANS.read_bytes())
        return cls(folder / "onnx" / "model.onnx", {name: Span(*s) for name, s in spans.items()})

    def __getitem__(self, name: str) -> Floats:
        span = self.spans[name]
        flat = np.fromfile(self.path, span.dtype, math.prod(span.shape), offset=span.offset)
        tensor = flat.astype(np.float32, copy=False).reshape(span.shape)
        return tensor.T if span.transposed_as else tensor

    def rows(self, name: str, numbers: Sequence[int]) -> Floats:
        """Rows are read, not mapped: the kernel would page in each one's neighbours as well."""
        span = self.spans[name]
        size = span.shape[1] * np.dtype(span.dtype).itemsize
        with self.path.open("rb", buffering=0) as file:
            data = b"".join(os.pread(file.fileno(), size, span.offset + n * size) for n in numbers)
        return np.frombuffer(data, span.dtype).astype(np.float32).reshape(len(numbers), -1)
