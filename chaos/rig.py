"""The brain under test: its home and vault on a small disk, and the means to look at it."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from brain_daemon.core.errors import BrainError
from brain_daemon.home import Home
from brain_daemon.runtime import client
from chaos import saboteur
from tests.support.sandbox import Sandbox, eventually
from tests.support.servers import ScriptedOllama

MODEL = "writer"
SUMMARY = {"reasoning": "Read.", "summary": "A report on one shipment.", "statements": []}
_DISK = "size=400m"
# Or root would read a folder whatever its mode.
_AS_A_PLAIN_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
_CALL_SECONDS = 20


class Rig:
    """The inbox and the bot's log are on another disk, so input goes on when this one is full."""

    def __init__(self, root: Path) -> None:
        self.disk, self.orders, self.bot_log = root / "disk", root / "orders", root / "bot.jsonl"
        for folder in (self.disk, self.orders):
            folder.mkdir()
        self.bot_log.touch()
        subprocess.run(["mount", "-t", "tmpfs", "-o", _DISK, "chaos", self.disk], check=True)
        self.start_ollama()
        box = self.box = Sandbox(root)
        box.home, box.vault = Home(self.disk / "home"), self.disk / "vault"
        box.launcher = _AS_A_PLAIN_USER
        box.env |= {"BRAIN_HOME": str(box.home.root), saboteur.ORDERS: str(self.orders)}
        box.plug_in(Path(saboteur.__file__).read_text(), saboteur="mine:run")
        box.set(ollama__url=self.ollama.url, ollama__generate_on_battery=True)
        box.init("--distil-model", MODEL, "--reason-model", MODEL)
        box.configure(f'[bots.sniper]\nlog = "{self.bot_log}"')
        box.json("kill", "Entries above 80 cents pay", "--why", "lost", "--rule", "price > 0.8")

    def start_ollama(self, port: int = 0) -> None:
        self.ollama = ScriptedOllama(f"{MODEL}:latest", port=port)
        self.ollama.script = [SUMMARY]

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        return client.over_socket(self.box.home, method, params, timeout=_CALL_SECONDS)

    def look(self, command: str) -> dict[str, Any]:
        """`status` or `watchdog`, through the installed command."""
        done = self.box.run(command, "--json")
        reply = json.loads(done.stdout or json.dumps({"crashed": done.stderr}))
        return {"exit_code": done.returncode, **reply}

    def kill(self) -> None:
        if self.box.daemon:
            self.box.daemon.kill()
            self.box.daemon.wait()

    def answers(self) -> bool:
        with suppress(BrainError):
            return "kills" in self.call("kills")
        return False

    def keep_running(self) -> None:
        """As the service manager would."""

        def is_up() -> bool:
            if self.box.daemon is None or self.box.daemon.poll() is not None:
                self.box.launch()
            return self.answers()

        eventually(is_up, 120)

    def close(self) -> None:
        self.kill()
        self.box.close()
        self.ollama.close()
        subprocess.run(["umount", "--lazy", self.disk], check=True)
