"""Merge the hooks into Claude Code's settings, or take them out, keeping all else."""

import json
import shlex
import sys
from contextlib import suppress
from datetime import datetime
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from brain_daemon import files, hook_files
from brain_daemon.core import claude_settings
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.core.places import FINDINGS, KILL_LIST
from brain_daemon.home import Home, claude_folder
from brain_daemon.hook_files import HookFiles
from brain_daemon.settings import loading
from brain_daemon.sources import service_files

_COMMAND_MARK = "<!-- Written by `brainctl hooks install`. Remove this line to keep your edits. -->"


def default_settings() -> Path:
    return claude_folder() / "settings.json"


def install(home: Home, path: Path) -> dict[str, Any]:
    vault, ours = loading.load(home.config).vault.path.resolve(), HookFiles(home.hooks)
    guarded = [vault / KILL_LIST, vault / FINDINGS, vault / "config" / "**", home.root / "**"]
    rules = claude_settings.ask_rules([*map(str, [*guarded, service_files.definition()])])
    old, before = _read(path)
    added = hook_files.read(ours.installed)
    try:
        # Rules of an earlier install may name a vault that has moved since.
        stale = [rule for rule in added.get(str(path), []) if rule not in rules]
        after = claude_settings.installed(before, _program(home, "brain-hook"), rules, stale)
    except UnreadableError as error:
        raise UnreadableError(f"{path} is left as it is: {error}.") from error
    theirs = set(before.get("permissions", {}).get("ask", [])) - set(added.get(str(path), []))
    added[str(path)] = [rule for rule in rules if rule not in theirs]
    home.hooks.mkdir(mode=0o700, exist_ok=True)
    files.replace(ours.installed, json.dumps(added).encode())
    reply = _write(path, old, before, after)
    ours.switch_on()
    brainctl = _program(home, "brainctl")
    template = package_files("brain_daemon") / "data" / "config" / "memory-review.md"
    text = template.read_text("utf-8").replace("BRAINCTL", brainctl)
    if _is_ours_or_absent(command := _command_file(path)):
        command.parent.mkdir(exist_ok=True)
        files.replace(command, f"{text}\n{_COMMAND_MARK}\n".encode())
    else:
        reply["notices"].append(f"{command} is your own, so /memory-review is left as it is.")
    executable = shlex.quote(str(Path(sys.executable).with_name("brainctl")))
    variable = shlex.quote(f"BRAIN_HOME={home.root}")
    return reply | {"mcp": f"claude mcp add brain --scope user -e {variable} -- {executable} mcp"}


def uninstall(home: Home, path: Path) -> dict[str, Any]:
    ours, (old, before) = HookFiles(home.hooks), _read(path)
    added = hook_files.read(ours.installed)
    rules = added.pop(str(path), None)
    reply = _write(path, old, before, claude_settings.uninstalled(before, rules or []))
    if rules is not None:
        files.replace(ours.installed, json.dumps(added).encode())
    if _is_ours_or_absent(command := _command_file(path)):
        command.unlink(missing_ok=True)
    return reply


def fault(home: Home, path: Path) -> str | None:
    """Why the hooks that were put in these settings would not reach this brain."""
    try:
        settings = _read(path)[1]
        outdated = claude_settings.outdated_hooks(settings, _program(home, "brain-hook"))
    except (UnreadableError, OSError) as error:
        return str(error)
    if len(outdated) == len(claude_settings.EVENTS):
        return f"{path} lacks the hooks, or names another home or installation."
    unchecked = ", so edits and commands are not checked" * ("PreToolUse" in outdated)
    return (
        f"{path} lacks the current hook for {' and '.join(outdated)}{unchecked}."
        if outdated
        else None
    )


def _program(home: Home, name: str) -> str:
    """By its whole path and with its home, as Claude Code has another environment."""
    program = shlex.quote(str(Path(sys.executable).with_name(name)))
    return f"BRAIN_HOME={shlex.quote(str(home.root))} {program}"


def _command_file(settings: Path) -> Path:
    return settings.parent / "commands" / "memory-review.md"


def _is_ours_or_absent(command: Path) -> bool:
    return not command.exists() or _COMMAND_MARK in command.read_text("utf-8", "replace")


def _read(path: Path) -> tuple[bytes | None, dict[str, Any]]:
    if not path.exists():
        return None, {}
    data = path.read_bytes()
    try:
        settings = json.loads(decode(data).text.strip() or "{}")
    except (ValueError, RecursionError, BrainError) as error:
        raise UnreadableError(
            f"{path} is not valid JSON ({error}), and is left as it is."
        ) from error
    if not isinstance(settings, dict):
        raise UnreadableError(f"{path} holds no JSON object, and is left as it is.")
    return data, settings


def _write(path: Path, old: bytes | None, before: object, after: object) -> dict[str, Any]:
    reply: dict[str, Any] = {
        "settings": str(path),
        "changed": after != before,
        "backup": None,
        "notices": [],
    }
    if after == before:
        return reply
    new = (json.dumps(after, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
    if old is None:
        files.create(path, new)
        return reply
    backup = path.with_name(f"{path.name}.{datetime.now().astimezone():%Y%m%d-%H%M%S-%f}.bak")
    with suppress(FileExistsError):
        backup.touch(0o600)  # Settings may hold keys.
    files.replace(backup, old)
    files.replace(path, new, expected=old)
    return reply | {"backup": str(backup)}
