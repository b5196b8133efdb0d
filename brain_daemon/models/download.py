"""Download a built-in model. As a child process it reports in JSON lines, and can be killed."""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.catalog import (
    BY_ROLE,
    ModelFiles,
    PinnedModel,
    first_altered_file,
)

_REPORT_EVERY_SECONDS = 0.2


def download(model: PinnedModel, on_progress: Callable[[int], None] = lambda _: None) -> Path:
    """Fetch the pinned files into the shared cache and verify them. Reports the bytes so far."""
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    finished = 0

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)
            self.received = initial

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            on_progress(min(finished + self.received, model.size))

    folder = ModelFiles(model).folder
    for file in model.files:
        cached = folder / file.name
        hf_hub_download(
            model.repo,
            file.name,
            revision=model.revision,
            token=False,
            force_download=cached.exists() and cached.stat().st_size != file.size,
            tqdm_class=Reporter,
        )
        finished += file.size
    if altered := first_altered_file(model, folder):
        altered.resolve().unlink()
        raise UnavailableError(f"the downloaded {altered.name} does not have its pinned hash")
    return folder


def main(role: str) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    reported_at = 0.0

    def report(done: int) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= _REPORT_EVERY_SECONDS:
            reported_at = time.monotonic()
            print(json.dumps({"done": done}), flush=True)

    try:
        download(BY_ROLE[role], report)
    except Exception as error:  # noqa: BLE001 - the hub raises many kinds; the parent needs the text
        print(json.dumps({"error": " ".join(str(error).split())[:300]}), flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
