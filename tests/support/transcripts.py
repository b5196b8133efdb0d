"""Claude Code transcripts, in the folder where the sandbox's Claude Code would keep them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tests.support.sandbox import Sandbox


def save(box: Sandbox, session: str, rows: Iterable[dict[str, Any]]) -> Path:
    path = box.root / "claude" / "projects" / "-shop" / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"sessionId": session, **row}) + "\n" for row in rows))
    return path


def said(role: str, content: object, day: str, second: int = 0) -> dict[str, Any]:
    when = f"{day}T10:{second // 60:02}:{second % 60:02}Z"
    return {"type": role, "timestamp": when, "message": {"role": role, "content": content}}


def task(day: str, asked: str, *commands: str) -> list[dict[str, Any]]:
    """A command that starts with ! fails."""
    rows = [said("user", asked, day)]
    for number, command in enumerate(commands):
        use = {"type": "tool_use", "id": f"{day}-{number}", "name": "Bash"}
        result = {"type": "tool_result", "tool_use_id": use["id"], "is_error": command[0] == "!"}
        rows += [
            said("assistant", [use | {"input": {"command": command.lstrip("!")}}], day),
            said("user", [result], day),
        ]
    return rows
