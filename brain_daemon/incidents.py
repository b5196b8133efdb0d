"""Faults that are over, such as a crash or a rebuilt index, kept so that `status` can tell of them.

They are files and not events: the watchdog and a refused daemon hold no lock, and a crash loop
must not grow the log. Each kind keeps its last time and a count.
"""

import json
import time
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from brain_daemon import files, hook_files
from brain_daemon.home import Home

SHOWN_SECONDS = 24 * 3600


class Kind(StrEnum):
    CRASH = "crash"
    SECOND_DAEMON = "second_daemon"
    INDEX_REBUILT = "index_rebuilt"
    CLOCK_JUMP = "clock_jump"
    RESTART = "restart"


class Incident(NamedTuple):
    kind: Kind
    what: str
    time: float
    times: int


def record(home: Home, kind: Kind, what: str) -> None:
    """Never raises: the fault at hand may be a full disk."""
    earlier = _last(home, kind)
    content = {"what": what, "time": time.time(), "times": earlier.times + 1 if earlier else 1}
    with suppress(OSError):
        home.incidents.mkdir(mode=0o700, exist_ok=True)
        files.replace(home.incidents / f"{kind}.json", json.dumps(content).encode())


def recent(home: Home) -> list[Incident]:
    """The newest first."""
    found = filter(None, (_last(home, kind) for kind in Kind))
    return sorted(found, key=lambda incident: -incident.time)


def _last(home: Home, kind: Kind) -> Incident | None:
    with suppress(TypeError):
        found = Incident(kind, **hook_files.read(home.incidents / f"{kind}.json"))
        return found if abs(time.time() - found.time) < SHOWN_SECONDS else None
    return None
