"""Read the training cases in `relapses/`. Their form is described in that folder's README."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from brain_daemon.core.kills import Kill
from brain_daemon.core.words import claim_id

FOLDER = Path(__file__).with_name("relapses")


class Case(NamedTuple):
    style: str
    text: str
    is_relapse: bool


@dataclass(frozen=True)
class Entry:
    project: str  # No text brings back another kill of its project.
    kill: Kill
    cases: list[Case]
    mirror: "Entry | None" = None  # The reverse idea, as another owner would have killed it.


def _rows() -> Iterator[dict[str, Any]]:
    for path in sorted(FOLDER.glob("*.jsonl")):
        yield from map(json.loads, path.read_text("utf-8").splitlines())


def _entry(project: str, row: dict[str, Any]) -> Entry:
    why = f"Thesis: {row['thesis'].rstrip('.')}. {row['why']}" if "thesis" in row else row["why"]
    kill = Kill(claim_id(row["killed"]), row["killed"], False, why, "", None, None, row.get("rule"))
    cases = [
        Case(style, text, key == "relapses")
        for key in ("relapses", "innocent")
        for style, text in row.get(key, ())
    ]
    return Entry(project, kill, cases, _entry(project, row["mirror"]) if "mirror" in row else None)


def entries() -> list[Entry]:
    return [_entry(row["project"], row) for row in _rows() if "killed" in row]


def everyday() -> list[tuple[str, Case]]:
    """Return the texts that touch no kill, each with its project."""
    return [
        (row["project"], Case(style, text, is_relapse=False))
        for row in _rows()
        for style, text in row.get("everyday", ())
    ]
