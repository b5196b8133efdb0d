"""`usage.db`: each day's model time and uses, by feature. Nothing else rests on it."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from brain_daemon.core.features import Feature, Meter
from brain_daemon.store.database import Connection, Database

APPLICATION_ID = 0x42524E55
MIGRATIONS = [
    """
    CREATE TABLE usage (
        day TEXT, feature TEXT, meter TEXT, amount INTEGER NOT NULL,
        PRIMARY KEY (day, feature, meter)
    ) STRICT, WITHOUT ROWID
    """
]


@asynccontextmanager
async def opened(path: Path) -> AsyncIterator[Database]:
    usage = Database(path, _prepare, read_only=False)
    try:
        await usage.migrate(APPLICATION_ID, MIGRATIONS)
        yield usage
    finally:
        with anyio.CancelScope(shield=True):
            await usage.close()


def _prepare(db: Connection) -> None:
    db.execute("PRAGMA synchronous = NORMAL")


def add(db: Connection, day: str, amounts: Mapping[tuple[Feature, Meter], int]) -> None:
    db.executemany(
        """INSERT INTO usage VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET amount = amount + excluded.amount""",
        [(day, *key, amount) for key, amount in amounts.items()],
    )


def totals(db: Connection, since: str) -> dict[tuple[str, str], int]:
    sql = "SELECT feature, meter, sum(amount) FROM usage WHERE day >= ? GROUP BY 1, 2"
    return {(feature, meter): amount for feature, meter, amount in db.execute(sql, (since,))}


def first_day(db: Connection) -> str | None:
    day: str | None = db.execute("SELECT min(day) FROM usage").fetchone()[0]
    return day
