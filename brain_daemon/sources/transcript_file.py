"""Read a Claude Code transcript as it grows."""

import io
from pathlib import Path

from brain_daemon.core import transcripts
from brain_daemon.core.log_cursor import is_whole_object
from brain_daemon.core.transcripts import CONTEXT_TAG, Turn
from brain_daemon.sources.json_lines import MAX_LINE_BYTES

_AT_ONCE_BYTES = 8_000_000
_END_BYTES = 1_000_000


def _is_one(path: Path) -> bool:
    return path.is_absolute() and path.suffix.lower() == ".jsonl" and path.is_file()


def read_on(path: Path, offset: int) -> tuple[list[Turn], int]:
    """Some more of its whole lines, and where the next begins. A shorter file is a new one."""
    if not _is_one(path):
        return [], offset
    with path.open("rb") as stream:
        start = stream.seek(offset if offset <= path.stat().st_size else 0)
        lines = io.BytesIO(stream.read(_AT_ONCE_BYTES)).readlines()
        if lines and not lines[-1].endswith(b"\n"):
            lines[-1] += stream.readline(max(0, MAX_LINE_BYTES + 1 - len(lines[-1])))
        # The assistant may now be repeating what the brain told it some turns ago.
        earlier = stream.read(start - stream.seek(max(0, start - _END_BYTES))).split(b"\n")
    injected = transcripts.turns(line for line in earlier if CONTEXT_TAG.encode() in line)
    told = [turn for turn in injected if turn.role == "brain"]
    end = start + sum(map(len, lines))
    if lines and len(lines[-1]) > MAX_LINE_BYTES:  # The rest of it comes next, and is no JSON.
        lines.pop()
        told.append(transcripts.UNREAD)
    elif lines and not lines[-1].endswith(b"\n") and not is_whole_object(lines[-1]):
        end -= len(lines.pop())
    return [*told, *transcripts.turns(part for line in lines for part in line.splitlines())], end


def leading_to(path: Path, tool_use: str) -> tuple[str, str]:
    """Empty if the transcript has not caught up with that use yet, or has long moved on."""
    if not tool_use or not _is_one(path):
        return "", ""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _END_BYTES))
        return transcripts.leading_to(transcripts.turns(stream), tool_use)
