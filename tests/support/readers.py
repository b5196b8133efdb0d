"""Readers of users' files, called in this process."""

from datetime import UTC, datetime
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from brain_daemon.core import log_cursor, trades
from brain_daemon.sources.items import GROUP, Item, Source

NOW = datetime(2026, 4, 22, 12, tzinfo=UTC)
_KINDS = entry_points(group=GROUP)


def items(kind: str, path: Path, **options: Any) -> tuple[list[Item], list[str]]:
    """And the faults."""
    source = Source(str(path), options, UTC, NOW)
    return list(_KINDS[kind].load()(source)), source.faults


def logged(data: bytes) -> list[trades.TradeLine | trades.BadLine]:
    lines = (line for batch in log_cursor.batches(log_cursor.START, data) for line in batch.lines)
    return [item for line in lines for item in trades.read_line(line, trades.Layout())]
