"""`events.db`: what happened. Append-only, and on disk before an append returns."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brain_daemon import files
from brain_daemon.core.errors import BrainError, StoreError
from brain_daemon.core.events import BRAIN_SOURCE, Channel, Event, NewEvent
from brain_daemon.store.database import EACH, Connection, DamagedError, Database, listed

APPLICATION_ID = 0x42524E45
MIGRATIONS = [
    """
    CREATE TABLE log (id TEXT NOT NULL) STRICT;
    INSERT INTO log VALUES (lower(hex(randomblob(16))));
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        ts TEXT NOT NULL,
        source TEXT NOT NULL,
        type TEXT NOT NULL,
        actor TEXT,
        payload_json TEXT NOT NULL,
        attachment_uri TEXT,
        ingested_at TEXT NOT NULL,
        channel TEXT NOT NULL,
        dedupe_key TEXT
    ) STRICT;
    -- By channel too, so that a recorded event cannot take a key that the daemon will need.
    CREATE UNIQUE INDEX events_by_key ON events (channel, source, dedupe_key)
        WHERE dedupe_key IS NOT NULL;
    CREATE INDEX events_by_type ON events (type, actor);
    CREATE INDEX events_by_source ON events (source, ts);
    CREATE INDEX events_by_time ON events (ts);
    CREATE TRIGGER events_no_update
        BEFORE UPDATE OF id, ts, source, type, ingested_at, channel, dedupe_key ON events
        BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
    -- The one exception: the newest event is the owner's order to redact this very one.
    CREATE TRIGGER events_only_redacted
        BEFORE UPDATE OF actor, payload_json, attachment_uri ON events
        WHEN NOT EXISTS (
            SELECT 1 FROM events WHERE id = (SELECT max(id) FROM events) AND channel = 'owner'
                AND type = 'record.redacted' AND json_extract(payload_json, '$.id') = OLD.id
        )
        BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
    CREATE TRIGGER events_no_delete BEFORE DELETE ON events
        BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
    -- INSERT OR REPLACE deletes without firing the trigger above.
    CREATE TRIGGER events_no_replace BEFORE INSERT ON events
        WHEN EXISTS (SELECT 1 FROM events WHERE id = NEW.id) OR EXISTS (
            SELECT 1 FROM events
            WHERE channel = NEW.channel AND source = NEW.source AND dedupe_key = NEW.dedupe_key
        )
        BEGIN SELECT RAISE(ABORT, 'events are append-only'); END
    """
]

WHEN_DAMAGED = (
    "It is the brain's only record, so it is left untouched. With the daemon stopped, "
    "`brainctl restore` brings back the last backup."
)
# A larger log would slow each command, and is checked by the daemon as it starts.
_CHECKED_AT_OPEN_BYTES = 30_000_000
_COLUMNS = "id, ts, source, type, actor, payload_json, attachment_uri, ingested_at, channel"
_SELECT = f"SELECT {_COLUMNS} FROM events"
REPLAYED = f"channel IN {tuple(channel.value for channel in Channel if channel.is_replayed)}"
_FILTERS = {
    "source": "source = :source",
    "type": "type = :type",
    "actor": "actor = :actor",
    "since": "ts >= :since",
    "until": "ts <= :until",
}


class Appended(NamedTuple):
    event: Event
    is_new: bool


async def open_log(path: Path, *, read_only: bool = False, was_in_use: bool = False) -> Database:
    log = Database(path, _make_durable, read_only=read_only)
    try:
        if was_in_use and files.signature(path)[1:2] == (0,):  # SQLite would take it for a new one.
            raise DamagedError(f"{path} has been emptied")
        if not read_only and 0 < files.size(path) <= _CHECKED_AT_OPEN_BYTES:
            await log.check()
        await log.migrate(APPLICATION_ID, MIGRATIONS)
    except BrainError as error:
        await log.close()
        if isinstance(error, DamagedError):
            raise StoreError(f"{error}. {WHEN_DAMAGED}") from error
        raise
    return log


def _make_durable(db: Connection) -> None:
    # On macOS a plain fsync stops at the drive's cache.
    db.executescript(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON"
    )


def append(db: Connection, events: Sequence[NewEvent], now: str) -> list[Appended]:
    """The only insert. An event whose dedupe key is taken gives back the one that took it."""
    appended = []
    for new in events:
        if new.dedupe_key is not None and (
            old := by_key(db, new.dedupe_key, new.channel, new.source)
        ):
            appended.append(Appended(old, is_new=False))
            continue
        payload = json.dumps(new.payload, ensure_ascii=False, allow_nan=False)
        ts, about = new.ts or now, (new.source, str(new.type), new.actor)
        row = db.execute(
            """INSERT INTO events (ts, source, type, actor, payload_json, attachment_uri,
                ingested_at, channel, dedupe_key) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
            RETURNING id""",
            (ts, *about, payload, new.attachment_uri, now, new.channel, new.dedupe_key),
        ).fetchone()
        event = _event([row[0], ts, *about, payload, new.attachment_uri, now, str(new.channel)])
        appended.append(Appended(event, is_new=True))
    return appended


def by_key(
    db: Connection, key: str, channel: Channel = Channel.DAEMON, source: str = BRAIN_SOURCE
) -> Event | None:
    where = "channel = ? AND source = ? AND dedupe_key = ?"
    row = db.execute(f"{_SELECT} WHERE {where}", (channel, source, key)).fetchone()
    return _event(row) if row else None


def replay(db: Connection, types: Sequence[str], after: int = 0, limit: int = -1) -> list[Event]:
    """The brain's own events of these types, oldest first. Recorded ones are never among them."""
    # Catching up reads the log's tail; a replay from the start is quicker by type.
    column = "+type" if after else "type"
    where = f"id > ? AND {column} IN (SELECT value FROM json_each(?)) AND {REPLAYED}"
    rows = db.execute(
        f"{_SELECT} WHERE {where} ORDER BY id LIMIT ?", (after, json.dumps(types), limit)
    )
    return [_event(row) for row in rows]


