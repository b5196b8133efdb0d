"""Apply events to `index.db`. Replaying the log from its start gives the same tables."""

import json
from collections.abc import Callable, Sequence

from brain_daemon.core.events import Channel, Event, Kind
from brain_daemon.store import ledger_events, records
from brain_daemon.store.database import Connection
from brain_daemon.store.index import get_meta, set_meta

# Each statement reads the event as :id, :ts, :actor and :payload.
_STATEMENTS = {
    Kind.JUDGED: """
        INSERT OR REPLACE INTO readings SELECT key, value FROM json_each(:payload, '$.readings')""",
    Kind.CAPTURE_PLANNED: """
        INSERT OR REPLACE INTO captures (id, event_id, ts, path, name, wants_summary) VALUES (
            :payload ->> 'id', :id, :ts, :payload ->> 'path', :payload ->> 'name',
            :payload ->> 'wants_summary'
        )""",
    Kind.CAPTURE_WRITTEN: "UPDATE captures SET written = 1 WHERE id = :payload ->> 'id'",
    Kind.CAPTURE_DISTILLED: "UPDATE captures SET wants_summary = 0 WHERE id = :payload ->> 'id'",
    Kind.DROP_FAILED: """
        INSERT INTO failures VALUES (:payload ->> 'item', 1)
        ON CONFLICT DO UPDATE SET count = count + 1""",
    Kind.DROP_SET_ASIDE: """
        INSERT OR REPLACE INTO set_aside
        VALUES (:payload ->> 'kept_as', :payload ->> 'name', :payload ->> 'reason', :ts)""",
    Kind.VERDICT: """
        INSERT INTO verdicts VALUES (
            :id, :actor, :payload ->> 'trade_id', :payload ->> 'verdict', :payload ->> 'late',
            :payload ->> 'mode' = 'live', :ts, :payload
        )""",
    Kind.OUTCOME: """
        INSERT OR REPLACE INTO outcomes VALUES (
            :id, :actor, :payload ->> 'trade_id', :payload ->> '$.outcome.pnl',
            :payload ->> '$.outcome.won'
        )""",
    Kind.LINE_SET_ASIDE: """
        INSERT INTO bad_lines VALUES (:actor, :payload ->> 'layout', 1, :payload ->> 'reason', :ts)
        ON CONFLICT DO UPDATE SET count = count + 1, reason = excluded.reason, ts = :ts""",
    Kind.PRIVATE_NOTES: "INSERT OR REPLACE INTO meta VALUES ('private', :payload -> 'paths')",
    Kind.EDIT_PLANNED: "INSERT INTO edits VALUES (:id, :payload)",
    Kind.EDIT_DONE: "DELETE FROM edits WHERE sequence = :payload ->> 'planned'",
    Kind.STATEMENTS_CHECKED: """
        INSERT OR REPLACE INTO statements
        SELECT key, value FROM json_each(:payload, '$.statements')""",
    Kind.AMENDED: """
        INSERT OR REPLACE INTO amendments VALUES (:payload ->> 'id', :id, :ts, 0, :payload)""",
    Kind.UNDONE: "UPDATE amendments SET is_undone = 1 WHERE id = :payload ->> 'id'",
    Kind.PROPOSED: """
        INSERT OR REPLACE INTO proposals
        VALUES (:payload ->> 'id', :payload ->> 'kind', :id, 1, :payload)""",
    Kind.PROPOSAL_CLOSED: "UPDATE proposals SET is_open = 0 WHERE id = :payload ->> 'id'",
    Kind.DECIDED: """
        INSERT OR REPLACE INTO decisions VALUES (
            :payload ->> 'id', :payload ->> 'kind', :payload ->> 'decision', :payload ->> 'until'
        )""",
}


def _by_statement(db: Connection, event: Event) -> None:
    row = {"id": event.id, "ts": event.ts, "actor": event.actor}
    db.execute(_STATEMENTS[Kind(event.type)], row | {"payload": json.dumps(event.payload)})


_APPLIERS: dict[Kind, Callable[[Connection, Event], None]] = {
    **dict.fromkeys(_STATEMENTS, _by_statement),
    **ledger_events.APPLIERS,
    **records.APPLIERS,
}
PROJECTED = tuple(_APPLIERS)


def position(db: Connection) -> tuple[int, str | None]:
    """The last event applied, and the fingerprint of the log that it came from."""
    return get_meta(db, "last_event") or 0, get_meta(db, "log")


def apply(db: Connection, events: Sequence[Event], after: int, up_to: int, log: str) -> None:
    """Does nothing unless the index stands at `after`, so no event is skipped or applied twice."""
    if position(db)[0] != after:
        return
    for event in events:
        if Channel(event.channel).is_replayed:
            _APPLIERS[Kind(event.type)](db, event)
        else:
            records.add(db, event)
    set_meta(db, "last_event", up_to)
    set_meta(db, "log", log)
