"""What was said in Claude Code's transcripts, without tools' output or injected context."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from brain_daemon.core import transcripts
from brain_daemon.core.events import moment_or_none
from brain_daemon.sources.items import Item, Source, UnreadableError


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.jsonl")


def _file(source: Source, path: Path) -> Iterator[Item]:
    with path.open("rb") as lines:
        # A torn last line is usual, but a file that starts with no object is something else.
        if lines.read(200).lstrip(b"\xef\xbb\xbf \t\r\n")[:2].strip() not in (b"", b"{", b'{"'):
            raise UnreadableError("it is no transcript: those are lines of JSON, in UTF-8")
        lines.seek(0)
        for number, line in enumerate(lines, 1):
            try:
                row = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                if line.strip() and (line.endswith(b"\n") or b"\r" in line):
                    source.faults.append(f"line {number} is damaged")
                continue
            for role, text, *_ in transcripts.turns([line]):
                if role not in ("user", "assistant") or not (
                    said := transcripts.prose(text).strip()
                ):
                    continue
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
