"""Read a file of events, one JSON object a line, as `event export` writes it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brain_daemon.core.encoding import line_text
from brain_daemon.sources import json_lines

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
        for number, line in enumerate(json_lines.lines(self._path), 1):
            if line is None:
                yield {"fault": f"line {number} {json_lines.TOO_LONG}"}
            elif text := line_text(line).strip():
                yield _row(text, number)


def _row(text: str, number: int) -> Row:
    try:
        row = json.loads(text)
    except RecursionError:
        return {"fault": f"line {number} is too deeply nested"}
    except ValueError:
        row = None
    hint = "; write one event a line, and no array" * text.startswith("[")
    return row if isinstance(row, dict) else {"fault": f"line {number} is no JSON object{hint}"}
