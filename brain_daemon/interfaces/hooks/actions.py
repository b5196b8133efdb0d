"""Put what a tool is about to do into text: a diff, a command or a plan."""

import hashlib
import json
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

_LARGEST_FILE_BYTES = 2_000_000
_LINES_AROUND = 2


def text_in(given: dict[str, Any], name: str) -> str:
    return value if isinstance(value := given.get(name), str) else ""


def edits_in(arguments: dict[str, Any]) -> list[dict[str, Any]]:
    listed = arguments.get("edits")
    return [
        one
        for one in (listed if isinstance(listed, list) else [arguments])
        if isinstance(one, dict)
    ]


def call_id(given: dict[str, Any]) -> str:
    """Return what is the same before and after one use of a tool."""
    same = text_in(given, "tool_use_id") or [given.get("tool_name"), given.get("tool_input")]
    return hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()


def described(tool: str, arguments: dict[str, Any], folder: str) -> tuple[str, str]:
    """Return the kind of action and its text, which is empty if there is nothing to check."""
    if tool == "Bash":
        return "command", text_in(arguments, "command")
    if tool == "ExitPlanMode":
        return "plan", text_in(arguments, "plan")
    if tool == "NotebookEdit":
        return "edit", _diff(
            text_in(arguments, "notebook_path"), "", text_in(arguments, "new_source")
        )
    if tool not in ("Edit", "MultiEdit", "Write") or not (path := text_in(arguments, "file_path")):
        return "edit", ""
    old = _contents(Path(folder, path))
    if tool == "Write":
        return "edit", _diff(path, old, text_in(arguments, "content"))
    # An edit may name no more than "0.80", so it is made on the file's own lines where it can be.
    new, unplaced = old, ""
    for edit in edits_in(arguments):
        before, after = text_in(edit, "old_string"), text_in(edit, "new_string")
        if before and before in new:
            new = new.replace(before, after, -1 if edit.get("replace_all") else 1)
        else:
            unplaced += _diff(path, before, after)
    return "edit", _diff(path, old, new) + unplaced


def _contents(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE_BYTES:
            return path.read_text("utf-8-sig", "replace")
    return ""


def _diff(path: str, old: str, new: str) -> str:
    name = " ".join(path.split()) or "file"
    lines = unified_diff(
        old.splitlines(), new.splitlines(), name, name, n=_LINES_AROUND, lineterm=""
    )
    return "".join(f"{line}\n" for line in lines)
