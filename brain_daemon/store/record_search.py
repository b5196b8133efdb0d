"""Search outside events by keywords and by vector. They rank apart, and crowd out no note."""

from collections.abc import Mapping
from typing import NamedTuple

from brain_daemon.core.governance import PRIVATE_TIERS
from brain_daemon.core.keywords import quoted_terms
from brain_daemon.core.ranking import rank
from brain_daemon.store import shortlist, vector_scan
from brain_daemon.store.database import EACH, Connection, listed
from brain_daemon.store.index import get_meta, set_meta
from brain_daemon.store.search import QueryVector

PUBLIC = f"sensitivity_tier NOT IN {PRIVATE_TIERS} AND review_status != 'restricted'"
NOT_REJECTED = "can_use_as_evidence AND 'rejected' NOT IN (review_status, lifecycle_status)"
_CURRENT = "lifecycle_status != 'superseded' AND review_status != 'merged'"
_CANDIDATES = 100
_NEIGHBOURS = 500
# How far back a search looks that is not thorough: by meaning, and for each word.
_NEWEST, _NEWEST_WITH_A_WORD = 50_000, 5000
_EMBEDDED_CHARS = 600
_FLOAT_BYTES = 4
_MADE_BY = "record_vectors"


class Scope(NamedTuple):
    public_only: bool = False
    with_narration: bool = False
    with_unreviewed: bool = True
    source: str | None = None
    is_thorough: bool = False  # The events that come beside a recall's notes must not slow it.

    @property
    def values(self) -> tuple[str, ...]:
        return () if self.source is None else (self.source,)

    @property
    def condition(self) -> str:
        optional = {
            PUBLIC: self.public_only,
            "NOT is_narration": not self.with_narration,
            "review_status != 'pending'": not self.with_unreviewed,
            "source = ?": self.source is not None,
        }
        return " AND ".join([NOT_REJECTED, _CURRENT, *filter(optional.__getitem__, optional)])


def search(
    db: Connection, query: str, vector: QueryVector | None, limit: int, scope: Scope
) -> dict[int, float]:
    """Each event's score, the best first."""
    terms, depth = quoted_terms(query), max(_CANDIDATES, 2 * limit)
    if not terms or not db.execute("SELECT 1 FROM records").fetchone():
        return {}
    match = shortlist.Match.of_all("record_words", terms)
    if not scope.is_thorough:
        match = shortlist.matching(db, "record_words", terms, depth, newest=_NEWEST_WITH_A_WORD)
    by_words = db.execute(
        f"""SELECT id, id, -bm25(record_words) AS score
        FROM record_words CROSS JOIN records ON id = record_words.rowid
        WHERE {match.condition} AND {scope.condition} ORDER BY score DESC LIMIT ?""",
        (*match.values, *scope.values, depth),
    ).fetchall()
    cosines = []
    if vector and get_meta(db, _MADE_BY) == _maker(vector.embedder, vector.data):
        near = _nearest(db, vector, is_thorough=scope.is_thorough)
        sql = f"SELECT id FROM records WHERE id IN {EACH} AND {scope.condition}"
        in_scope = {row for (row,) in db.execute(sql, (listed(near), *scope.values))}
        cosines = [(row, row, cosine) for row, cosine in near.items() if row in in_scope][:depth]
    ranked = rank({}, by_words, cosines, vector.cosine_floor if vector else 0, limit)
    return {hit.note_id: hit.score for hit in ranked}


def _nearest(db: Connection, vector: QueryVector, *, is_thorough: bool) -> dict[int, float]:
    table = "record_vectors"
    if is_thorough:
        return dict(vector_scan.exactly(db, table, vector.data, _NEIGHBOURS))
    return dict(vector_scan.nearest(db, table, vector.embedder, vector.data, _NEIGHBOURS, _NEWEST))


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
