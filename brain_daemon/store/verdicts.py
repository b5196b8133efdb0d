"""Verdicts, joined to their trades' outcomes."""

import json
from typing import Any, NamedTuple

from brain_daemon.store.database import Connection


class Tally(NamedTuple):
    verdicts: int
    vetoes: int
    bad_lines: int
    last_bad_line: str | None


class Resolved(NamedTuple):
    pnl: float | None
    won: bool | None
    read_at: str | None
    trade: dict[str, Any]


def newest(db: Connection, bot: str | None, limit: int) -> list[dict[str, Any]]:
    rows = db.execute(
        f"""SELECT bot, ts, payload, outcome FROM verdicts LEFT JOIN outcomes USING (bot, trade_id)
        WHERE {"1" if bot is None else "bot = :bot"} ORDER BY event_id DESC LIMIT :limit""",
        {"bot": bot, "limit": limit},
    )
    return [
        {**json.loads(payload), "bot": name, "ts": ts, "outcome": outcome and json.loads(outcome)}
        for name, ts, payload, outcome in rows
    ]


def tally(db: Connection, bot: str) -> Tally:
    sql = "SELECT count(*), count(*) FILTER (WHERE verdict = 'veto') FROM verdicts WHERE bot = ?"
    verdicts, vetoes = db.execute(sql, (bot,)).fetchone()
    bad = db.execute("SELECT count, reason FROM bad_lines WHERE bot = ?", (bot,)).fetchone()
    return Tally(verdicts, vetoes, *(bad or (0, None)))


def outcomes_version(db: Connection) -> int:
    """Changes whenever an outcome comes or is corrected, or a trade is read."""
    sql = "SELECT (SELECT total(rowid) FROM outcomes) + (SELECT count(*) FROM verdicts)"
    return int(db.execute(sql).fetchone()[0])


def resolved(db: Connection, bot: str, *, with_trades: bool) -> list[Resolved]:
    rows = db.execute(
        """SELECT outcome ->> 'pnl', outcome ->> 'won', ts, iif(?, payload -> 'trade', NULL)
        FROM outcomes LEFT JOIN verdicts USING (bot, trade_id) WHERE bot = ?""",
        (with_trades, bot),
    )
    return [
        Resolved(pnl, None if won is None else bool(won), ts, json.loads(trade or "{}"))
        for pnl, won, ts, trade in rows
    ]


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM verdicts").fetchone()[0])
