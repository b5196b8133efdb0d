"""A bot's log, and the files that open its gates."""

import json
import plistlib
import sys
from pathlib import Path
from typing import Any

from brain_daemon.core.places import LIVE_BOTS
from brain_daemon.core.service_definitions import LAUNCHD_LABEL, SYSTEMD_UNIT
from tests.support.sandbox import Sandbox


def lines(*rows: dict[str, Any] | str) -> str:
    return "".join(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)


def append(path: Path, *rows: dict[str, Any] | str) -> None:
    with path.open("a") as stream:
        stream.write(lines(*rows))


def add_bot(box: Sandbox, name: str = "sniper", settings: str = "") -> Path:
    log = box.root / name / "history.jsonl"
    log.parent.mkdir()
    box.configure(f'[bots.{name}]\nlog = "{log}"\n{settings}')
    return log


def install_service(box: Sandbox, **variables: str) -> Path:
    """Where this platform looks for it, but within the sandbox."""
    variables = {"BRAIN_HOME": str(box.home.root), **variables}
    if sys.platform == "darwin":
        user = box.root / "user"
        box.env.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
        box.env["HOME"] = str(user)
        path = user / "Library" / "LaunchAgents" / f"{LAUNCHD_LABEL}.plist"
        data = plistlib.dumps({"Label": LAUNCHD_LABEL, "EnvironmentVariables": variables})
    else:
        path = Path(box.env["XDG_CONFIG_HOME"], "systemd", "user", SYSTEMD_UNIT)
        settings = "".join(f'Environment="{name}={value}"\n' for name, value in variables.items())
        data = f"[Service]\n{settings}".encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def switch_on(box: Sandbox, *bots: str) -> None:
    install_service(box, BRAIN_OVERSIGHT_LIVE="1")
    box.write(LIVE_BOTS, "\n".join(bots))


def good_record(ts: float) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Entries and outcomes on which the rule `price > 0.8` earns its way to live."""
    prices = [0.9, 0.5] * 25
    entries = [{"id": f"r{n}", "ts": ts, "price": p, "stake": 4} for n, p in enumerate(prices)]
    return entries, [{"id": f"r{n}", "pnl": -4 if p > 0.8 else 4} for n, p in enumerate(prices)]
