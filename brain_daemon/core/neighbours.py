"""Nearest neighbours among unit vectors."""

import numpy as np
from numpy.typing import NDArray

_QUERIES_AT_ONCE = 256


def nearest(
    queries: NDArray[np.float32], rows: NDArray[np.float32], floor: float, limit: int
) -> list[list[tuple[int, float]]]:
    """For each query, the numbers and cosines of its closest rows at or over the floor."""
    if not len(rows):
        return [[] for _ in queries]
    found = []
    for at in range(0, len(queries), _QUERIES_AT_ONCE):
        for cosines in queries[at : at + _QUERIES_AT_ONCE] @ rows.T:
            close = np.flatnonzero(cosines >= floor)
            if len(close) > limit:
                close = np.sort(close[np.argpartition(-cosines[close], limit)[:limit]])
            best_first = close[np.argsort(-cosines[close], kind="stable")]
            found.append([(int(row), float(cosines[row])) for row in best_first])
    return found
