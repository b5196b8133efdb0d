"""Export the judge's graph without its weights, and check it against the reference.

Run it with `make judge-graph`, which installs PyTorch into an environment of its own. The
graph is committed; the daemon binds the publisher's safetensors to it, and needs no PyTorch.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from brain_daemon.models.catalog import JUDGE
from brain_daemon.models.download import download
from brain_daemon.models.nli import GRAPH, WORD_TABLE, NliModel, padded_name, tensor_spans

REFERENCE_FILE = Path(__file__).parents[1] / "tests" / "data" / "judge_reference.json"
TOLERANCE = 1e-3
PAIRS = [
    ("The bot lost money on every trade in March.", "The bot was profitable in March."),
    ("We shipped the invoice feature on Friday.", "A feature was released."),
    ("Lunch is at noon.", "The database runs on port 5432."),
    ("Fees eat 2.5% of each fill — naïve sizing ignores that.", "Fees matter."),
    ("市场在周末很安静。", "The market is quiet."),
    ("Yes.", "No."),
    # Past 128 tokens the relative positions fall into logarithmic buckets.
    ("The spread widened again while the book stayed thin. " * 20, "The spread narrowed."),
]


class FromWordVectors(torch.nn.Module):  # type: ignore[misc]
    """Takes word vectors as input, so that the 390 MB word table can stay on disk."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, word_vectors: torch.Tensor) -> torch.Tensor:
        return self.model(inputs_embeds=word_vectors).logits


def multiply_without_transposing(model: onnx.ModelProto) -> None:
    """Fold the large weights' Transposes into their MatMuls, which spares a copy at load.

    Query and key weights stay as they are: they also project the position table, and the
    runtime precomputes that (two thirds of a short pair's work) only for a plain MatMul.
    """
    weights = {t.name for t in model.graph.initializer if not re.search("(query|key)_proj", t.name)}
    transposes = {
        node.output[0]: node
        for node in model.graph.node
        if node.op_type == "Transpose" and node.input[0] in weights
    }
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in transposes:
            node.op_type, node.domain = "FusedMatMul", "com.microsoft"
            node.input[1] = transposes[node.input[1]].input[0]
            node.attribute.append(onnx.helper.make_attribute("transB", 1))
    for node in transposes.values():
        model.graph.node.remove(node)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))


def export(model: torch.nn.Module, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        whole = f"{scratch}/whole.onnx"
        torch.onnx.export(
            FromWordVectors(model).eval(),
            (torch.randn(1, 12, model.config.hidden_size),),
            whole,
            input_names=["word_vectors"],
            output_names=["logits"],
            dynamic_axes={"word_vectors": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
            do_constant_folding=False,
        )
        graph = onnx.load(whole)
    published = set(model.state_dict()) - {WORD_TABLE}
    renamed = {
        tensor.name: tensor.name.removeprefix("model.") for tensor in graph.graph.initializer
    }
    if set(renamed.values()) != published:
        sys.exit(f"Graph and checkpoint differ in: {set(renamed.values()) ^ published}")
    # The file is pinned by its hash, so the graph can point at each weight's very bytes.
    spans = tensor_spans(folder / "model.safetensors")
    location = padded_name("model.safetensors").decode()
    for tensor in graph.graph.initializer:
        tensor.name = renamed[tensor.name]
        span = spans[tensor.name]
        onnx.external_data_helper.set_external_data(tensor, location, span.offset, span.length)
        tensor.ClearField("raw_data")
    for node in graph.graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        node.doc_string = ""  # It would hold the exporting machine's paths.
    multiply_without_transposing(graph)
    GRAPH.write_bytes(graph.SerializeToString())


def reference_logits(model: torch.nn.Module) -> list[list[float]]:
    tokenizer = AutoTokenizer.from_pretrained(JUDGE.repo, revision=JUDGE.revision)
    with torch.no_grad():
        return [model(**tokenizer(*pair, return_tensors="pt")).logits[0].tolist() for pair in PAIRS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare only; write nothing")
    check_only = parser.parse_args().check
    folder = download(JUDGE)
    model = AutoModelForSequenceClassification.from_pretrained(
        JUDGE.repo, revision=JUDGE.revision
    ).eval()
    expected = reference_logits(model)
    if not check_only:
        export(model, folder)
        rows = [
            {"premise": premise, "hypothesis": hypothesis, "logits": np.round(logits, 5).tolist()}
            for (premise, hypothesis), logits in zip(PAIRS, expected, strict=True)
        ]
        REFERENCE_FILE.write_text(json.dumps(rows, indent=1, ensure_ascii=False) + "\n", "utf-8")
    ours = NliModel(folder)
    gap = float(np.abs(np.array([ours.logits(*pair) for pair in PAIRS]) - expected).max())
    print(f"Largest difference from PyTorch's logits over {len(PAIRS)} pairs: {gap:.6f}")
    sys.exit(gap > TOLERANCE)


if __name__ == "__main__":
    main()
