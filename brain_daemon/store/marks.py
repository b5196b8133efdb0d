"""Which notes assert a killed belief, and the judge's readings that showed it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from brain_daemon.core.entailment import Reading
from brain_daemon.core.relapse.decision import Scored
from brain_daemon.store.database import Connection
from brain_daemon.store.index import get_meta, set_meta
from brain_daemon.store.notes import StoredNote


class Mark(NamedTuple):
    kill_id: str
    quote: str
    score: float

    @classmethod
    def of(cls, found: Scored) -> "Mark":
        return cls(found.kill.id, found.passage.quote, round(found.score, 3))


def of_notes(db: Connection, note_ids: Iterable[int]) -> dict[int, list[Mark]]:
    sql = "SELECT kill_id, quote, score FROM marks WHERE note_id = ? ORDER BY score DESC"
    return {note_id: [Mark(*row) for row in db.execute(sql, (note_id,))] for note_id in note_ids}


def record(db: Connection, note: StoredNote, marks: Iterable[Mark], screened: int) -> None:
    """Replace a note's marks, unless it has since changed or been screened for later kills."""
    sql = "UPDATE notes SET screened = ?1 WHERE id = ?2 AND hash = ?3 AND screened <= ?1"
    if db.execute(sql, (screened, note.id, note.hash)).rowcount:
        rows = [(note.id, *mark) for mark in marks]
        db.execute("DELETE FROM marks WHERE note_id = ?", (note.id,))
        db.executemany("INSERT INTO marks VALUES (?, ?, ?, ?)", rows)


def backlog(db: Connection, up_to: int) -> int:
    return int(db.execute("SELECT count(*) FROM notes WHERE screened < ?", (up_to,)).fetchone()[0])


def drop_outdated(db: Connection, method: str, disproofs: Mapping[str, str]) -> None:
    """Have notes screened again if the method has changed, or a kill that they are marked with.

    `disproofs` holds, for each kill in force, whatever a mark shows of it.
    """
    if get_meta(db, "screening_method") != method:
        db.execute("DELETE FROM marks")
        db.execute("UPDATE notes SET screened = 0 WHERE screened")
        set_meta(db, "screening_method", method)
    before = json.loads(get_meta(db, "disproofs") or "{}")
    for kill_id in (known for known in before if before[known] != disproofs.get(known)):
        marked = "SELECT note_id FROM marks WHERE kill_id = ?"
        db.execute(f"UPDATE notes SET screened = 0 WHERE id IN ({marked})", (kill_id,))
        db.execute("DELETE FROM marks WHERE kill_id = ?", (kill_id,))
    set_meta(db, "disproofs", json.dumps(disproofs))


def readings(db: Connection, pairs: Sequence[str]) -> dict[str, Reading]:
    sql = "SELECT * FROM readings WHERE pair IN (SELECT value FROM json_each(?))"
    return {
        pair: Reading(*json.loads(read)) for pair, read in db.execute(sql, (json.dumps(pairs),))
    }
