"""Notes and their chunks in the index."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from brain_daemon.core.chunking import Chunk
from brain_daemon.core.evidence import FOR
from brain_daemon.core.keywords import searchable
from brain_daemon.core.note import Note
from brain_daemon.store import vectors
from brain_daemon.store.database import EACH, Connection, listed
from brain_daemon.urgency import give_way

_PLAIN_FIELDS = ("capture_id", "problem", "date", "domain", "is_narration", "is_private")


class NoteFile(NamedTuple):
    path: str
    signature: str
    modified: float
    hash: str
    note: Note | None  # None when the content is what the index already has.


class Known(NamedTuple):
    signature: str
    hash: str


@dataclass(frozen=True)
class StoredNote:
    id: int
    path: str
    hash: str
    title: str
    capture_id: str | None
    screened: int
    aliases: list[str]
    tags: list[str]
    links: list[str]


class Counts(NamedTuple):
    notes: int
    chunks: int
    embedded: int


def known(db: Connection, under: str) -> dict[str, Known]:
    """The note at this path, or those below it. An empty path is the whole vault."""
    where = "path = :at OR (path > :at || '/' AND path < :at || '0')" if under else "1"
    rows = db.execute(f"SELECT path, signature, hash FROM notes WHERE {where}", {"at": under})
    return {path: Known(signature, content) for path, signature, content in rows}


def known_among(db: Connection, paths: Iterable[str]) -> dict[str, Known]:
    return {path: found for wanted in paths for path, found in known(db, wanted).items()}


def save(db: Connection, files: Iterable[NoteFile]) -> None:
    for file in files:
        give_way()
        if file.note is None:
            db.execute("UPDATE notes SET signature = ? WHERE path = ?", (file.signature, file.path))
        else:
            _save(db, file, file.note)


def _save(db: Connection, file: NoteFile, note: Note) -> None:
    name = PurePosixPath(file.path).stem
    told = note.testimony
    headline = told and told.headline
    row = {
        "signature": file.signature,
        "hash": file.hash,
        "modified": file.modified,
        "title": note.title or name,
        **{key: json.dumps(getattr(note, key)) for key in ("aliases", "tags", "links")},
        **{key: getattr(note, key) for key in _PLAIN_FIELDS},
        "claim": headline.id if headline and headline.polarity == FOR else None,
        "is_hypothesis": bool(told and told.terms),
        "testimony": told and json.dumps(asdict(told)),
        "statements": None,
        "screened": 0,
        "heard": 0,
    }
    [note_id] = db.execute(
        f"""INSERT INTO notes (path, {", ".join(row)}) VALUES (?{", ?" * len(row)})
        ON CONFLICT (path) DO UPDATE SET {", ".join(f"{key} = excluded.{key}" for key in row)}
        RETURNING id""",
        (file.path, *row.values()),
    ).fetchone()
    names = "\n".join(dict.fromkeys([name, note.title, *note.aliases, *note.tags]))
    db.execute(
        "INSERT OR REPLACE INTO note_words (rowid, names, body) VALUES (?, ?, ?)",
        (note_id, searchable(names), searchable(note.text)),
    )
    db.execute("DELETE FROM marks WHERE note_id = ?", (note_id,))
    _replace_chunks(db, note_id, note.chunks)


def _replace_chunks(db: Connection, note_id: int, chunks: list[Chunk]) -> None:
    """A chunk whose text is unchanged keeps its row, and with it its vector."""
    unclaimed: dict[str, list[int]] = {}
    for chunk_id, content in db.execute(
        "SELECT id, hash FROM chunks WHERE note_id = ?", (note_id,)
    ):
        unclaimed.setdefault(content, []).append(chunk_id)
    for position, chunk in enumerate(chunks):
        give_way()
        content = chunk.hash
        if unclaimed.get(content):
            db.execute(
                "UPDATE chunks SET position = ?, heading = ? WHERE id = ?",
                (position, chunk.heading, unclaimed[content].pop()),
            )
            continue
        [chunk_id] = db.execute(
            """INSERT INTO chunks (note_id, position, hash, heading, context, text)
            VALUES (?, ?, ?, ?, ?, ?) RETURNING id""",
            (note_id, position, content, chunk.heading, chunk.context, chunk.text),
        ).fetchone()
        db.execute(
            "INSERT INTO chunk_words (rowid, body) VALUES (?, ?)",
            (chunk_id, searchable(chunk.passage)),
        )
        vectors.reuse(db, chunk_id, content)
    for content, chunk_ids in unclaimed.items():
        for chunk_id in chunk_ids:
            vectors.retire(db, chunk_id, content)
            db.execute("DELETE FROM chunk_words WHERE rowid = ?", (chunk_id,))
            db.execute("DELETE FROM chunks WHERE id = ?", (chunk_id,))


def remove(db: Connection, gone: Mapping[str, Known]) -> None:
    """But for any that has been indexed anew since it was found to be gone."""
    sql = "DELETE FROM notes WHERE path = ? AND signature = ? RETURNING id"
    for path, was in gone.items():
        for [note_id] in db.execute(sql, (path, was.signature)).fetchall():
            _replace_chunks(db, note_id, [])
            db.execute("DELETE FROM note_words WHERE rowid = ?", (note_id,))
            db.execute("DELETE FROM marks WHERE note_id = ?", (note_id,))


def by_id(db: Connection, note_id: int) -> StoredNote | None:
    return next(iter(_select(db, "id = ?", note_id)), None)


def by_path(db: Connection, path: str) -> StoredNote | None:
    return next(iter(_select(db, "path = ?", path)), None)


def by_capture(db: Connection, capture_id: str) -> list[StoredNote]:
    return _select(db, "capture_id = ?", capture_id)


def claim_of(db: Connection, note_id: int) -> str | None:
    row = db.execute("SELECT claim FROM notes WHERE id = ?", (note_id,)).fetchone()
    return row[0] if row else None


def day_of(db: Connection, path: str) -> str | None:
    sql = "SELECT coalesce(date, date(modified, 'unixepoch')) FROM notes WHERE path = ?"
    row = db.execute(sql, (path,)).fetchone()
    return row[0] if row else None


def named_like(db: Connection, words: Iterable[str]) -> dict[str, str]:
    """The hash of each note with one of these words in its path."""
    patterns = [f"%{word}%" for word in words]
    likely = f"SELECT path FROM notes WHERE {' OR '.join(['path LIKE ?'] * len(patterns))}"
    return dict(db.execute(f"SELECT path, hash FROM notes WHERE path IN ({likely})", patterns))


def linked_as(db: Connection, target: str) -> list[StoredNote]:
    """As Obsidian reads a link: a path, or the end of one, in any case and with no suffix."""
    path = target if target.endswith((".md", ".markdown")) else f"{target}.md"
    ends = "SELECT path FROM notes WHERE substr('/' || path, -length(?1)) = ?1 COLLATE NOCASE"
    return _select(db, "path = ?", path) or _select(db, f"path IN ({ends})", f"/{path}")


def holding(db: Connection, line: str) -> list[str]:
    sql = """SELECT path FROM note_words JOIN notes ON id = note_words.rowid
        WHERE instr(lower(body), lower(?))"""
    return [path for (path,) in db.execute(sql, [searchable(line)])]


def changed_since(db: Connection, moment: float, limit: int = -1) -> list[StoredNote]:
    """The newest first."""
    return _select(db, "modified >= ? ORDER BY modified DESC LIMIT ?", int(moment), limit)


def unscreened(db: Connection, up_to: int, below_id: int, limit: int) -> list[StoredNote]:
    return _select(db, "screened < ? AND id < ? ORDER BY id DESC LIMIT ?", up_to, below_id, limit)


def _select(db: Connection, where: str, *values: str | int) -> list[StoredNote]:
    columns = "id, path, hash, title, capture_id, screened, aliases, tags, links"
    rows = db.execute(f"SELECT {columns} FROM notes WHERE {where}", values)
    return [StoredNote(*row[:-3], *map(json.loads, row[-3:])) for row in rows]


def chunks_of(db: Connection, note_id: int) -> dict[int, Chunk]:
    sql = "SELECT id, heading, text, context FROM chunks WHERE note_id = ? ORDER BY position"
    return {chunk_id: Chunk(*fields) for chunk_id, *fields in db.execute(sql, (note_id,))}


def chunks_by_id(db: Connection, ids: Iterable[int]) -> dict[int, Chunk]:
    sql = f"SELECT id, heading, text, context FROM chunks WHERE id IN {EACH}"
    return {chunk_id: Chunk(*fields) for chunk_id, *fields in db.execute(sql, [listed(ids)])}


def counts(db: Connection) -> Counts:
    notes, chunks = db.execute(
        "SELECT (SELECT count(*) FROM notes), (SELECT count(*) FROM chunks)"
    ).fetchone()
    return Counts(notes, chunks, chunks - vectors.backlog(db))


def problems(db: Connection) -> dict[str, str]:
    return dict(db.execute("SELECT path, problem FROM notes WHERE problem IS NOT NULL").fetchall())


def passages_with(
    db: Connection, phrases: Iterable[str], limit: int
) -> list[tuple[str, str | None, str]]:
    """Each with its note's path and domain, the newest first. Captures are others' words."""
    sql = """SELECT path, domain, text FROM chunks JOIN notes ON notes.id = note_id
        WHERE chunks.id IN (SELECT rowid FROM chunk_words WHERE chunk_words MATCH ?)
        AND capture_id IS NULL AND NOT is_narration ORDER BY modified DESC LIMIT ?"""
    return db.execute(sql, (" OR ".join(f'"{phrase}"' for phrase in phrases), limit)).fetchall()
