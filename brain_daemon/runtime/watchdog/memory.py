"""What the watchdog keeps between runs, in a file that it can still write on a full disk."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

_ROOM_BYTES = 8192


@dataclass
class Memory:
    ran_at: float = 0.0
    state: str | None = None
    since: float = 0.0
    restarts: list[float] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)  # The faults of this state that were told.
    notices: list[str] = field(default_factory=list)  # What it could not do, for the doctor.
    has_given_up: bool = False
    line_about: str = ""  # The day, and how things stood.
    line: str = ""
    line_at: float = 0.0
    options: dict[str, Any] = field(default_factory=dict)  # For when the config cannot be read.


def _parsed(data: bytes) -> Memory:
    with suppress(ValueError, TypeError):
        return Memory(**json.loads(data))
    return Memory()


def peek(path: Path) -> Memory:
    with suppress(OSError):
        return _parsed(path.read_bytes())
    return Memory()


@contextmanager
def held(path: Path) -> Iterator[Memory]:
    """One run at a time, so that two cannot both tell of one change."""
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0) as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        memory = _parsed(before := stream.read())
        try:
            yield memory
        finally:
            # In place and padded, which needs no new block.
            padded = json.dumps(asdict(memory)).encode().ljust(max(_ROOM_BYTES, len(before)))
            with suppress(OSError):
                os.pwrite(stream.fileno(), padded, 0)
