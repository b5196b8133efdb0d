"""Spare FTS5 from scoring every row that has a common word of the query.

Listing a word's rows costs a tenth of scoring them. So the rows are first ordered by which words
they have, and only the best of those get their BM25.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brain_daemon.store.database import EACH, Connection, listed

# With fewer matches than this, all are scored.
_WORTH_IT_FROM = 4000
_SHORTLISTED = 1500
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
    rows_with = f"SELECT rowid FROM {table} WHERE {table} MATCH ?"
    rows_with += f" ORDER BY rowid DESC LIMIT {newest}" if newest else ""
    counts = {
        t: db.execute(f"SELECT count(*) FROM ({rows_with})", [t]).fetchone()[0] for t in terms
    }
    if sum(counts.values()) < _WORTH_IT_FROM:
        return Match.of_all(table, terms)
    # FTS5 gives no weight to a word that half of all rows have, and would still go through them.
    telling = [term for term in terms if 0 < counts[term] < highest / 2]
    if sum(map(counts.__getitem__, telling)) < depth:
        telling = [term for term in terms if counts[term]]
    if not newest and (len(telling) == 1 or sum(map(counts.__getitem__, telling)) < _WORTH_IT_FROM):
        return Match.of_all(table, telling)

    weights = np.zeros(highest + 1, np.float32)
    for term in telling:
        [rows] = db.execute(f"SELECT group_concat(rowid) FROM ({rows_with})", [term]).fetchone()
        weights[np.fromstring(rows, np.int64, sep=",")] += math.log(1 + highest / counts[term])
    matched = np.flatnonzero(weights)
    kept = min(len(matched), max(_SHORTLISTED, 4 * depth))
    least = np.partition(weights[matched], -kept)[-kept]
    above, level = matched[weights[matched] > least], matched[weights[matched] == least]
    # Below enough better rows, equals only fill the list's tail, and any of them will do.
    chosen = np.concatenate([above, level[-kept:] if newest or len(above) >= _ENOUGH else level])
    every = Match.of_all(table, telling)
    # The plus keeps SQLite from running the whole match anew for each row.
    condition = f"{every.condition} AND {table}.rowid >= ? AND +{table}.rowid IN {EACH}"
    return Match(condition, (*every.values, int(chosen.min()), listed(chosen.tolist())))
