"""The child process that fetches a base model, trains and scores. It reports in JSON lines."""

import ctypes
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from brain_daemon.core.errors import BrainError
from brain_daemon.core.learning import architectures
from brain_daemon.models.tuning import adapter

_REPORTS = os.dup(1)
_BASE_FILES = ["*.json", "*.safetensors", "*.jinja", "tokenizer.model"]


def _say(**message: Any) -> None:
    os.write(_REPORTS, json.dumps(message).encode() + b"\n")


def _report(stage: str, done: int, total: int) -> None:
    _say(progress=[stage, done, total])


def _fetch(base: str, patterns: list[str], may_download: bool) -> Path:
    if (folder := Path(base).expanduser()).is_dir():
        return folder.resolve()
    if base.startswith(("/", "~", ".")) or base.count("/") != 1 or ":" in base:
        raise BrainError(
            f"tune.base is {base!r}, which is neither a folder nor a Hugging Face name such as "
            "HuggingFaceTB/SmolLM2-1.7B-Instruct. Ollama's own files cannot be trained"
        )
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(base, allow_patterns=patterns, local_files_only=not may_download)
        )
    except Exception as error:  # The hub's errors share no narrower base.
        raise BrainError(f"tune.base, {base}, could not be fetched: {error}") from error


def _examine(base: str, may_download: bool) -> str | None:
    """Its family, from its description alone: a model that is refused is never downloaded."""
    described = _fetch(base, ["config.json"], may_download) / "config.json"
    try:
        config = dict(json.loads(described.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise BrainError(f"tune.base is no model: {described} cannot be read ({error})") from error
    if why := architectures.refusal(config):
        raise BrainError(f"{base} is not trained, since the result could not be used: {why}")
    return architectures.family(config)


def _fetch_whole(base: str, may_download: bool) -> str:
    _load_mlx()
    _report(f"Fetching {base}", 0, 0)
    return str(_fetch(base, _BASE_FILES, may_download))


def _load_mlx() -> Any:
    if not find_spec("mlx_lm"):
        wanted = "mlx-lm" + " 'mlx[cpu]'" * (sys.platform == "linux")
        raise BrainError(f"MLX is not installed. Run: {sys.executable} -m pip install {wanted}")
    if sys.platform == "linux":
        # MLX's wheel brings the reference BLAS. One that is loaded first takes its place.
        # One core is left to the daemon: threads that must share one mostly wait for each other.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
        with suppress(OSError):
            ctypes.CDLL("libopenblas.so.0", ctypes.RTLD_GLOBAL)
    from brain_daemon.models.tuning import dpo

    return dpo


def _train(folder: str, recipe: list[Any]) -> Any:
    about, split = adapter.read(Path(folder))
    chosen = adapter.Recipe(*recipe)
    return _load_mlx().train(Path(about.folder), split.train, chosen, Path(folder), _report)


def _score(folder: str) -> Any:
    about, split = adapter.read(Path(folder))
    return _load_mlx().leanings(Path(about.folder), split.test, Path(folder), _report)


_TASKS: dict[str, Callable[..., Any]] = {
    "examine": _examine,
    "fetch": _fetch_whole,
    "train": _train,
    "score": _score,
}


def main(task: str, arguments: str) -> None:
    os.dup2(2, 1)  # Whatever a library prints is no report.
    os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
    # In a group of its own, the system ends it if its parent dies while it is frozen.
    os.setpgid(0, 0)
    os.nice(19)
    try:
        _say(result=_TASKS[task](**json.loads(arguments)))
    except Exception as error:  # noqa: BLE001 - the libraries raise many kinds; the parent needs the text
        kind = "" if isinstance(error, BrainError) else f"{type(error).__name__}: "
        _say(error=kind + " ".join(str(error).split())[:400])
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
