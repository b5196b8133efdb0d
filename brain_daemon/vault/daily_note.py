"""The watchdog's one line in Obsidian's daily note. It imports only the standard library."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from brain_daemon import files
from brain_daemon.core import moment_format
from brain_daemon.core.daily_line import with_line
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import UnavailableError, UnreadableError

_PLUGIN = "daily-notes"
_DEFAULT_FORMAT = "YYYY-MM-DD"
_FIELD = re.compile(r"\{\{\s*(date|time|title)\s*(?::([^{}]*?))?\s*\}\}", re.I)
_LEFT_FOR_A_PLUGIN = re.compile(r"<%|\{\{")


def put(vault: Path, now: datetime, line: str, *, is_urgent: bool) -> Path | None:
    """None when daily notes are off, or while the day's is better left for Obsidian to start."""
    if not any(not path.name.startswith(".") for path in vault.iterdir()):
        raise UnavailableError(f"The vault at {vault} is empty.")
    plugins = _setting(vault, "core-plugins.json")
    if plugins and not (
        plugins.get(_PLUGIN, True) if isinstance(plugins, dict) else _PLUGIN in plugins
    ):
        return None
    given = _setting(vault, f"{_PLUGIN}.json")
    items = given.items() if isinstance(given, dict) else ()
    options = {key: value.strip() for key, value in items if isinstance(value, str)}
    pattern = options.get("format") or _DEFAULT_FORMAT
    path = _inside(vault, f"{options.get('folder', '')}/{moment_format.written(pattern, now)}.md")
    if not path.exists():
        start = _from_the_template(vault, options.get("template"), path.stem, pattern, now)
        # Obsidian applies a template only to a note that it makes, and only it can run a script.
        if _LEFT_FOR_A_PLUGIN.search(start):
            if not is_urgent:
                return None
            start = ""
        files.create(path, with_line(start, line).encode())
        return path
    saved = decode(old := _read(path))
    if (text := with_line(saved.text, line)) != saved.text:
        files.replace(path, saved.with_text(text), expected=old)
    return path


def _read(path: Path) -> bytes:
    if files.is_evicted(path.stat()):
        raise UnavailableError(f"iCloud has not downloaded {path.name}.")
    return path.read_bytes()


def _setting(vault: Path, name: str) -> dict[str, Any] | list[Any]:
    """Obsidian's folder may have another name. It has no such file until a setting is changed."""
    for path in [*vault.glob(f".obsidian/{name}"), *vault.glob(f".*/{name}")]:
        try:
            given = json.loads(decode(_read(path)).text.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise UnreadableError(f"{path} is not valid JSON ({error}).") from error
        return given if isinstance(given, dict | list) else {}
    return {}


def _inside(vault: Path, relative: str) -> Path:
    path = vault / relative.lstrip("/")
    if "\0" in relative or not path.resolve().is_relative_to(vault.resolve()):
        raise UnreadableError(f"daily-notes.json names {relative!r}, which is outside the vault.")
    return path


def _from_the_template(
    vault: Path, name: str | None, title: str, pattern: str, now: datetime
) -> str:
    path = _inside(vault, f"{name.removesuffix('.md')}.md") if name else None
    if path is None or not path.is_file():
        return ""

    def filled(field: re.Match[str]) -> str:
        usual = {"date": pattern.rpartition("/")[2], "time": "HH:mm"}.get(field[1].lower())
        return moment_format.written(field[2] or usual, now) if usual else title

    return _FIELD.sub(filled, decode(_read(path)).text)
