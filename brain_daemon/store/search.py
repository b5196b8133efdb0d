"""Search the index by keywords and by vector, in one snapshot."""

from typing import NamedTuple

from brain_daemon.core.chunking import Chunk
from brain_daemon.core.keywords import match_expression
from brain_daemon.core.ranking import ChunkScore, rank
from brain_daemon.store import notes, vectors
from brain_daemon.store.database import Connection
from brain_daemon.store.notes import StoredNote

_NAME_WEIGHT = 2.0
_MIN_CANDIDATES = 100
_MAX_NEIGHBOURS = 4096  # sqlite-vec's limit.


class Found(NamedTuple):
    note: StoredNote
    chunk: Chunk
    score: float


class Result(NamedTuple):
    found: list[Found]
    unembedded: int


class QueryVector(NamedTuple):
    data: bytes
    embedder: str
    cosine_floor: float


def search(db: Connection, query: str, vector: QueryVector | None, limit: int) -> Result:
    depth = max(_MIN_CANDIDATES, 3 * limit)
    cosines = []
    if expression := match_expression(query):
        by_note, by_chunk = _notes(db, expression, depth), _chunks(db, expression, 2 * depth)
        if vector and vectors.are_from(db, vector.embedder):
            cosines = vectors.nearest(db, vector.data, min(2 * depth, _MAX_NEIGHBOURS))
    else:
        # Punctuation and emoji have no keywords, and mean nothing to the embedder.
        by_note, by_chunk = {}, _literally(db, query, 2 * depth)
    found = [
        Found(note, _shown_chunk(db, note.id, hit.chunk_id), hit.score)
        for hit in rank(by_note, by_chunk, cosines, vector.cosine_floor if vector else 0, limit)
        if (note := notes.by_id(db, hit.note_id))
    ]
    return Result(found, vectors.backlog(db))


def _notes(db: Connection, expression: str, limit: int) -> dict[int, float]:
    sql = """SELECT rowid, -bm25(note_words, ?, 1.0) AS score FROM note_words
        WHERE note_words MATCH ? ORDER BY score DESC LIMIT ?"""
    return dict(db.execute(sql, (_NAME_WEIGHT, expression, limit)).fetchall())


def _chunks(db: Connection, expression: str, limit: int) -> list[ChunkScore]:
    sql = """SELECT note_id, id, score FROM (
            SELECT rowid AS id, -bm25(chunk_words) AS score FROM chunk_words
            WHERE chunk_words MATCH ? ORDER BY score DESC LIMIT ?
        ) CROSS JOIN chunks USING (id) ORDER BY score DESC"""
    return db.execute(sql, (expression, limit)).fetchall()


def _literally(db: Connection, text: str, limit: int) -> list[ChunkScore]:
    sql = "SELECT note_id, id, 1.0 FROM chunks WHERE instr(text, ?) LIMIT ?"
    return db.execute(sql, (text, limit)).fetchall()


def _shown_chunk(db: Connection, note_id: int, chunk_id: int | None) -> Chunk:
    columns = "SELECT heading, text, context FROM chunks"
    if chunk_id is None:
        row = db.execute(f"{columns} WHERE note_id = ? ORDER BY position", (note_id,)).fetchone()
    else:
        row = db.execute(f"{columns} WHERE id = ?", (chunk_id,)).fetchone()
    return Chunk(*row) if row else Chunk("", "", "")
