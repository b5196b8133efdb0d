"""The notes that testify: what the index has of them, beside what the ledger has."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from brain_daemon.core.evidence import Evidence
from brain_daemon.core.evidence_changes import Logged
from brain_daemon.core.testimony import Statement, Testimony
from brain_daemon.store.database import EACH, Connection, listed

_IS_IN_VAULT = """EXISTS (
    SELECT 1 FROM notes INDEXED BY notes_that_testify
    WHERE notes.path = sources.path AND (testimony NOT NULL OR problem NOT NULL)
)"""


class Unheard(NamedTuple):
    id: int
    path: str
    hash: str
    modified: float
    testimony: Testimony


class Identity(NamedTuple):
    note: str
    path: str
    fingerprint: str
    url: str | None
    cited_url: str | None
    is_source: bool


_IDENTITY = f"SELECT {', '.join(Identity._fields)} FROM sources"


def unheard(db: Connection, limit: int) -> list[Unheard]:
    """The oldest file first, so that an original is dated before its copies."""
    rows = db.execute(
        """SELECT id, path, hash, modified, testimony FROM notes
        WHERE NOT heard AND testimony NOT NULL ORDER BY modified, path LIMIT ?""",
        (limit,),
    )
    return [Unheard._make([*row, Testimony.from_json(json.loads(told))]) for *row, told in rows]


def backlog(db: Connection) -> int:
    sql = "SELECT count(*) FROM notes WHERE NOT heard AND testimony NOT NULL"
    return int(db.execute(sql).fetchone()[0])


def mark_heard(db: Connection, notes: Iterable[Unheard]) -> None:
    """Not one that has changed since it was read."""
    rows = [(note.id, note.hash) for note in notes]
    db.executemany("UPDATE notes SET heard = 1 WHERE id = ? AND hash = ?", rows)


def hear_all_again(db: Connection) -> None:
    db.execute("UPDATE notes SET heard = 0 WHERE heard")


def at_path(db: Connection, path: str) -> Identity | None:
    row = db.execute(f"{_IDENTITY} WHERE path = ? AND present", (path,)).fetchone()
    return Identity(*row) if row else None


def lost_selves(db: Connection, note: Unheard) -> list[str]:
    """Identities whose file is gone and that may be this note's, the likeliest first.

    It has their text, or their place, or it makes their claim with their URL and date.
    """
    is_lost = f"(NOT present OR NOT {_IS_IN_VAULT})"
    claims = listed(statement.id for statement in note.testimony.statements)
    rows = db.execute(
        f"""SELECT note, 1, present, path FROM sources
            WHERE fingerprint = :fingerprint AND {is_lost}
        UNION ALL SELECT note, 2, present, path FROM sources WHERE path = :path AND NOT present
        UNION ALL SELECT note, 3, present, path FROM evidence CROSS JOIN sources USING (note)
            WHERE claim IN (SELECT value FROM json_each(:claims)) AND until IS NULL
            AND sources.cited_url IS :url AND stated IS :stated AND {is_lost}
        ORDER BY 2, 3 DESC""",
        {
            "fingerprint": note.testimony.fingerprint,
            "path": note.path,
            "claims": claims,
            "url": note.testimony.url,
            "stated": next((s.verified or s.date for s in note.testimony.statements), None),
        },
    )
    return [name for name, *_, path in rows.fetchall() if not _has_a_closer_heir(db, note, path)]


def _has_a_closer_heir(db: Connection, note: Unheard, lost_path: str) -> bool:
    """Of a renamed note and a copy of it elsewhere, the one in the old folder is the original."""
    folder = lost_path.rpartition("/")[0]
    if note.path.startswith(f"{folder}/"):
        return False
    sql = """SELECT 1 FROM notes WHERE path > ?1 || '/' AND path < ?1 || '0' AND NOT heard
        AND testimony ->> 'fingerprint' = ?2
        AND NOT EXISTS (SELECT 1 FROM sources WHERE path = notes.path AND present)"""
    return db.execute(sql, (folder, note.testimony.fingerprint)).fetchone() is not None


def vanished(db: Connection) -> list[Identity]:
    """A note that is there and cannot be read is not among them."""
    rows = db.execute(f"{_IDENTITY} WHERE present AND NOT {_IS_IN_VAULT}")
    return list(map(Identity._make, rows))


def held(db: Connection, note: str) -> dict[str, Logged]:
    rows = db.execute(
        f"""SELECT {", ".join(Evidence._fields)}, first_date, stated FROM evidence
        WHERE note = ? AND until IS NULL""",
        (note,),
    )
    return {row[0]: Logged(Evidence(*row[:-2]), *row[-2:]) for row in rows}


def first_date(db: Connection, piece: Evidence) -> str | None:
    """The earliest that this source has had for this claim, withdrawn since or not."""
    [day] = db.execute(
        """SELECT min(first_date) FROM evidence
        WHERE claim = :claim AND (note = :note OR url = :url OR fingerprint = :fingerprint)""",
        piece._asdict(),
    ).fetchone()
    return day and str(day)


def identities(db: Connection, notes: Collection[str]) -> dict[str, Identity]:
    rows = db.execute(f"{_IDENTITY} WHERE note IN {EACH}", [listed(notes)])
    return {row[0]: Identity(*row) for row in rows}


def fresh(db: Connection, after_event: int, since: str, until: str) -> list[Identity]:
    """The sources that arrived in this span, but for old notes and repeats of a page or a text."""
    rows = db.execute(
        f"""{_IDENTITY} WHERE present AND is_source AND arrived > :after AND arrived_at <= :until
        AND coalesce((SELECT date FROM notes WHERE path = sources.path), file_date) >= :since
        AND NOT EXISTS (
            SELECT 1 FROM sightings WHERE key IN (fingerprint, url) AND sightings.arrived <= :after
        ) ORDER BY arrived""",
        {"after": after_event, "since": since, "until": until},
    )
    return list(map(Identity._make, rows))


def hypotheses(db: Connection) -> dict[str, Testimony]:
    rows = db.execute("SELECT path, testimony FROM notes WHERE is_hypothesis ORDER BY path")
    return {path: Testimony.from_json(json.loads(told)) for path, told in rows}


def statements_at(db: Connection, path: str) -> list[Statement]:
    row = db.execute("SELECT testimony FROM notes WHERE path = ?", (path,)).fetchone()
    return Testimony.from_json(json.loads(row[0])).statements if row and row[0] else []


def claims_at(db: Connection, paths: Sequence[str]) -> list[str]:
    sql = f"""SELECT DISTINCT claim FROM sources CROSS JOIN evidence USING (note)
        WHERE path IN {EACH} AND present AND until IS NULL"""
    return [claim for [claim] in db.execute(sql, [listed(paths)])]
