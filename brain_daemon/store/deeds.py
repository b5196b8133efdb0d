"""Count what the brain has done since some time, for `worth`."""

from collections import Counter

from brain_daemon.core.events import Kind
from brain_daemon.store.database import Connection
from brain_daemon.store.event_log import REPLAYED

_OF_A_KIND = f"events INDEXED BY events_by_type WHERE {REPLAYED} AND type = ?"


def _counted(db: Connection, sql: str, *values: str) -> Counter[str]:
    return Counter(dict(db.execute(sql, values)))


def _count(db: Connection, rows: str, *values: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM {rows}", values).fetchone()[0])


def by_actor(db: Connection, kind: Kind, since: str) -> Counter[str]:
    sql = f"SELECT actor, count(*) FROM {_OF_A_KIND} AND ts >= ? GROUP BY 1"
    return _counted(db, sql, kind, since)


def catches(db: Connection, since: str) -> Counter[bool]:
    """By whether a hook made them. Each kill counts once a day."""
    sql = f"""SELECT actor = 'hook', count(DISTINCT substr(ts, 1, 10) || value)
        FROM (SELECT * FROM {_OF_A_KIND} AND ts >= ?), json_each(payload_json, '$.kills')
        GROUP BY 1"""
    return Counter(dict(db.execute(sql, (Kind.KILL_CAUGHT, since))))


def first_moment(db: Connection) -> str | None:
    row = db.execute("SELECT ingested_at FROM events WHERE id = 1").fetchone()
    return row[0] if row else None


def decisions(db: Connection, decision: str, since: str) -> Counter[str]:
    sql = f"""SELECT payload_json ->> 'kind', count(*) FROM {_OF_A_KIND}
        AND payload_json ->> 'decision' = ? AND ts >= ? GROUP BY 1"""
    return _counted(db, sql, Kind.DECIDED, decision, since)


def proposals(db: Connection, since: str) -> Counter[str]:
    """One whose details were brought up to date counts once."""
    sql = f"""SELECT payload_json ->> 'kind', count(DISTINCT payload_json ->> 'id')
        FROM {_OF_A_KIND} AND ts >= ? GROUP BY 1"""
    return _counted(db, sql, Kind.PROPOSED, since)


def promoted(db: Connection, since: str) -> int:
    """Less those that were rolled back."""
    made, undone = (
        by_actor(db, kind, since).total()
        for kind in (Kind.ADAPTER_PROMOTED, Kind.ADAPTER_ROLLED_BACK)
    )
    return max(0, made - undone)


def drift_alarms(db: Connection, since: str) -> int:
    """Less those on days that the owner last called fine."""
    labels = dict(
        db.execute(
            f"SELECT actor, payload_json ->> 'drifted' FROM {_OF_A_KIND} ORDER BY id",
            [Kind.DAY_LABELLED],
        )
    )
    return sum(bool(labels.get(day, True)) for day in by_actor(db, Kind.DRIFT_SEEN, since))


def amendments(db: Connection, since: str) -> Counter[str]:
    sql = "SELECT payload ->> 'kind', count(*) FROM amendments WHERE ts >= ? AND NOT is_undone"
    return _counted(db, f"{sql} GROUP BY 1", since)


def marked_notes(db: Connection, since: str) -> int:
    """Notes written since then that bring a killed belief back."""
    marked = "notes WHERE id IN (SELECT note_id FROM marks) AND modified >= unixepoch(?)"
    return _count(db, marked, since)


def graded(db: Connection, since: str) -> int:
    return _count(db, "forecasts WHERE outcome IN ('yes', 'no') AND resolved >= ?", since[:10])
