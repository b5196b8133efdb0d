"""The chunks' vectors, in sqlite-vec. All of them come from one embedder."""

import json
from collections.abc import Mapping, Sequence

from brain_daemon.core.chunking import Chunk
from brain_daemon.core.ranking import ChunkScore
from brain_daemon.store import vector_scan
from brain_daemon.store.database import EACH, Connection, listed
from brain_daemon.store.index import get_meta, set_meta

_FLOAT_BYTES = 4


def are_from(db: Connection, embedder: str) -> bool:
    return bool(get_meta(db, "embedder") == embedder)


def use_embedder(db: Connection, name: str) -> None:
    """Two embedders' vectors cannot be compared, so a change drops them all."""
    if not are_from(db, name):
        _drop_all(db)
        set_meta(db, "embedder", name)


def _drop_all(db: Connection) -> None:
    db.execute("DROP TABLE IF EXISTS chunk_vectors")
    db.execute("UPDATE chunks SET embedded = 0 WHERE embedded")
    prune_spares(db)
    set_meta(db, "dimensions", None)


def backlog(db: Connection) -> int:
    sql = "SELECT count(*) FROM chunks INDEXED BY chunks_to_embed WHERE NOT embedded"
    return int(db.execute(sql).fetchone()[0])


def pending(db: Connection, but_for: Sequence[str], limit: int) -> dict[str, str]:
    """Passages to embed, by hash. The newest first, so a saved note does not wait for a backlog."""
    sql = """SELECT hash, heading, text, context FROM chunks
        WHERE NOT embedded AND hash NOT IN (SELECT value FROM json_each(?))
        ORDER BY id DESC LIMIT ?"""
    return {
        content: Chunk(*fields).passage
        for content, *fields in db.execute(sql, (json.dumps(but_for), limit))
    }


def store(db: Connection, embedder: str, by_hash: Mapping[str, bytes]) -> None:
    use_embedder(db, embedder)
    for content, vector in by_hash.items():
        dimensions = len(vector) // _FLOAT_BYTES
        if get_meta(db, "dimensions") != dimensions:
            _drop_all(db)
            db.execute(
                f"""CREATE VIRTUAL TABLE chunk_vectors
                USING vec0 (vector float[{dimensions}] distance_metric=cosine)"""
            )
            set_meta(db, "dimensions", dimensions)
        sql = "SELECT id FROM chunks WHERE hash = ? AND embedded = 0"
        for [chunk_id] in db.execute(sql, (content,)).fetchall():
            _attach(db, chunk_id, vector)


def reuse(db: Connection, chunk_id: int, content: str) -> None:
    """Give a new chunk the vector that the same text has, or had, elsewhere."""
    twin = db.execute(
        "SELECT id FROM chunks WHERE hash = ? AND embedded = 1", (content,)
    ).fetchone()
    spare = db.execute("SELECT vector FROM spare_vectors WHERE hash = ?", (content,)).fetchone()
    if vector := spare[0] if spare else twin and of_chunk(db, twin[0]):
        _attach(db, chunk_id, vector)


def retire(db: Connection, chunk_id: int, content: str) -> None:
    if vector := of_chunk(db, chunk_id):
        db.execute("INSERT OR IGNORE INTO spare_vectors VALUES (?, ?)", (content, vector))
        db.execute("DELETE FROM chunk_vectors WHERE rowid = ?", (chunk_id,))


def prune_spares(db: Connection) -> int:
    return db.execute("DELETE FROM spare_vectors").rowcount


def of_chunk(db: Connection, chunk_id: int) -> bytes | None:
    if not db.execute("SELECT 1 FROM chunks WHERE id = ? AND embedded", (chunk_id,)).fetchone():
        return None
    row = db.execute("SELECT vector FROM chunk_vectors WHERE rowid = ?", (chunk_id,)).fetchone()
    return bytes(row[0]) if row else None


def nearest(db: Connection, embedder: str, vector: bytes, limit: int) -> list[ChunkScore]:
    if not are_from(db, embedder) or get_meta(db, "dimensions") != len(vector) // _FLOAT_BYTES:
        return []
    found = dict(vector_scan.nearest(db, "chunk_vectors", embedder, vector, limit))
    note_of = dict(
        db.execute(f"SELECT id, note_id FROM chunks WHERE id IN {EACH}", [listed(found)])
    )
    return [(note_of[chunk], chunk, cosine) for chunk, cosine in found.items() if chunk in note_of]


def _attach(db: Connection, chunk_id: int, vector: bytes) -> None:
    db.execute("INSERT INTO chunk_vectors (rowid, vector) VALUES (?, ?)", (chunk_id, vector))
    db.execute("UPDATE chunks SET embedded = 1 WHERE id = ?", (chunk_id,))
