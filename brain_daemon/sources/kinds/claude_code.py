"""What was said in Claude Code's transcripts, without tools' output or injected context."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from brain_daemon.core import transcripts
from brain_daemon.core.encoding import line_text
from brain_daemon.core.events import moment_or_none
from brain_daemon.sources import json_lines
from brain_daemon.sources.items import Item, Source, UnreadableError


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.jsonl")


def _file(source: Source, path: Path) -> Iterator[Item]:
    has_begun = False
    for number, line in enumerate(json_lines.lines(path), 1):
        if line is None:
            source.faults.append(f"line {number} {json_lines.TOO_LONG}")
        elif row := transcripts.row_of(line):
            has_begun = True
            yield from _items(line, row)
        elif (text := line_text(line).strip()) not in ("", "{}"):
            # A torn last line is usual, but a file that starts with no object is something else.
            if not has_begun and not text.startswith("{"):
                raise UnreadableError("it is no transcript: those have one JSON object a line")
            has_begun = True
            source.faults += [f"line {number} is damaged"] * line.endswith(b"\n")


def _items(line: bytes, row: dict[str, Any]) -> Iterator[Item]:
    for role, text, *_ in transcripts.turns([line]):
        if role in ("user", "assistant") and (said := transcripts.prose(text).strip()):
            when = moment_or_none(row.get("timestamp"))
            yield from Item(
                f"{row.get('uuid')} {when} {said}",
                "transcript",
                f"{role}: {said}",
                datetime.fromisoformat(when) if when else None,
                said if len(said) > 400 else "",
                role,
                # Most of it was only true at the time, so recall leaves it out unless asked.
                fields={"project": str(row.get("cwd", "")), "durability": "session"},
            ).in_parts()
