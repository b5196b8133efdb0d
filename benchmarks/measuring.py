"""What every benchmark needs: a fresh brain, a stopwatch, and a way to state a figure."""

import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple

from tests.support.sandbox import Sandbox


class Figure(NamedTuple):
    name: str
    value: str
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        outcome = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"{self.name:<62}{self.value:<24}{self.target:<20}{outcome}".rstrip()


@contextmanager
def fresh_brain(notes: Mapping[str, str]) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(Path(scratch))) as brain:
        brain.init()
        for path, text in notes.items():
            brain.write(path, text)
        yield brain


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part}/{whole})" if whole else "none examined"


def today() -> date:
    return datetime.now().astimezone().date()


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
