"""What the hooks leave on disk for the daemon: captures, crashes and their own off switches.

Every hook run imports this, so it uses only the lightest parts of the standard library. Each
file appears whole under its name, and so nothing here needs a lock that could be left behind.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

OFF_SECONDS = 24 * 3600
CRASHES_TO_SWITCH_OFF = 5
_CRASH_WINDOW_SECONDS = 3600
_CRASHES_KEPT = 200
_MOST_SPOOLED = 20_000
_STALE_AFTER = {"*/.*.tmp": 600, "prompts/*": OFF_SECONDS, "off/*": OFF_SECONDS}


class HookFiles:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.installed = root / "installed.json"

    def _put(self, folder: str, name: str, content: dict[str, Any]) -> None:
        self.root.mkdir(mode=0o700, exist_ok=True)
        (self.root / folder).mkdir(exist_ok=True)
        staged = self.root / folder / f".{os.getpid()}.tmp"
        staged.write_text(json.dumps(content))
        staged.replace(self.root / folder / f"{name}.json")

    def _listed(self, folder: str) -> list[Path]:
        return sorted((self.root / folder).glob("[!.]*.json"))

    def spool(self, capture: dict[str, Any]) -> None:
        name = f"{time.time_ns()}-{os.getpid()}"
        with suppress(FileNotFoundError):
            if len(os.listdir(self.root / "spool")) >= _MOST_SPOOLED:  # noqa: PTH208
                raise OSError(f"{_MOST_SPOOLED} captures wait already. Start the daemon.")
        self._put("spool", name, {**capture, "key": name, "time": time.time()})

    def spooled(self) -> list[Path]:
        return self._listed("spool")

    def note_prompt(self, session: str, prompt: str) -> None:
        self._put("prompts", _as_a_name(session), {"prompt": prompt})

    def last_prompt(self, session: str) -> str:
        return str(read(self.root / "prompts" / f"{_as_a_name(session)}.json").get("prompt", ""))

    def forget_prompt(self, session: str) -> None:
        (self.root / "prompts" / f"{_as_a_name(session)}.json").unlink(missing_ok=True)

    def crashed(self, event: str, error: str) -> None:
        now = time.time()
        self._put("crashes", f"{time.time_ns()}", {"time": now, "event": event, "error": error})
        for old in self._listed("crashes")[:-_CRASHES_KEPT]:
            old.unlink(missing_ok=True)
        recent = [
            crash
            for crash in self.crashes()
            if crash["event"] == event and 0 <= now - crash["time"] < _CRASH_WINDOW_SECONDS
        ]
        if len(recent) >= CRASHES_TO_SWITCH_OFF:
            self._put("off", _as_a_name(event), {})

    def crashes(self) -> list[dict[str, Any]]:
        """The oldest first."""
        found = map(read, self._listed("crashes"))
        return [crash for crash in found if crash.keys() >= {"time", "event", "error"}]

    def off_until(self, event: str) -> float | None:
        """A switch from the future, after the clock has been set back, has expired too."""
        with suppress(OSError):
            since = (self.root / "off" / f"{_as_a_name(event)}.json").stat().st_mtime
            if -60 < time.time() - since < OFF_SECONDS:
                return since + OFF_SECONDS
        return None

    def switch_on(self) -> None:
        for switch in self._listed("off"):
            switch.unlink(missing_ok=True)

    def sweep(self) -> int:
        """Remove what a killed hook or an unended session has left, and switches that expired."""
        removed = 0
        for pattern, seconds in _STALE_AFTER.items():
            for path in self.root.glob(pattern):
                with suppress(OSError):
                    if abs(time.time() - path.stat().st_mtime) >= seconds:
                        path.unlink()
                        removed += 1
        return removed


def read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        content = json.loads(path.read_bytes())
        return content if isinstance(content, dict) else {}
    return {}


def _as_a_name(given: str) -> str:
    return "".join(c for c in given if c.isascii() and (c.isalnum() or c == "-"))[:100] or "none"
