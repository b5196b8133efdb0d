"""Find the sources' events that may bear on a statement."""

from collections.abc import Sequence
from itertools import combinations

from brain_daemon.core.events import Channel
from brain_daemon.store.database import EACH, Connection, listed
from brain_daemon.store.record_search import NOT_REJECTED, PUBLIC

_CURRENT = f"channel = '{Channel.SOURCE}' AND lifecycle_status != 'superseded' AND {NOT_REJECTED}"
_OF_EACH_TYPE = 25
_MOST_WORDS = 8
_SHORTEST_PREFIX = 5


def newest(db: Connection) -> int:
    """The id of the sources' last event, or nought."""
    row = db.execute("SELECT id FROM records WHERE thing NOT NULL ORDER BY id DESC").fetchone()
    return int(row[0]) if row else 0


def about(
    db: Connection, any_of: Sequence[str], two_of: Sequence[str], since: str, day: str
) -> list[int]:
    """Of each type, the best matches and the newest, or for a calendar those nearest to `day`."""
    names = [f'"{name}"{"*" * (len(name) >= _SHORTEST_PREFIX)}' for name in any_of[:_MOST_WORDS]]
    words = [f'"{word}"' for word in two_of[:_MOST_WORDS]]
    pairs = [f"({one} AND {other})" for one, other in combinations(words, 2)] or words
    if not names and not pairs:
        return []
    rows = db.execute(
        f"""WITH found AS MATERIALIZED (
            SELECT id, type, ts, bm25(record_words) AS score
            FROM record_words CROSS JOIN records ON id = record_words.rowid
            WHERE record_words MATCH :words AND ts >= :since AND NOT is_narration AND {_CURRENT}
        ), placed AS (
            SELECT id, row_number() OVER (PARTITION BY type ORDER BY score) AS by_words,
                row_number() OVER (PARTITION BY type ORDER BY
                    iif(type = 'calendar', abs(julianday(ts) - julianday(:day)), -julianday(ts))
                ) AS by_time
            FROM found
        ) SELECT id FROM placed WHERE min(by_words, by_time) <= {_OF_EACH_TYPE}""",
        {"words": " OR ".join(names + pairs), "since": since, "day": day},
    )
    return [event_id for (event_id,) in rows]


def earlier_versions(db: Connection, ids: Sequence[int]) -> list[tuple[int, int]]:
    sql = f"""SELECT now.id, old.id FROM records AS now JOIN records AS old USING (thing)
        WHERE now.id IN {EACH} AND old.id < now.id"""
    return db.execute(sql, [listed(ids)]).fetchall()


def current(db: Connection, ids: Sequence[int]) -> dict[int, bool]:
    """Those that still stand, and whether each is private."""
    sql = f"SELECT id, NOT ({PUBLIC}) FROM records WHERE id IN {EACH} AND {_CURRENT}"
    return {event_id: bool(is_private) for event_id, is_private in db.execute(sql, [listed(ids)])}


def of_a_type(db: Connection, kind: str, since: str, until: str) -> list[int]:
    sql = f"SELECT id FROM records WHERE ts BETWEEN ? AND ? AND type = ? AND {_CURRENT} ORDER BY ts"
    return [event_id for (event_id,) in db.execute(sql, (since, until, kind))]
