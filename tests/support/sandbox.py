"""A throwaway home, vault and inbox, driven through the installed command and the socket."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from brain_daemon.home import Home
from brain_daemon.runtime import client

BRAINCTL = str(Path(sys.executable).with_name("brainctl"))
_T = TypeVar("_T")


def eventually(probe: Callable[[], _T], seconds: float = 60, every: float = 0.05) -> _T:
    """The probe's first true result. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still {result!r} after {seconds} s")
        time.sleep(every)
    return result


class Sandbox:
    def __init__(self, root: Path, command: str = BRAINCTL) -> None:
        self.root = root
        self.command = command
        self.launcher: list[str] = []  # Words to put before the daemon's command.
        self.home = Home(root / "home")
        self.vault = root / "vault"
        self.inbox = root / "inbox"
        self.daemon: subprocess.Popen[bytes] | None = None
        # Bound and never listening: an absent Ollama, at a port that nothing else can have.
        self._no_ollama = socket.socket()
        self._no_ollama.bind(("127.0.0.1", 0))
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith("BRAIN_")
        }
        self.env["BRAIN_HOME"] = str(self.home.root)
        self.env["CLAUDE_CONFIG_DIR"] = str(root / "claude")
        self.env["BRAIN_NOTIFY__DESKTOP"] = "false"
        self.env["XDG_CONFIG_HOME"] = str(root / "xdg")
        # Or once an hour a test would find a stranger in its inbox.
        self.env["BRAIN_SCHEDULE__CANARY"] = "0 0 29 2 *"
        self.env["BRAIN_WEB__PORT"] = "0"
        # So that no test can reach the user's own systemd.
        self.env["XDG_RUNTIME_DIR"] = str(root / "run")
        self.env.pop("DBUS_SESSION_BUS_ADDRESS", None)
        self.env["BRAIN_OLLAMA__URL"] = f"http://127.0.0.1:{self._no_ollama.getsockname()[1]}"

    def set(self, **settings: object) -> None:
        """`ollama__url=…` sets ollama.url, from the next process on."""
        self.env |= {f"BRAIN_{name.upper()}": str(value) for name, value in settings.items()}

    def init(self, *flags: str) -> Any:
        return self.json("init", "--vault", str(self.vault), "--inbox", str(self.inbox), *flags)

    def configure(self, toml: str) -> None:
        with self.home.config.open("a") as config:
            config.write(f"\n{toml}\n")

    def write(self, path: str, text: str) -> Path:
        note = self.vault / path
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(text, "utf-8")
        return note

    def note(self, path: str, heading: str, body: str | None = None, **fields: object) -> Path:
        """With no body given, it gets one that no other note has."""
        header = "".join(
            f"{key}: {json.dumps(value, default=str, ensure_ascii=False)}\n"
            for key, value in fields.items()
        )
        text = f"# {heading}\n\n{f'Seen for {path}.' if body is None else body}\n"
        return self.write(path, f"---\n{header}---\n{text}" if fields else text)

    def read(self, path: str) -> str:
        return (self.vault / path).read_text("utf-8")

    def plug_in(self, source: str, **workers: str) -> None:
        """Install a module `mine`, and these entry points for workers."""
        about = self.root / "plugins" / "mine-1.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
        entries = "".join(f"{name} = {target}\n" for name, target in workers.items())
        (about / "entry_points.txt").write_text(f"[brain_daemon.workers]\n{entries}")
        (about.parent / "mine.py").write_text(source)
        self.env["PYTHONPATH"] = str(about.parent)

    def run(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.command, *arguments],
            env=self.env,
            cwd=self.root,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def json(self, *arguments: str, exit_code: int = 0) -> Any:
        done = self.run(*arguments, "--json")
        assert done.returncode == exit_code, (done.returncode, done.stdout, done.stderr)
        return json.loads(done.stdout)

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        return client.over_socket(self.home, method, params)

    def hook(self, event: str, stdin: str | None = None, **given: Any) -> Any:
        """What it printed, parsed. It must exit 0 and stay within Claude Code's limit."""
        done = subprocess.run(
            [str(Path(self.command).with_name("brain-hook")), event],
            env=self.env,
            input=json.dumps({"session_id": "s1", **given}) if stdin is None else stdin,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (done.returncode, len(done.stdout) < 10_000) == (0, True), done
        return json.loads(done.stdout or "{}")

    def launch(self) -> subprocess.Popen[bytes]:
        with (self.root / "daemon.out").open("ab") as output:
            self.daemon = subprocess.Popen(
                [*self.launcher, self.command, "run"],
                env=self.env,
                cwd=self.root,
                stdout=output,
                stderr=output,
            )
        return self.daemon

    def start(self) -> subprocess.Popen[bytes]:
        daemon = self.launch()

        def answers() -> bool:
            assert daemon.poll() is None, (self.root / "daemon.out").read_text()
            try:
                return bool(self.call("status")["running"])
            except client.NoDaemonError:
                return False

        eventually(answers, every=0.02)
        return daemon

    def stop(self) -> None:
        if self.daemon and self.daemon.poll() is None:
            self.daemon.terminate()
            self.daemon.wait(30)

    def close(self) -> None:
        self.stop()
        self._no_ollama.close()
