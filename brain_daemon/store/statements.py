"""What notes say of the outside world, since when, and how each statement was last found."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from brain_daemon.core.world.statements import Statement
from brain_daemon.store.database import EACH, Connection, listed

_AMONG = f"(?1 IS NULL OR path IN {EACH.replace('?', '?1')})"


class Stating(NamedTuple):
    path: str
    title: str
    date: str | None
    modified: float
    was_there: bool  # At the last check, as far as this index knows.
    statements: list[Statement]


class Amendment(NamedTuple):
    id: str
    ts: str
    is_undone: bool
    payload: dict[str, Any]


def unread(db: Connection, paths: Collection[str] | None, limit: int) -> dict[str, str]:
    """The hash of each note that has not been read for statements since it changed."""
    sql = f"SELECT path, hash FROM notes WHERE statements IS NULL AND {_AMONG} LIMIT ?2"
    return dict(db.execute(sql, (None if paths is None else listed(paths), limit)))


def save(db: Connection, read: Mapping[tuple[str, str], list[Statement]]) -> None:
    for (path, content), statements in read.items():
        sql = "UPDATE notes SET statements = ? WHERE path = ? AND hash = ?"
        db.execute(sql, (json.dumps(statements), path, content))


def stating(db: Connection, paths: Collection[str] | None) -> list[Stating]:
    rows = db.execute(
        f"""SELECT path, title, date, modified,
            id <= ifnull((SELECT value FROM meta WHERE key = 'checked_notes'), 0), statements
        FROM notes WHERE statements != '[]' AND {_AMONG} ORDER BY path""",
        [None if paths is None else listed(paths)],
    )
    return [
        Stating._make([*row, list(map(Statement._make, json.loads(said)))]) for *row, said in rows
    ]


def mark_checked(db: Connection) -> None:
    db.execute("INSERT OR REPLACE INTO meta SELECT 'checked_notes', max(id) FROM notes")


def as_checked(db: Connection) -> dict[str, dict[str, Any]]:
    return {key: json.loads(row) for key, row in db.execute("SELECT key, state FROM statements")}


def amendments(db: Connection, since: str = "") -> list[Amendment]:
    """The newest first."""
    sql = "SELECT id, ts, is_undone, payload FROM amendments WHERE ts >= ? ORDER BY sequence DESC"
    return [
        Amendment(key, ts, bool(is_undone), json.loads(payload))
        for key, ts, is_undone, payload in db.execute(sql, (since,))
    ]
