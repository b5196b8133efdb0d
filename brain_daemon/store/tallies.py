"""Count what each stage was given and what it holds, from the tables themselves."""

from typing import NamedTuple

from brain_daemon.core.events import Kind
from brain_daemon.store import event_log
from brain_daemon.store.database import Connection
from brain_daemon.store.index import get_meta


class Tally(NamedTuple):
    given: int
    done: int
    waiting: int = 0


def _count(db: Connection, rows: str, *values: object) -> int:
    return int(db.execute(f"SELECT count(*) FROM {rows}", values).fetchone()[0])


def of_the_index(db: Connection) -> dict[str, Tally]:
    notes, chunks = _count(db, "notes"), _count(db, "chunks")
    worded = _count(db, "notes WHERE id IN (SELECT id FROM note_words_docsize)")
    worded += _count(db, "chunks WHERE id IN (SELECT id FROM chunk_words_docsize)")
    embedded = 0
    if get_meta(db, "dimensions"):
        embedded = _count(db, "chunks WHERE embedded AND id IN (SELECT rowid FROM chunk_vectors)")
    testifying = "notes WHERE testimony NOT NULL"
    entered = "EXISTS (SELECT 1 FROM sources WHERE path = notes.path AND present)"
    return {
        "keywords": Tally(notes + chunks, worded),
        "vectors": Tally(chunks, embedded, _count(db, "chunks WHERE NOT embedded")),
        "ledger": Tally(
            _count(db, testifying),
            _count(db, f"{testifying} AND heard AND {entered}"),
            _count(db, f"{testifying} AND NOT heard"),
        ),
    }


def projected(db: Connection) -> tuple[int, int]:
    """The last event applied, and the rows that stand for one event each."""
    rows = sum(_count(db, table) for table in ("records", "verdicts", "forecasts"))
    return get_meta(db, "last_event") or 0, rows


def logged(db: Connection, up_to: int) -> int:
    """The events that `projected` should have a row for."""
    kinds = f"NOT {event_log.REPLAYED} OR type IN (?, ?)"
    return _count(
        db, f"events WHERE id <= ? AND ({kinds})", up_to, Kind.VERDICT, Kind.FORECAST_MADE
    )


def captures(db: Connection, since: str) -> Tally:
    """Notes that were planned since then, and those of them that came to be."""
    made = "written OR id IN (SELECT capture_id FROM notes WHERE capture_id NOT NULL)"
    recent = "captures WHERE ts >= ?"
    return Tally(_count(db, recent, since), _count(db, f"{recent} AND ({made})", since))
