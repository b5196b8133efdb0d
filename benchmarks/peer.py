"""basic-memory on the same notes, questions and embedder."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.datasets import Collection
from benchmarks.measuring import seconds
from brain_daemon.models.catalog import EMBEDDER

_DRIVER = str(Path(__file__).with_name("peer_driver.py"))


class Measured(NamedTuple):
    index_seconds: float
    search_ms: float
    found: dict[str, list[str]]


def measure(python: Path, collection: Collection) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        vault = Path(scratch, "vault")  # A copy of its own: it rewrites every note.
        for path, text in collection.notes.items():
            (vault / path).parent.mkdir(parents=True, exist_ok=True)
            (vault / path).write_text(text, "utf-8")
        environment = os.environ | {
            "HOME": scratch,
            "FASTEMBED_CACHE_PATH": f"{scratch}/models",
            "BASIC_MEMORY_HOME": str(vault),
            "BASIC_MEMORY_NO_PROMOS": "1",
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_SEMANTIC_MIN_SIMILARITY": "0",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": EMBEDDER.repo,
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_CACHE_DIR": f"{scratch}/models",
        }

        def drive(*arguments: str, given: str = "") -> str:
            command = [str(python), "-P", _DRIVER, *arguments]
            done = subprocess.run(
                command, env=environment, input=given, capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"basic-memory failed at {arguments}:\n{done.stderr[-3000:]}")
            return done.stdout

        # Neither its download nor its first-run set-up counts against it.
        drive("download")
        drive("project", "list")
        index_seconds = seconds(lambda: drive("reindex"))
        searched = json.loads(drive("search", given=json.dumps(list(dict(collection.questions)))))
    return Measured(index_seconds, median(searched["ms"]), searched["found"])
