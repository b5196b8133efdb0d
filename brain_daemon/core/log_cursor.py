"""How far a log has been read, in a form that shows whether the bytes up to there have changed.

A cursor only saves work. Whatever is read twice is recognised by its trade's id.
"""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brain_daemon.core.encoding import line_text

MAX_LINE_BYTES = 256_000
EDGE_BYTES = 256
_BATCH_LINES = 200
_FINEST_MARK_BYTES = 16_384
# A writer that keeps its offset through a truncation leaves a hole of these.
_HOLE = re.compile(b"\0*")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Mark(NamedTuple):
    offset: int = 0
    running_sum: int = 0xFFFFFFFF  # Of all the bytes before it.
    edge: int = 0  # Of the last few of them, which each read takes in again.
    in_long_line: bool = False

    @property
    def read_from(self) -> int:
        return max(0, self.offset - EDGE_BYTES)

    def fits(self, data: bytes) -> bool:
        """`data` starts at `read_from`."""
        overlap = self.offset - self.read_from
        return len(data) >= overlap and zlib.crc32(data[:overlap]) == self.edge


# The last mark is the position. The others, ever sparser, are where to go back to after an edit.
Cursor = tuple[Mark, ...]
START: Cursor = (Mark(),)


class Batch(NamedTuple):
    lines: list[bytes]  # One that is too long is cut, a byte past the limit.
    cursor: Cursor


def restored(marks: Sequence[Sequence[int]]) -> Cursor:
    return tuple(Mark(offset, total, edge, bool(long)) for offset, total, edge, long in marks)


def summed(running_sum: int, data: bytes) -> int:
    """The CRC of POSIX `cksum`, which any server has. It is zlib's with the bits mirrored."""
    return zlib.crc32(data.translate(_MIRRORED), running_sum)


def cksum(running_sum: int, length: int) -> int:
    total = summed(running_sum, length.to_bytes((length.bit_length() + 7) // 8, "little"))
    return int(f"{total:032b}"[::-1], 2)


def batches(cursor: Cursor, data: bytes) -> Iterator[Batch]:
    """The whole lines in `data`, which starts at the last mark's `read_from`."""
    base, in_long_line = cursor[-1].read_from, cursor[-1].in_long_line
    at = cursor[-1].offset - base
    lines: list[bytes] = []

    def advanced() -> Cursor:
        total = summed(cursor[-1].running_sum, data[cursor[-1].offset - base : at])
        edge = zlib.crc32(data[max(0, at - EDGE_BYTES) : at])
        return _thinned((*cursor, Mark(base + at, total, edge, in_long_line)))

    while at < len(data):
        at = hole.end() if (hole := _HOLE.match(data, at)) else at
        line = data[at : data.find(b"\n", at) + 1 or len(data)]
        is_ended = line.endswith(b"\n")
        if in_long_line:
            in_long_line = not is_ended
        elif is_ended or len(line) > MAX_LINE_BYTES or is_whole_object(line):
            lines.append(line[: MAX_LINE_BYTES + 1])
            in_long_line = not is_ended and len(line) > MAX_LINE_BYTES
        else:
            break  # The bot is still writing this one.
        at += len(line)
        if len(lines) == _BATCH_LINES:
            cursor = advanced()
            yield Batch(lines, cursor)
            lines = []
    if base + at > cursor[-1].offset:
        yield Batch(lines, advanced())


def is_whole_object(line: bytes) -> bool:
    """A bot may write each newline before its line, and then the last line never gets one."""
    last = line.rstrip().rpartition(b"\r")[2]  # Lines that end in CR alone come as one.
    try:
        return last.endswith(b"}") and isinstance(json.loads(line_text(last)), dict)
    except (ValueError, RecursionError):
        return False


def _thinned(marks: Cursor) -> Cursor:
    """Keeps the oldest mark within each fourfold distance from the end."""
    kept: dict[int, Mark] = {}
    for mark in marks[1:-1]:
        distance = (marks[-1].offset - mark.offset) // _FINEST_MARK_BYTES
        kept.setdefault((distance.bit_length() + 1) // 2, mark)
    return (marks[0], *kept.values(), marks[-1])
