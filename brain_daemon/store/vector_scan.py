"""A quick scan in front of a large sqlite-vec table: its vectors in memory, a byte a dimension.

The table keeps its vectors in blocks of 1,024, and lists each block's rows. A block is copied again
whenever that list differs, so the copy is always that of the transaction which is searching, and no
writer need tell it anything.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.store.database import Connection, kept_with

# Up to here sqlite-vec's own scan is as quick, and it is exact.
_FEWEST_BLOCKS = 4
_TOP, _CONTENDERS = 10, 4
_ROUNDING = 0.002  # More than it moves the gap between two cosines.
_BLOCK_ROWS = 1024


class _Block(NamedTuple):
    listing: tuple[str, bytes, bytes]
    ids: NDArray[np.int64]
    rows: NDArray[np.int8]
    scales: NDArray[np.float32]


def nearest(
    db: Connection, table: str, embedder: str, vector: bytes, limit: int, newest: int | None = None
) -> list[tuple[int, float]]:
    """Ids and cosines, the best first. With `newest`, only about that many rows are looked at."""
    listings = db.execute(f"SELECT chunk_id, validity, rowids FROM {table}_chunks").fetchall()
    if (kept := kept_with(db)) is None or len(listings) <= _FEWEST_BLOCKS:
        return exactly(db, table, vector, limit)
    if newest:
        listings.sort(key=lambda listing: -np.frombuffer(listing[2], np.int64).max())
        del listings[math.ceil(newest / _BLOCK_ROWS) :]
    query, maker = np.frombuffer(vector, np.float32), f"{embedder} {len(vector)}"
    known: dict[int, _Block] = kept.get(table, {})
    blocks = kept[table] = {
        number: _current(db, table, number, (maker, validity, ids), known.get(number))
        for number, validity, ids in listings
    }
    ids = np.concatenate([block.ids for block in blocks.values()])
    if not len(ids):
        return []
    cosines = np.concatenate(list(_cosines(blocks.values(), query)))
    depth = min(max(limit, _TOP + _CONTENDERS), len(ids))
    best = np.argpartition(-cosines, depth - 1)[:depth]
    found = sorted(zip(ids[best].tolist(), cosines[best].tolist(), strict=True), key=_best_first)
    return _with_a_sure_top(db, table, query, found)[:limit]


def _cosines(blocks: Iterable[_Block], query: NDArray[np.float32]) -> Iterator[NDArray[np.float32]]:
    floats = np.empty((_BLOCK_ROWS, len(query)), np.float32)  # One buffer stays in the cache.
    for block in blocks:
        rows = floats[: len(block.ids)]
        rows[:] = block.rows
        yield rows @ query * block.scales


def _with_a_sure_top(
    db: Connection, table: str, query: NDArray[np.float32], found: list[tuple[int, float]]
) -> list[tuple[int, float]]:
    """Those that rounding may have moved into or out of the best ten get their exact cosines."""
    if len(found) > _TOP and found[_TOP - 1][1] - found[_TOP][1] < _ROUNDING:
        edge, sql = found[_TOP][1], f"SELECT vector FROM {table} WHERE rowid = ?"
        for at, (row, cosine) in enumerate(found[: _TOP + _CONTENDERS]):
            if abs(cosine - edge) < _ROUNDING:
                [stored] = db.execute(sql, (row,)).fetchone()
                found[at] = row, float(np.frombuffer(stored, np.float32) @ query)
    return sorted(found, key=_best_first)


def _best_first(hit: tuple[int, float]) -> float:
    return -hit[1]


def exactly(db: Connection, table: str, vector: bytes, limit: int) -> list[tuple[int, float]]:
    sql = (
        f"SELECT rowid, 1 - distance FROM {table} WHERE vector MATCH ? AND k = ? ORDER BY distance"
    )
    return db.execute(sql, (vector, limit)).fetchall()


def _current(
    db: Connection, table: str, number: int, listing: tuple[str, bytes, bytes], held: _Block | None
) -> _Block:
    if held and held.listing == listing:
        return held
    _, validity, ids = listing
    is_valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little").astype(bool)
    sql = f"SELECT vectors FROM {table}_vector_chunks00 WHERE rowid = ?"
    stored = np.frombuffer(db.execute(sql, (number,)).fetchone()[0], np.float32)
    rows = stored.reshape(len(is_valid), -1)[is_valid]
    scales = np.abs(rows).max(axis=1, initial=1e-9) / 127
    rounded = np.rint(rows / scales[:, None]).astype(np.int8)
    return _Block(listing, np.frombuffer(ids, np.int64)[is_valid], rounded, scales)
