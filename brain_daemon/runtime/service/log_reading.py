"""`service logs`: the daemon's log, and what it printed when it could not start."""

import json
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from brain_daemon import files


def last_lines(path: Path, count: int) -> list[str]:
    with suppress(FileNotFoundError), path.open(encoding="utf-8", errors="replace") as stream:
        return [line.rstrip("\n") for line in deque(stream, count)]
    return []


def entry(line: str) -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(line))
    return {"event": line}


def followed(*paths: Path) -> Iterator[str]:
    """Each line that they gain from now on, through rotation."""
    read_to = {path: files.signature(path)[:2] or (0, 0) for path in paths}
    while True:
        for path, (inode, offset) in read_to.items():
            now, size = files.signature(path)[:2] or (0, 0)
            offset *= now == inode and size >= offset
            with suppress(FileNotFoundError), path.open("rb") as stream:
                stream.seek(offset)
                whole = stream.read().rpartition(b"\n")
                yield from whole[0].decode(errors="replace").splitlines()
                read_to[path] = now, offset + len(whole[0] + whole[1])
        time.sleep(0.25)
