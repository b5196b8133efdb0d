"""Spare FTS5 from scoring every row that has a common word of the query.

Listing a word's rows costs a tenth of scoring them. So the rows are first ordered by which words
they have, and only the best of those get their BM25.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.store.database import EACH, Connection, listed

# With fewer matches than this, all are scored.
_WORTH_IT_FROM = 1500
_SHORTLISTED = 600
_ENOUGH = 30


class Match(NamedTuple):
    """A condition on the table, with its values."""

    condition: str
    values: tuple[str | int, ...]

    @classmethod
    def of_all(cls, table: str, terms: Sequence[str]) -> "Match":
        return cls(f"{table} MATCH ?", (" OR ".join(terms),))


def matching(
    db: Connection, table: str, terms: Sequence[str], depth: int, *, newest: int | None = None
) -> Match:
    """With `newest`, only that many of a word's rows count, and equals make way for newer ones."""
    [highest] = db.execute(f"SELECT coalesce(max(id), 0) FROM {table}_docsize").fetchone()
    if highest < _WORTH_IT_FROM:
        return Match.of_all(table, terms)
    rows = {term: _rows_with(db, table, term, newest) for term in terms}
    # FTS5 gives no weight to a word that half of all rows have, and would still go through them.
    telling = [term for term in terms if 0 < len(rows[term]) < highest / 2]
    if sum(len(rows[term]) for term in telling) < depth:
        telling = [term for term in terms if len(rows[term])] or [*terms]
    if sum(len(rows[term]) for term in telling) < _WORTH_IT_FROM:
        return Match.of_all(table, telling)

    weights = np.zeros(highest + 1, np.float32)
    for term in telling:
        weights[rows[term]] += math.log(1 + highest / len(rows[term]))
    matched = np.flatnonzero(weights)
    kept = min(len(matched), max(_SHORTLISTED, 3 * depth))
    least = np.partition(weights[matched], -kept)[-kept]
    above, level = matched[weights[matched] > least], matched[weights[matched] == least]
    # Below enough better rows, equals only fill the list's tail, and any of them will do.
    chosen = np.concatenate([above, level[-kept:] if newest or len(above) >= _ENOUGH else level])
    every = Match.of_all(table, telling)
    if len(chosen) == len(matched) and not newest:
        return every
    # The plus keeps SQLite from running the whole match anew for each row.
    condition = f"{every.condition} AND {table}.rowid >= ? AND +{table}.rowid IN {EACH}"
    return Match(condition, (*every.values, int(chosen.min()), listed(chosen.tolist())))


def _rows_with(db: Connection, table: str, term: str, newest: int | None) -> NDArray[np.int64]:
    sql = f"SELECT rowid FROM {table} WHERE {table} MATCH ?"
    sql += f" ORDER BY rowid DESC LIMIT {newest}" if newest else ""
    [joined] = db.execute(f"SELECT group_concat(rowid) FROM ({sql})", [term]).fetchone()
    return np.fromstring(joined or "", np.int64, sep=",")
