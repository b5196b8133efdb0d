"""The claims' vectors. They are read whole, as one matrix, since many are looked up at once."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.store.database import Connection
from brain_daemon.store.index import get_meta, set_meta


class Matrix(NamedTuple):
    claims: list[str]
    rows: NDArray[np.float32]


def use_embedder(db: Connection, name: str) -> None:
    if get_meta(db, "claim_embedder") != name:
        db.execute("DELETE FROM claim_vectors")
        set_meta(db, "claim_embedder", name)


def missing(db: Connection) -> dict[str, str]:
    """A claim gets its vector as it is compared, so only a rebuild or a new embedder leaves any."""
    unembedded = "SELECT id FROM claims EXCEPT SELECT claim FROM claim_vectors"
    return dict(db.execute(f"SELECT id, text FROM claims WHERE id IN ({unembedded}) AND compared"))


def store(db: Connection, by_claim: Mapping[str, bytes]) -> None:
    db.executemany("INSERT OR REPLACE INTO claim_vectors VALUES (?, ?)", by_claim.items())


def load(db: Connection) -> Matrix:
    """Those of the claims that have been compared."""
    waiting = "SELECT id FROM claims WHERE NOT compared"
    rows = db.execute(f"SELECT claim, vector FROM claim_vectors WHERE claim NOT IN ({waiting})")
    claims, data = [], bytearray()
    for claim, vector in rows:
        claims.append(claim)
        data += vector
    return Matrix(claims, np.frombuffer(data, np.float32).reshape(len(claims), -1 if claims else 0))
