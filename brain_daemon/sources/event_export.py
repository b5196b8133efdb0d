"""Read a file of events, one JSON object a line, as `event export` writes it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class EventExport:
    """It reads as tables, as a database does. Each event has its governance within it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def tables(self) -> list[str]:
        return ["events", "event_edges"]

    def rows(self, table: str) -> Iterator[Row]:
        for row in self._lines() if table in self.tables() else ():
            if table == "events":
                yield row
            elif isinstance(edges := row.get("edges"), list):
                yield from (edge for edge in edges if isinstance(edge, dict))

    def _lines(self) -> Iterator[Row]:
        with self._path.open("rb") as stream:
            encoding = "utf-16" if stream.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        with self._path.open(encoding=encoding, errors="replace") as text:
            for number, line in enumerate(text, 1):
                if not line.strip():
                    continue
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    row = None
                yield (
                    row if isinstance(row, dict) else {"fault": f"line {number} is no JSON object"}
                )
