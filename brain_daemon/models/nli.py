"""The judge's network: a weightless ONNX graph bound to the publisher's safetensors.

Run as a child process, it answers one JSON line of sentence pairs with one of probabilities,
and exits when its input closes.
"""

import json
import mmap
import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brain_daemon.models.onnx import session_options

GRAPH = Path(__file__).with_name("judge_graph.onnx")
WORD_TABLE = "deberta.embeddings.word_embeddings.weight"
_MAX_TOKENS = 256


class NliModel:
    def __init__(self, folder: Path) -> None:
        weights = _map_tensors(folder / "model.safetensors")
        words = weights.pop(WORD_TABLE)
        # Rows are read, not mapped: the kernel would page in each one's neighbours as well.
        self._weights_file = os.open(folder / "model.safetensors", os.O_RDONLY)
        self._words_offset, self._row_bytes = words.offset, words.strides[0]
        options = session_options()
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(
            GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        # The session has its own copy, so these pages can go before the tokenizer needs room.
        for array in weights.values():
            array.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def logits(self, premise: str, hypothesis: str) -> NDArray[np.float32]:
        """In the order contradiction, entailment, neutral."""
        token_ids = self._tokenizer.encode(premise, hypothesis).ids
        rows = b"".join(
            os.pread(self._weights_file, self._row_bytes, self._words_offset + i * self._row_bytes)
            for i in token_ids
        )
        word_vectors = np.frombuffer(rows, np.float32).reshape(1, len(token_ids), -1)
        return np.asarray(self._session.run(None, {"word_vectors": word_vectors})[0][0])

    def probabilities(self, premise: str, hypothesis: str) -> list[float]:
        odds = np.exp(self.logits(premise, hypothesis).astype(np.float64))
        return [float(share) for share in odds / odds.sum()]


def _map_tensors(path: Path) -> dict[str, np.memmap]:
    """Memory-map each float tensor. The safetensors library would copy them and hide offsets."""
    with path.open("rb") as stream:
        header_size = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(header_size))
    return {
        name: np.memmap(
            path, np.float32, "r", 8 + header_size + spec["data_offsets"][0], tuple(spec["shape"])
        )
        for name, spec in header.items()
        if spec.get("dtype") == "F32"
    }


def main(folder: str) -> None:
    model = NliModel(Path(folder))
    for line in sys.stdin:
        print(json.dumps([model.probabilities(*pair) for pair in json.loads(line)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
