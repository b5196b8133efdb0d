"""`traces.db`: what agents were shown and what they used. It is apart because old rows go."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from brain_daemon.core.errors import BrainError
from brain_daemon.store.database import Connection, Database

APPLICATION_ID = 0x42524E54
MIGRATIONS = [
    """
    CREATE TABLE traces (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        ts TEXT NOT NULL,
        query TEXT NOT NULL,
        topic TEXT NOT NULL,
        agent TEXT,
        session TEXT,
        import_key TEXT UNIQUE
    ) STRICT;
    CREATE INDEX traces_by_time ON traces (ts);
    CREATE TABLE items (
        trace INTEGER NOT NULL REFERENCES traces ON DELETE CASCADE,
        memory TEXT NOT NULL,
        rank INTEGER NOT NULL,
        score REAL,
        used INTEGER,
        reason TEXT,
        PRIMARY KEY (trace, memory)
    ) STRICT, WITHOUT ROWID
    """
]
FEWEST_TRACES = 3
UNHELPFUL_BELOW = 0.2


class Item(NamedTuple):
    memory: str  # A note's path, or an event's id in the form that `of_event` gives.
    score: float | None
    used: bool | None = None
    reason: str | None = None


class Trace(NamedTuple):
    ts: str
    query: str
    agent: str | None
    session: str | None
    import_key: str | None = None


def of_event(event_id: int) -> str:
    return f"event:{event_id}"


def event_of(memory: str) -> int | None:
    number = memory.removeprefix("event:")
    return int(number) if number.isdecimal() else None


async def open_traces(path: Path) -> Database:
    traces = Database(path, _prepare, read_only=False)
    try:
        await traces.migrate(APPLICATION_ID, MIGRATIONS)
    except BrainError:
        await traces.close()
        raise
    return traces


def _prepare(db: Connection) -> None:
    db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")


def add(db: Connection, trace: Trace, items: Sequence[Item]) -> int | None:
    """None for one that was imported before."""
    row = db.execute(
        """INSERT INTO traces (ts, query, agent, session, import_key, topic)
        VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id""",
        (*trace, " ".join(trace.query.casefold().split()).rstrip("?.")),
    ).fetchone()
    if row is None:
        return None
    db.executemany(
        """INSERT OR IGNORE INTO items (trace, rank, memory, score, used, reason)
        VALUES (?, ?, ?, ?, ?, ?)""",
        [(row[0], rank, *item) for rank, item in enumerate(items, 1)],
    )
    return int(row[0])


def prune(db: Connection, before: str, most: int) -> int:
    sql = "DELETE FROM traces WHERE ts < ? OR id <= (SELECT max(id) FROM traces) - ?"
    return db.execute(sql, (before, most)).rowcount


def report(
    db: Connection, trace_id: int, used: Collection[str], reasons: Mapping[str, str | None]
) -> set[str]:
    """All that it showed and is not `used` counts as unused. Returns what it showed."""
    if not db.execute("SELECT 1 FROM traces WHERE id = ?", (trace_id,)).fetchone():
        raise BrainError(f"There is no trace {trace_id}. It may have passed its retention limit.")
    shown = {m for (m,) in db.execute("SELECT memory FROM items WHERE trace = ?", (trace_id,))}
    db.executemany(
        "UPDATE items SET used = ?, reason = ? WHERE trace = ? AND memory = ?",
        [(memory in used, reasons.get(memory), trace_id, memory) for memory in shown],
    )
    return shown


def counts(db: Connection) -> tuple[int, int]:
    """All traces, and those whose use was reported."""
    sql = """SELECT (SELECT count(*) FROM traces),
        (SELECT count(DISTINCT trace) FROM items WHERE used NOT NULL)"""
    total, reported = db.execute(sql).fetchone()
    return total, reported


def dead_weight(db: Connection, limit: int) -> list[tuple[str, int, str | None]]:
    """Each memory that was never used, how often it was shown, and the reasons given."""
    sql = """SELECT memory, count(*), group_concat(DISTINCT reason) FROM items WHERE used NOT NULL
        GROUP BY memory HAVING count(*) >= ? AND NOT max(used) ORDER BY 2 DESC, 1 LIMIT ?"""
    return db.execute(sql, (FEWEST_TRACES, limit)).fetchall()


def unhelpful(db: Connection, limit: int) -> list[tuple[str, int, int, int]]:
    """Each query, with its traces, the results that they showed, and those that were used."""
    sql = """SELECT min(query), count(DISTINCT trace), count(*), sum(used)
        FROM items JOIN traces ON id = trace WHERE used NOT NULL GROUP BY topic
        HAVING count(DISTINCT trace) >= ? AND avg(used) < ? ORDER BY 2 DESC, 1 LIMIT ?"""
    return db.execute(sql, (FEWEST_TRACES, UNHELPFUL_BELOW, limit)).fetchall()


def put_to_use(db: Connection, since: str) -> int:
    """The searches of which an agent reported using a result."""
    sql = "SELECT count(DISTINCT trace) FROM items JOIN traces ON id = trace WHERE used AND ts >= ?"
    return int(db.execute(sql, (since,)).fetchone()[0])
