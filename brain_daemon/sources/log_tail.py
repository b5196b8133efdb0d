"""Read the whole lines that a log has gained since a cursor."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

MAX_LINE_BYTES = 256_000
_BATCH_LINES = 500
_BATCH_BYTES = 4_000_000
_FINGERPRINT_BYTES = 1024


@dataclass(frozen=True)
class Cursor:
    offset: int = 0
    # Of the file's start and of the bytes before the offset. It differs once the log has been
    # rotated, truncated or rewritten, which an inode number would not always show.
    fingerprint: str = ""


class Line(NamedTuple):
    data: bytes
    oversized: bool


class Batch(NamedTuple):
    lines: list[Line]
    cursor: Cursor


def read_lines(path: Path, cursor: Cursor) -> Batch:
    """A log that is no longer the one that the cursor came from is read from its start."""
    with path.open("rb") as log:
        start = cursor.offset if _fingerprint(log, cursor.offset) == cursor.fingerprint else 0
        offset = log.seek(start)
        lines: list[Line] = []
        while len(lines) < _BATCH_LINES and offset - start < _BATCH_BYTES:
            data = ending = log.readline(MAX_LINE_BYTES)
            while len(ending) == MAX_LINE_BYTES and not ending.endswith(b"\n"):
                ending = log.readline(MAX_LINE_BYTES)
            if not ending.endswith(b"\n") and not (ending is data and _is_whole_object(data)):
                break  # The bot is still writing this one.
            lines.append(Line(data, oversized=ending is not data))
            offset = log.tell()
        return Batch(lines, Cursor(offset, _fingerprint(log, offset)))


def _is_whole_object(data: bytes) -> bool:
    """A bot may write each newline before its line, and then the last line never gets one."""
    try:
        return data.rstrip().endswith(b"}") and isinstance(json.loads(data), dict)
    except (ValueError, RecursionError):
        return False


def _fingerprint(log: BinaryIO, offset: int) -> str:
    if offset == 0:
        return ""
    span = min(offset, _FINGERPRINT_BYTES)
    log.seek(0)
    head = log.read(span)
    log.seek(offset - span)
    return hashlib.sha256(head + log.read(span)).hexdigest()[:24]
