"""Search the index by keywords and by vector."""

from datetime import date
from typing import NamedTuple

from brain_daemon.core import periods
from brain_daemon.core.beliefs import Ageing, Belief, by_wording, weigh
from brain_daemon.core.chunking import Chunk
from brain_daemon.core.evidence import Role
from brain_daemon.core.keywords import quoted_terms
from brain_daemon.core.periods import Period
from brain_daemon.core.places import day_in_the_name, is_conflict_copy
from brain_daemon.core.privacy import NO_VEIL, Veil
from brain_daemon.core.ranking import ChunkScore, Ranked, credence, rank, recency, timeliness
from brain_daemon.store import ledger, notes, shortlist, vectors
from brain_daemon.store.database import EACH, Connection, listed
from brain_daemon.store.notes import StoredNote

_NAME_WEIGHT = 2.0
_MIN_CANDIDATES = 100
_MAX_SPARE_CANDIDATES = (
    500  # For narration and private notes, which must not crowd out what is shown.
)
_OWN_PAGES = 10
_MORE_FOR_A_PERIOD = 70
_MAX_NEIGHBOURS = 4096  # sqlite-vec's limit.


class Found(NamedTuple):
    note: StoredNote
    chunk: Chunk
    score: float
    date: str
    belief: Belief | None  # What the whole note argues for.
    chunk_id: int | None
    matched: list[tuple[int, float]]


class Result(NamedTuple):
    found: list[Found]
    unembedded: int
    narration_left_out: int
    period: Period | None  # That the question was taken to ask about.


class _Weighed(NamedTuple):
    hit: Ranked
    path: str
    score: float
    date: str
    belief: Belief | None
    is_narration: bool


class QueryVector(NamedTuple):
    data: bytes
    embedder: str
    cosine_floor: float


class Search(NamedTuple):
    """Its two halves need not read the same snapshot, and so can run side by side."""

    query: str
    limit: int
    ageing: Ageing
    with_narration: bool = False
    veil: Veil = NO_VEIL


Keywords = tuple[dict[int, float], list[ChunkScore]]


def search(db: Connection, asked: Search, vector: QueryVector | None) -> Result:
    return together(db, asked, by_keywords(db, asked), vector, by_meaning(db, asked, vector))


def _spare(db: Connection, asked: Search) -> int:
    [narration] = db.execute("SELECT count(*) FROM notes WHERE is_narration").fetchone()
    spare = 0 if asked.with_narration else min(int(narration), _MAX_SPARE_CANDIDATES)
    hidden = len(asked.veil.paths) + _OWN_PAGES
    return spare + min(hidden, _MAX_SPARE_CANDIDATES) * asked.veil.is_drawn


def _depth(db: Connection, asked: Search) -> int:
    return max(_MIN_CANDIDATES, 3 * asked.limit) + _spare(db, asked)


def by_keywords(db: Connection, asked: Search) -> Keywords:
    depth = _depth(db, asked)
    if terms := quoted_terms(asked.query):
        return _notes(db, terms, depth), _chunks(db, terms, 2 * depth)
    return {}, _literally(db, asked.query, 2 * depth)


def by_meaning(db: Connection, asked: Search, vector: QueryVector | None) -> list[ChunkScore]:
    # Punctuation and emoji have no keywords, and mean nothing to the embedder.
    if vector is None or not quoted_terms(asked.query):
        return []
    neighbours = min(2 * _depth(db, asked), _MAX_NEIGHBOURS)
    return vectors.nearest(db, vector.embedder, vector.data, neighbours)


