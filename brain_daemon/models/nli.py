"""The judge's network: a weightless ONNX graph bound to the publisher's safetensors.

Run as a child process, it answers one JSON line of sentence pairs with one of probabilities,
and exits when its input closes.
"""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from brain_daemon.models.onnx import session_options

GRAPH = Path(__file__).with_name("judge_graph.onnx")
WORD_TABLE = "deberta.embeddings.word_embeddings.weight"
_MAX_TOKENS = 256
_LONGEST_FILE_NAME = 255


class Span(NamedTuple):
    offset: int
    length: int
    rows: int


def tensor_spans(path: Path) -> dict[str, Span]:
    """Where each tensor lies in a safetensors file, which that format's library does not tell."""
    with path.open("rb") as stream:
        header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
        data_start = stream.tell()
    return {
        name: Span(data_start + ends[0], ends[1] - ends[0], spec["shape"][0])
        for name, spec in header.items()
        if (ends := spec.get("data_offsets"))
    }


def padded_name(file_name: str) -> bytes:
    """`.////name`, always of one length, so that it can be swapped inside the serialised graph."""
    return b"." + os.fsencode(file_name).rjust(_LONGEST_FILE_NAME + 1, b"/")


class NliModel:
    def __init__(self, folder: Path) -> None:
        # The runtime will not follow a link out of a folder, and the model cache is made of such.
        weights = (folder / "model.safetensors").resolve()
        options = session_options()
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(weights.parent)
        )
        graph = GRAPH.read_bytes().replace(
            padded_name("model.safetensors"), padded_name(weights.name)
        )
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        # Rows are read, not mapped: the kernel would page in each one's neighbours as well.
        self._weights_file = os.open(weights, os.O_RDONLY)
        self._words = tensor_spans(weights)[WORD_TABLE]

    def logits(self, premise: str, hypothesis: str) -> NDArray[np.float32]:
        """In the order contradiction, entailment, neutral."""
        token_ids = self._tokenizer.encode(premise, hypothesis).ids
        size = self._words.length // self._words.rows
        rows = b"".join(
            os.pread(self._weights_file, size, self._words.offset + i * size) for i in token_ids
        )
        word_vectors = np.frombuffer(rows, np.float32).reshape(1, len(token_ids), -1)
        return np.asarray(self._session.run(None, {"word_vectors": word_vectors})[0][0])

    def probabilities(self, premise: str, hypothesis: str) -> list[float]:
        odds = np.exp(self.logits(premise, hypothesis).astype(np.float64))
        return [float(share) for share in odds / odds.sum()]


def main(folder: str) -> None:
    model = NliModel(Path(folder))
    for line in sys.stdin:
        print(json.dumps([model.probabilities(*pair) for pair in json.loads(line)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
