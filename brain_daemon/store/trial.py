"""Index a note and search for it, in a transaction that is then rolled back."""

from collections.abc import Mapping
from typing import NamedTuple

from brain_daemon.core.beliefs import Ageing
from brain_daemon.store import notes, search, vectors
from brain_daemon.store.database import Connection
from brain_daemon.store.notes import NoteFile
from brain_daemon.store.search import QueryVector

_DEPTH = 10


class Found(NamedTuple):
    by_keyword: bool
    by_vector: bool


def search_for(
    db: Connection,
    file: NoteFile,
    by_hash: Mapping[str, bytes],
    word: str,
    query: QueryVector | None,
    ageing: Ageing,
) -> Found:
    def finds(text: str, vector: QueryVector | None) -> bool:
        result = search.search(db, search.Search(text, _DEPTH, ageing, with_narration=True), vector)
        return any(found.note.path == file.path for found in result.found)

    try:
        notes.save(db, [file])
        if query:
            vectors.store(db, query.embedder, by_hash)
        # No note has the word backwards, so only the vector can find it.
        return Found(finds(word, None), query is not None and finds(word[::-1], query))
    finally:
        db.rollback()
