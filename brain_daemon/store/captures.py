"""What has been captured, what failed, and what was set aside."""

from typing import NamedTuple

from brain_daemon.store.database import Connection


class Capture(NamedTuple):
    id: str
    event_id: int
    ts: str
    path: str
    name: str
    written: bool


class SetAside(NamedTuple):
    kept_as: str
    name: str
    reason: str
    ts: str


_SELECT = "SELECT id, event_id, ts, path, name, written FROM captures"
_WANTS_SUMMARY = "wants_summary AND id IN (SELECT capture_id FROM notes WHERE capture_id NOT NULL)"


def by_id(db: Connection, capture_id: str) -> Capture | None:
    row = db.execute(f"{_SELECT} WHERE id = ?", (capture_id,)).fetchone()
    return Capture(*row) if row else None


def recent(db: Connection, limit: int) -> list[Capture]:
    sql = f"{_SELECT} WHERE written ORDER BY event_id DESC LIMIT ?"
    return [Capture(*row) for row in db.execute(sql, (limit,))]


def count(db: Connection, after: str = "", until: str = "9") -> int:
    sql = "SELECT count(*) FROM captures WHERE written AND ts > ? AND ts <= ?"
    return int(db.execute(sql, (after, until)).fetchone()[0])


def wanting_summary(db: Connection) -> list[Capture]:
    """Those whose note is still in the vault, newest first."""
    sql = f"{_SELECT} WHERE {_WANTS_SUMMARY} ORDER BY event_id DESC"
    return [Capture(*row) for row in db.execute(sql)]


def failures(db: Connection, item: str) -> int:
    row = db.execute("SELECT count FROM failures WHERE item = ?", (item,)).fetchone()
    return row[0] if row else 0


def set_aside(db: Connection) -> list[SetAside]:
    return [SetAside(*row) for row in db.execute("SELECT * FROM set_aside ORDER BY ts DESC")]
