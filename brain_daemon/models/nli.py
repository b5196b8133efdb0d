"""The judge's network: one loaded base, which answers each question with that question's adapter.

Run as a child process, it answers one JSON line of an adapter's name and sentence pairs with one
of probabilities, and exits when its input closes.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from brain_daemon.models.architecture import JUDGE, STOCK_LABELS
from brain_daemon.models.encoder import Encoder, load_adapter
from brain_daemon.models.onnx import THREADS
from brain_daemon.models.tensors import Floats, Tensors


def _gelu(values: Floats) -> Floats:
    gate = np.tanh(0.7978846 * (values + 0.044715 * values**3))
    return np.asarray(values * (1 + gate) / 2, np.float32)


class NliModel:
    def __init__(self, folder: Path) -> None:
        tensors = Tensors.of_safetensors(folder / "model.safetensors")
        with ThreadPoolExecutor(1) as beside:
            encoder = beside.submit(Encoder, JUDGE, tensors, THREADS)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._encoder, self._adapter = encoder.result(), cache(load_adapter)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(JUDGE.max_tokens)
        self._pooler = tensors["pooler.dense.weight"], tensors["pooler.dense.bias"]
        self._stock = {
            n: tensors[n][STOCK_LABELS] for n in ("classifier.weight", "classifier.bias")
        }

    def probabilities(self, adapter_name: str | None, premise: str, hypothesis: str) -> list[float]:
        """Return the chances of contradiction, entailment and neutral.

        Under an adapter, "entailment" is a yes to its question, and the other two are a no.
        """
        adapter = self._adapter(adapter_name) if adapter_name else self._stock
        [first] = self._encoder.encode(self._tokenizer.encode(premise, hypothesis).ids, adapter)
        # Not by `@`, which would leave the threads of NumPy's BLAS spinning beside the graph's.
        pooled = _gelu(np.einsum("oi,i", self._pooler[0], first) + self._pooler[1])
        logits = (
            np.einsum("oi,i", adapter["classifier.weight"], pooled) + adapter["classifier.bias"]
        )
        odds = np.exp(logits.astype(np.float64))
        return [float(share) for share in odds / odds.sum()]


def main(folder: str) -> None:
    model = NliModel(Path(folder))
    # Much of a pair's work cannot be shared out, so two at once take less than one after another.
    with ThreadPoolExecutor(2) as threads:
        for adapter, pairs in map(json.loads, sys.stdin):
            read = [threads.submit(model.probabilities, adapter, *pair) for pair in pairs]
            print(json.dumps([one.result() for one in read]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
