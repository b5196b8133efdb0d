"""The files in a folder of pairs, and in an adapter's folder."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from brain_daemon import files
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.learning.pairs import Pair, Split, pair_of

WEIGHTS, CONFIG, ABOUT = "adapters.safetensors", "adapter_config.json", "about.json"


class Recipe(NamedTuple):
    epochs: int
    layers: int
    learning_rate: float


class About(NamedTuple):
    base: str  # As the settings named it.
    folder: str  # Where its files are, which for a downloaded model fixes the revision.
    family: str


def write_pairs(folder: Path, split: Split) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, pairs in split._asdict().items():
        files.replace(folder / f"{name}.jsonl", _lines(pairs))


def _lines(pairs: Sequence[Pair]) -> bytes:
    return "".join(f"{json.dumps(pair._asdict(), ensure_ascii=False)}\n" for pair in pairs).encode()


def read(folder: Path) -> tuple[About, Split]:
    try:
        sides = [(folder / f"{name}.jsonl").read_bytes().splitlines() for name in Split._fields]
        split = Split(*([pair_of(json.loads(line)) for line in lines] for lines in sides))
        return About(**json.loads((folder / ABOUT).read_bytes())), split
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise _damaged(folder, error) from error


def _damaged(folder: Path, error: Exception) -> UnreadableError:
    return UnreadableError(f"{folder} is damaged ({error}). Delete it, and train again.")


def fingerprint(folder: Path) -> str:
    """Of all that a comparison rests on, so that its result cannot pass to other weights."""
    digest = hashlib.sha256()
    for name in (WEIGHTS, CONFIG, ABOUT, "train.jsonl", "test.jsonl"):
        try:
            digest.update(hashlib.sha256((folder / name).read_bytes()).digest())
        except OSError as error:
            raise _damaged(folder, error) from error
    return digest.hexdigest()