def together(
    db: Connection,
    asked: Search,
    keywords: Keywords,
    vector: QueryVector | None,
    cosines: list[ChunkScore],
) -> Result:
    query, limit, ageing, with_narration, veil = asked
    (by_note, by_chunk), spare = keywords, _spare(db, asked)
    floor = vector.cosine_floor if vector else 0
    period = periods.asked_about(query, ageing.today)
    most = 2 * limit + 10 + spare + _MORE_FOR_A_PERIOD * bool(period)
    weighed = _weigh(db, rank(by_note, by_chunk, cosines, floor, most), ageing, period)
    weighed = [item for item in weighed if not (veil.is_drawn and veil.hides_note(item.path))]
    shown = [item for item in weighed if with_narration or not item.is_narration][:limit]
    found = [
        Found(
            note,
            _shown_chunk(db, note.id, item.hit.chunk_id),
            item.score,
            item.date,
            item.belief,
            item.hit.chunk_id,
            item.hit.matched,
        )
        for item in shown
        if (note := notes.by_id(db, item.hit.note_id))
    ]
    left_out = sum(item.is_narration and not with_narration for item in weighed[:limit])
    return Result(found, vectors.backlog(db), left_out, period)


def _weigh(
    db: Connection, hits: list[Ranked], ageing: Ageing, period: Period | None
) -> list[_Weighed]:
    """By relevance times belief times recency, or nearness to the days asked about. Best first."""
    rows = db.execute(
        f"""SELECT id, path, claim, domain, is_narration, (
            SELECT note FROM sources WHERE path = notes.path AND present
        ), coalesce(date, date(modified, 'unixepoch'), '1970-01-01'), iif(date IS NULL, title, '')
        FROM notes WHERE id IN {EACH}""",
        [listed(hit.note_id for hit in hits)],
    )
    standings = {row[0]: row[1:] for row in rows}
    claims = {claim for _, claim, *_ in standings.values() if claim}
    beliefs = by_wording(weigh(ledger.records(db, claims), ageing)) if claims else {}
    weighed = []
    for hit in (hit for hit in hits if hit.note_id in standings):
        path, claim, domain, is_narration, identity, day, title = standings[hit.note_id]
        belief = beliefs.get(claim)
        if belief:
            # The ledger's date, which touching the file does not move, and the owner's check does.
            checks = [piece for piece in belief.pieces if piece.role == Role.VERIFICATION]
            own = [piece for piece in belief.pieces if piece.note == identity]
            day = max((piece.date for piece in own + checks), default=day)
            is_narration = is_narration and not checks
        age = recency(day, ageing.today, ageing.half_life(domain))
        if period:
            named = title and (day_in_the_name(path) or periods.full_date_in(title))
            day = str(named or day)
            age = timeliness(period.nearness(date.fromisoformat(day)))
        weighed.append(
            _Weighed(
                hit,
                path,
                hit.score * credence(belief, is_stray=is_conflict_copy(path)) * age,
                day,
                belief,
                is_narration,
            )
        )
    return sorted(weighed, key=lambda item: -item.score)


def _notes(db: Connection, terms: list[str], limit: int) -> dict[int, float]:
    match = shortlist.matching(db, "note_words", terms, limit)
    sql = f"""SELECT rowid, -bm25(note_words, ?, 1.0) AS score FROM note_words
        WHERE {match.condition} ORDER BY score DESC LIMIT ?"""
    return dict(db.execute(sql, (_NAME_WEIGHT, *match.values, limit)).fetchall())


def _chunks(db: Connection, terms: list[str], limit: int) -> list[ChunkScore]:
    match = shortlist.matching(db, "chunk_words", terms, limit)
    sql = f"""SELECT note_id, id, score FROM (
            SELECT rowid AS id, -bm25(chunk_words) AS score FROM chunk_words
            WHERE {match.condition} ORDER BY score DESC LIMIT ?
        ) CROSS JOIN chunks USING (id) ORDER BY score DESC"""
    return db.execute(sql, (*match.values, limit)).fetchall()


def _literally(db: Connection, text: str, limit: int) -> list[ChunkScore]:
    sql = "SELECT note_id, id, 1.0 FROM chunks WHERE instr(text, ?) LIMIT ?"
    return db.execute(sql, (text, limit)).fetchall()


def _shown_chunk(db: Connection, note_id: int, chunk_id: int | None) -> Chunk:
    columns = "SELECT heading, text, context FROM chunks"
    row = db.execute(f"{columns} WHERE id = ?", (chunk_id,)).fetchone()
    row = row or db.execute(f"{columns} WHERE note_id = ? ORDER BY position", [note_id]).fetchone()
    return Chunk(*row) if row else Chunk("", "", "")
