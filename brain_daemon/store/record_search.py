"""Search outside events by keywords and by vector. They rank apart, and crowd out no note."""

from collections.abc import Mapping
from typing import NamedTuple

from brain_daemon.core.governance import PRIVATE_TIERS
from brain_daemon.core.keywords import match_expression
from brain_daemon.core.ranking import rank
from brain_daemon.store.database import Connection
from brain_daemon.store.index import get_meta, set_meta
from brain_daemon.store.search import QueryVector

PUBLIC = f"sensitivity_tier NOT IN {PRIVATE_TIERS} AND review_status != 'restricted'"
NOT_REJECTED = "can_use_as_evidence AND 'rejected' NOT IN (review_status, lifecycle_status)"
_CURRENT = "lifecycle_status != 'superseded' AND review_status != 'merged'"
_CANDIDATES = 100
_NEIGHBOURS = 500
_EMBEDDED_CHARS = 600
_FLOAT_BYTES = 4
_MADE_BY = "record_vectors"


class Scope(NamedTuple):
    public_only: bool = False
    with_narration: bool = False
    with_unreviewed: bool = True
    source: str | None = None

    @property
    def condition(self) -> str:
        optional = {
            PUBLIC: self.public_only,
            "NOT is_narration": not self.with_narration,
            "review_status != 'pending'": not self.with_unreviewed,
            "source = :source": self.source is not None,
        }
        return " AND ".join([NOT_REJECTED, _CURRENT, *filter(optional.__getitem__, optional)])


def search(
    db: Connection, query: str, vector: QueryVector | None, limit: int, scope: Scope
) -> dict[int, float]:
    """Each event's score, the best first."""
    expression = match_expression(query)
    if not expression or not db.execute("SELECT 1 FROM records").fetchone():
        return {}
    values = {"source": scope.source, "words": expression, "depth": max(_CANDIDATES, 2 * limit)}
    by_words = db.execute(
        f"""SELECT id, id, -bm25(record_words) AS score
        FROM record_words CROSS JOIN records ON id = record_words.rowid
        WHERE record_words MATCH :words AND {scope.condition} ORDER BY score DESC LIMIT :depth""",
        values,
    ).fetchall()
    cosines = []
    if vector and get_meta(db, _MADE_BY) == _maker(vector.embedder, vector.data):
        cosines = db.execute(
            f"""WITH nearest AS MATERIALIZED (
                SELECT rowid AS id, distance FROM record_vectors
                WHERE vector MATCH :vector AND k = {_NEIGHBOURS}
            )
            SELECT id, id, 1 - distance FROM nearest CROSS JOIN records USING (id)
            WHERE {scope.condition} ORDER BY distance LIMIT :depth""",
            {**values, "vector": vector.data},
        ).fetchall()
    ranked = rank({}, by_words, cosines, vector.cosine_floor if vector else 0, limit)
    return {hit.note_id: hit.score for hit in ranked}


def _maker(embedder: str, vector: bytes) -> str:
    return f"{len(vector) // _FLOAT_BYTES} {embedder}"


def pending(db: Connection, embedder: str, limit: int) -> dict[int, str]:
    """The newest first. After a change of embedder, any will do to start the table afresh."""
    made_by = get_meta(db, _MADE_BY)
    where = "1" if made_by and made_by.partition(" ")[2] != embedder else "NOT embedded"
    sql = f"""SELECT id, substr(body, 1, ?) FROM records CROSS JOIN record_words
        ON record_words.rowid = id WHERE {where} ORDER BY id DESC LIMIT ?"""
    return dict(db.execute(sql, (_EMBEDDED_CHARS, limit)))


def backlog(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM records WHERE NOT embedded").fetchone()[0])


def store(db: Connection, embedder: str, vectors: Mapping[int, bytes | None]) -> None:
    """None is for an event that the embedder refuses. Its keywords still find it."""
    for record_id, vector in vectors.items():
        if vector and get_meta(db, _MADE_BY) != _maker(embedder, vector):
            _start_afresh(db, embedder, vector)
        sql = "UPDATE records SET embedded = 1 WHERE id = ? AND NOT embedded"
        if db.execute(sql, (record_id,)).rowcount and vector:
            db.execute(
                "INSERT INTO record_vectors (rowid, vector) VALUES (?, ?)", (record_id, vector)
            )


def _start_afresh(db: Connection, embedder: str, vector: bytes) -> None:
    db.execute("DROP TABLE IF EXISTS record_vectors")
    db.execute(
        f"""CREATE VIRTUAL TABLE record_vectors
        USING vec0 (vector float[{len(vector) // _FLOAT_BYTES}] distance_metric=cosine)"""
    )
    db.execute(
        """UPDATE records SET embedded = 0
        WHERE embedded AND file IS NULL AND id IN (SELECT rowid FROM record_words)"""
    )
    set_meta(db, _MADE_BY, _maker(embedder, vector))


def forget(db: Connection, record_id: int) -> None:
    db.execute("DELETE FROM record_words WHERE rowid = ?", (record_id,))
    # A deleted row's words stay in the index's segments until those are merged.
    db.execute("INSERT INTO record_words (record_words) VALUES ('optimize')")
    if get_meta(db, _MADE_BY):
        db.execute("DELETE FROM record_vectors WHERE rowid = ?", (record_id,))