def to_project(db: Connection, types: Sequence[str], after: int, limit: int) -> list[Event]:
    """As `replay`, with every outside event among them."""
    where = f"id > ? AND (+type IN {EACH} OR NOT {REPLAYED})"
    rows = db.execute(f"{_SELECT} WHERE {where} ORDER BY id LIMIT ?", (after, listed(types), limit))
    return [_event(row) for row in rows]


def by_ids(db: Connection, ids: Iterable[int]) -> dict[int, Event]:
    rows = db.execute(f"{_SELECT} WHERE id IN {EACH}", [listed(ids)])
    return {row[0]: _event(row) for row in rows}


def versions(
    db: Connection, channel: Channel, source: str, keys: Iterable[str]
) -> dict[str, tuple[int, dict[str, Any]]]:
    """For events keyed `KEY:NUMBER`, how many each key has, and the payload of its last."""
    rows = db.execute(
        """SELECT wanted.value, count(*), payload_json, max(events.id)
        FROM json_each(?) AS wanted CROSS JOIN events WHERE channel = ? AND source = ?
        AND dedupe_key > wanted.value || ':' AND dedupe_key < wanted.value || ';' GROUP BY 1""",
        (listed(keys), channel, source),
    )
    return {key: (count, json.loads(payload)) for key, count, payload, _ in rows}


def page(db: Connection, filters: dict[str, str], after: int, limit: int) -> list[Event]:
    """In the order of arrival."""
    where = " AND ".join(["id > :after", *(f"+{_FILTERS[name]}" for name in filters)])
    sql = f"{_SELECT} WHERE {where} ORDER BY id LIMIT :limit"
    return [_event(row) for row in db.execute(sql, {**filters, "after": after, "limit": limit})]


def redact(db: Connection, order: NewEvent, left: Event, now: str) -> Event:
    """The only update. The order is logged in the same transaction, or the trigger refuses it."""
    [(logged, _)] = append(db, [order], now)
    db.execute(
        "UPDATE events SET actor = ?, payload_json = ?, attachment_uri = ? WHERE id = ?",
        (left.actor, json.dumps(left.payload, ensure_ascii=False), left.attachment_uri, left.id),
    )
    return logged


def latest(db: Connection, event_type: str, actor: str | None = None) -> Event | None:
    where = f"type = ? AND actor IS ? AND {REPLAYED}"
    row = db.execute(f"{_SELECT} WHERE {where} ORDER BY id DESC", (event_type, actor)).fetchone()
    return _event(row) if row else None


def last_few(db: Connection, event_type: str, limit: int) -> list[Event]:
    """The newest first."""
    sql = f"{_SELECT} WHERE type = ? AND actor IS NULL AND {REPLAYED} ORDER BY id DESC LIMIT ?"
    return [_event(row) for row in db.execute(sql, (event_type, limit))]


def next_in_the_chat(db: Connection, message_id: int, until: str, limit: int) -> list[int]:
    chat = "coalesce({0}.payload_json ->> 'chat', {0}.payload_json ->> 'with')".format
    rows = db.execute(
        f"""SELECT later.id FROM events AS said CROSS JOIN events AS later USING (source, channel)
        WHERE said.id = ? AND later.ts BETWEEN said.ts AND ? AND later.id != said.id
            AND {chat("later")} = {chat("said")} ORDER BY later.ts LIMIT ?""",
        (message_id, until, limit),
    )
    return [event_id for (event_id,) in rows]


def opposite_payments(db: Connection, payment_id: int, until: str) -> list[int]:
    rows = db.execute(
        """SELECT later.id FROM events AS paid CROSS JOIN events AS later USING (source, channel)
        WHERE paid.id = ? AND later.ts BETWEEN paid.ts AND ?
            AND (later.payload_json ->> 'amount') + (paid.payload_json ->> 'amount') = 0""",
        (payment_id, until),
    )
    return [event_id for (event_id,) in rows]


def query(
    db: Connection, filters: dict[str, str], limit: int, *, newest_first: bool
) -> list[Event]:
    where = " AND ".join(_FILTERS[name] for name in filters) or "1"
    order = "DESC" if newest_first else "ASC"
    sql = f"{_SELECT} WHERE {where} ORDER BY ts {order}, id {order} LIMIT :limit"
    return [_event(row) for row in db.execute(sql, {**filters, "limit": limit})]


def count(db: Connection) -> int:
    """Ids have no gaps, since nothing is ever deleted."""
    return int(db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()[0])


def identity(db: Connection) -> str:
    return str(db.execute("SELECT id FROM log").fetchone()[0])


def fingerprint(db: Connection, event_id: int) -> str:
    """Names this log as of that event, so that a restored or a different log shows."""
    row = db.execute("SELECT ingested_at FROM events WHERE id = ?", (event_id,)).fetchone()
    return f"{identity(db)}/{row[0] if row else ''}"


def _event(row: Sequence[Any]) -> Event:
    event_id, ts, source, event_type, actor, payload, *rest = row
    return Event(event_id, ts, source, event_type, actor, json.loads(payload), *rest)
