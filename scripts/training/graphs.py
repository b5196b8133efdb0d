"""Write the weightless graphs of the judge and the nominator, and what they need beside them.

Run it with `make graphs`. The adapters are trained on its means, so `make adapters` must follow.
"""

import json
import math
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from brain_daemon.models import catalog, encoder
from brain_daemon.models.architecture import HEADS, JUDGE, NOMINATOR, NORMS, PARTS, Architecture
from brain_daemon.models.download import download
from brain_daemon.models.tensors import EMBEDDER_SPANS, Span
from scripts.training import cases, network

_REFERENCE = Path(__file__).parents[2] / "tests" / "data" / "judge_reference.json"
_EMBEDDER_SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
_CALIBRATING_TEXTS = 48
_MICROSOFT = "com.microsoft"


class _Graph:
    def __init__(self, shape: Architecture, constants: dict[str, Any]) -> None:
        self.shape, self._constants = shape, constants
        self._nodes: list[onnx.NodeProto] = []
        self._small: list[TensorProto] = []
        self._inputs = [_floats("vectors", "tokens", shape.width)]

    def node(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add a node, and return its output's name. An input that is no name is a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.float32 if isinstance(value, float) else np.int64)
        self._small.append(numpy_helper.from_array(array, f"c{len(self._small)}"))
        return str(self._small[-1].name)

    def dense(self, name: str, rows: str) -> str:
        """Each row is scaled by itself: one token's outliers must not coarsen the others."""
        node, (inputs, outputs) = self.node, self._constants[f"{name}.integers"].shape
        self._inputs += [
            _floats(f"{name}.down", inputs, f"{name}.rank"),
            _floats(f"{name}.up", f"{name}.rank", outputs),
        ]
        centred = node("Sub", rows, f"{name}.mean")
        largest = node("Add", node("ReduceMax", node("Abs", centred), axes=[-1]), 1e-20)
        weights = f"{name}.integers", f"{name}.scales"
        scaled = node("Mul", centred, node("Reciprocal", largest))
        product = node("DynamicQuantizeMatMul", scaled, *weights, domain=_MICROSOFT)
        frozen = node("Add", node("Mul", product, largest), f"{name}.bias")
        return node("Gemm", node("MatMul", rows, f"{name}.down"), f"{name}.up", frozen)

    def normalise(self, name: str, rows: str, skipped: str) -> str:
        weights, summed = (f"{name}.weight", f"{name}.bias"), self.node("Add", rows, skipped)
        return self.node("LayerNormalization", summed, *weights, epsilon=self.shape.epsilon)

    def model(self, output: str) -> onnx.ModelProto:
        unbound = []
        for name, array in self._constants.items():
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind)
            tensor.data_location = TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="bound at load")
            unbound.append(tensor)
        outputs = [_floats(output, "rows", self.shape.width)]
        graph = helper.make_graph(
            self._nodes, self.shape.name, self._inputs, outputs, self._small + unbound
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def _floats(name: str, *sizes: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)


class _Distances:
    """Adds DeBERTa's two terms for the distance between tokens to the attention scores."""

    def __init__(self, graph: _Graph) -> None:
        node, longest = graph.node, graph.shape.max_tokens
        self._node, length = node, node("Shape", "vectors", end=1)
        self._near = node("Sub", [longest], length), node("Add", length, [longest - 1]), [2]
        places = node("Range", 0, node("Squeeze", length), 1)
        apart = node("Sub", node("Unsqueeze", places, [1]), places)
        shifted = node("Add", apart, node("Sub", length, [1]))
        self._from_query = node("Expand", shifted, [HEADS, 1, 1])
        self._from_key = node("Transpose", self._from_query, perm=[0, 2, 1])

    def added(self, scores: str, name: str, queries: str, keys: str) -> str:
        node = self._node

        def term(content: str, table: str, distances: str) -> str:
            every = node("MatMul", content, node("Slice", table, *self._near))
            return node("GatherElements", every, distances, axis=2)

        by_key = node("Transpose", term(keys, f"{name}.queries", self._from_key), perm=[0, 2, 1])
        return node("Sum", scores, term(queries, f"{name}.keys", self._from_query), by_key)


def build(shape: Architecture) -> onnx.ModelProto:
    graph = _Graph(shape, dict(encoder.constants(shape, network.published(shape)[0])))
    node, rows, channels = graph.node, "vectors", shape.width // HEADS
    distances = _Distances(graph) if shape.is_deberta else None
    for layer in range(shape.layers):
        attention, merge, widen, narrow, first_norm, second_norm = (
            f"encoder.layer.{layer}.{part}" for part in (*PARTS, *NORMS)
        )
        split = node("Reshape", graph.dense(attention, rows), [-1, 3, HEADS, channels])
        stacked = node("Transpose", split, perm=[1, 2, 0, 3])
        queries, keys, values = (node("Gather", stacked, at) for at in range(3))
        scores = node("FusedMatMul", queries, keys, transB=1, domain=_MICROSOFT)
        if distances:
            scores = distances.added(scores, attention, queries, keys)
        scale = 1 / math.sqrt(channels * (3 if distances else 1))
        mixed = node("MatMul", node("Softmax", node("Mul", scores, scale)), values)
        attended = node("Reshape", node("Transpose", mixed, perm=[1, 0, 2]), [-1, shape.width])
        if shape.is_deberta and layer == shape.layers - 1:
            attended, rows = (node("Slice", whole, [0], [1]) for whole in (attended, rows))
        rows = graph.normalise(first_norm, graph.dense(merge, attended), rows)
        widened = node("Gelu", graph.dense(widen, rows), domain=_MICROSOFT)
        rows = graph.normalise(second_norm, graph.dense(narrow, widened), rows)
    return graph.model(rows)


def embedder_spans() -> dict[str, Span]:
    """Find each weight in the embedder's file, whose matrices have numbers for names."""
    path = download(catalog.EMBEDDER) / "onnx" / "model.onnx"
    data, graph = path.read_bytes(), onnx.load(path).graph
    matrices = {
        node.input[1]: node.name.strip("/").replace("/", ".").replace("MatMul", "weight")
        for node in graph.node
        if node.op_type == "MatMul"
    }
    return {
        matrices.get(tensor.name, tensor.name): Span(
            data.index(tensor.raw_data),
            list(tensor.dims),
            "<f4",
            tensor.name * (tensor.name in matrices),
        )
        for tensor in graph.initializer
        if tensor.data_type == TensorProto.FLOAT
    }


def input_means(shape: Architecture, repo: str, texts: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Measure each matrix's mean input in the publisher's own implementation."""
    model, seen = AutoModel.from_pretrained(repo, dtype=torch.float32), defaultdict(list)
    for name, module in model.named_modules():
        if (matrix := re.sub(r"\.value(_proj)?$", "", name)) in shape.matrices:
            is_last = f".{shape.layers - 1}." in name and not matrix.endswith(PARTS[0])
            kept = slice(1 if shape.is_deberta and is_last else None)
            if isinstance(module, torch.nn.Linear):
                module.register_forward_pre_hook(
                    lambda _, given, at=matrix, kept=kept: seen[at].append(given[0][0, kept])
                )
    tokenizer = AutoTokenizer.from_pretrained(repo)
    with torch.no_grad():
        for text in texts:
            model(**tokenizer(*text, return_tensors="pt"))
    return {name: torch.cat(rows).mean(0).half().numpy() for name, rows in seen.items()}


def write_reference() -> None:
    """Store the publisher's probabilities, which the tests hold the judge's graph to."""
    source = {
        "pretrained_model_name_or_path": catalog.JUDGE.repo,
        "revision": catalog.JUDGE.revision,
    }
    model = AutoModelForSequenceClassification.from_pretrained(**source, dtype=torch.float32)
    tokenizer, rows = AutoTokenizer.from_pretrained(**source), json.loads(_REFERENCE.read_bytes())
    order = [model.config.label2id[name] for name in ("contradiction", "entailment", "neutral")]
    for row in rows:
        with torch.no_grad():
            logits = model(
                **tokenizer(row["premise"], row["hypothesis"], return_tensors="pt")
            ).logits
        row["probabilities"] = [round(share, 5) for share in logits[0, order].softmax(0).tolist()]
    _REFERENCE.write_text(json.dumps(rows, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main() -> None:
    spans = (f" {json.dumps(name)}: {json.dumps(span)}" for name, span in embedder_spans().items())
    EMBEDDER_SPANS.write_text("{\n" + ",\n".join(spans) + "\n}\n")
    every = [(case.text, entry.kill.claim) for entry in cases.entries() for case in entry.cases]
    pairs = random.Random(0).sample(every, _CALIBRATING_TEXTS)
    for shape, repo, texts in (
        (JUDGE, catalog.JUDGE.repo, pairs),
        (NOMINATOR, _EMBEDDER_SOURCE, [[text] for pair in pairs for text in pair]),
    ):
        np.savez(shape.input_means, **input_means(shape, repo, texts))
        shape.graph.write_bytes(build(shape).SerializeToString())
    write_reference()


if __name__ == "__main__":
    main()
