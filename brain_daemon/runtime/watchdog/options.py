"""The few settings that the watchdog needs, read without the daemon's libraries."""

import json
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError

_DEFAULTS: dict[str, Any] = {
    "vault.path": "~/vault",
    "schedule.timezone": "",
    "notify.desktop": True,
    "notify.command": [],
    "watchdog.restart": True,
    "watchdog.daily_note": True,
}
_NO = ("0", "false", "f", "no", "n", "off")


@dataclass(frozen=True)
class Options:
    values: Mapping[str, Any]

    def is_on(self, key: str) -> bool:
        return str(self.values[key]).lower() not in _NO

    @property
    def vault(self) -> Path:
        return Path(str(self.values["vault.path"])).expanduser()

    @property
    def command(self) -> list[str]:
        given = self.values["notify.command"]
        with suppress(ValueError):
            given = json.loads(given) if isinstance(given, str) else given
        return list(map(str, given)) if isinstance(given, list) else []

    def now(self) -> datetime:
        with suppress(KeyError, ValueError, OSError):
            return datetime.now(ZoneInfo(str(self.values["schedule.timezone"])))
        return datetime.now().astimezone()


def read(config: Path, last_read: Mapping[str, Any]) -> Options:
    """A broken config may be just why the daemon is down, so the last sound one stands in."""
    try:
        tables = tomllib.loads(decode(config.read_bytes()).text)
        values = {
            key: tables.get(table, {}).get(name, default)
            for key, default in _DEFAULTS.items()
            for table, name in [key.split(".")]
        }
    except (OSError, ValueError, AttributeError, ImportError, RecursionError, BrainError):
        # With no earlier reading there is no telling where the vault is.
        values = _DEFAULTS | (dict(last_read) or {"watchdog.daily_note": False})
    variables = {key: f"BRAIN_{key.replace('.', '__').upper()}" for key in values}
    return Options({key: os.environ.get(variables[key], value) for key, value in values.items()})
