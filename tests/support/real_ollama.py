"""A real Ollama on loopback, with its own folder of models."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

from ollama import Client

from tests.support.sandbox import eventually

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Server:
    def __init__(self, folder: Path) -> None:
        self.binary = os.environ.get("OLLAMA") or shutil.which("ollama") or ""
        assert self.binary, (
            "Install Ollama, or name its binary: make test-ollama OLLAMA=/path/to/ollama"
        )
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.url = f"http://127.0.0.1:{free.getsockname()[1]}"
        self.folder = folder
        self.client = Client(self.url, trust_env=False)

    def start(self) -> None:
        own = {"HOME": str(self.folder), "OLLAMA_MODELS": str(self.folder), "OLLAMA_HOST": self.url}
        with (self.folder / "ollama.log").open("ab") as log:
            self.process = subprocess.Popen(
                [self.binary, "serve"],
                env=os.environ | own | {"OLLAMA_NO_CLOUD": "1"},
                stdout=log,
                stderr=log,
            )

        def answers() -> bool:
            with suppress(ConnectionError):
                return self.client.list() is not None
            return False

        eventually(answers)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(30)
