"""Read another program's `events.db`, and leave it as it is."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pysqlite3

from brain_daemon.core.errors import UnreadableError

Row = dict[str, Any]


class ForeignLog:
    def __init__(self, path: Path) -> None:
        self._path = path

    def tables(self) -> list[str]:
        with self._opened() as db:
            sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            return [name for (name,) in db.execute(sql)]

    def rows(self, table: str) -> Iterator[Row]:
        """None at all if there is no such table."""
        if table not in self.tables():
            return
        with self._opened() as db:
            cursor = db.execute(f"SELECT * FROM {table} ORDER BY rowid")
            names = [column[0] for column in cursor.description]
            for row in cursor:
                values = (v.decode(errors="replace") if isinstance(v, bytes) else v for v in row)
                yield dict(zip(names, values, strict=True))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        # With no write-ahead log beside it, it can be read from a folder that cannot be written.
        mode = "mode=ro" if Path(f"{self._path}-wal").exists() else "immutable=1"
        try:
            address = f"{self._path.as_uri()}?{mode}"
            with closing(pysqlite3.connect(address, uri=True, check_same_thread=False)) as db:
                db.text_factory = lambda data: data.decode(errors="replace")
                yield db
        except pysqlite3.Error as error:
            raise UnreadableError(f"{self._path} cannot be read: {error}") from error
