"""Verdicts in the index, joined to their trades' outcomes."""

import json
from typing import Any, NamedTuple

from brain_daemon.core.veto_scores import Sums
from brain_daemon.store.database import Connection

_JOINED = "verdicts LEFT JOIN outcomes USING (bot, trade_id)"
_ENDED = "CASE WHEN pnl NOT NULL THEN sign(pnl) WHEN won NOT NULL THEN 2 * won - 1 END"


class Tally(NamedTuple):
    verdicts: int
    vetoes: int


class SetAside(NamedTuple):
    lines: int = 0
    last_reason: str = ""
    last_at: str = ""


class Group(NamedTuple):
    """Trades that had the same kind of verdict, and ended the same way."""

    cite: str | None
    verdict: str
    is_late: bool
    is_live: bool
    ended: int | None  # As `veto_scores.result` has it, or None while they are open.
    trades: int
    pnl: Sums


class Resolved(NamedTuple):
    pnl: float | None
    won: bool | None
    read_at: str | None
    trade: dict[str, Any]
    was_seen_open: bool = False


def _flag(value: int | None) -> bool | None:
    return None if value is None else bool(value)


def newest(db: Connection, bot: str | None, limit: int) -> list[dict[str, Any]]:
    rows = db.execute(
        f"""SELECT bot, ts, payload, pnl, won FROM {_JOINED}
        WHERE {"1" if bot is None else "bot = :bot"} ORDER BY event_id DESC LIMIT :limit""",
        {"bot": bot, "limit": limit},
    )
    return [
        {**json.loads(payload), "bot": name, "ts": ts}
        | {"outcome": None if pnl is won is None else {"pnl": pnl, "won": _flag(won)}}
        for name, ts, payload, pnl, won in rows
    ]


def tally(db: Connection, bot: str) -> Tally:
    sql = "SELECT count(*), count(*) FILTER (WHERE verdict = 'veto') FROM verdicts WHERE bot = ?"
    return Tally(*db.execute(sql, (bot,)).fetchone())


def bots(db: Connection) -> list[str]:
    return [bot for (bot,) in db.execute("SELECT DISTINCT bot FROM verdicts")]


def set_aside(db: Connection, bot: str, layout: str) -> SetAside:
    sql = "SELECT count, reason, ts FROM bad_lines WHERE bot = ? AND layout = ?"
    return SetAside(*db.execute(sql, (bot, layout)).fetchone() or ())


def groups(db: Connection, bot: str, since: str, *, by_cite: bool = False) -> list[Group]:
    """With `by_cite`, only the vetoes that were in time, once for each entry that they cite."""
    cites = ", json_each(payload, '$.cites') AS cite" if by_cite else ""
    rows = db.execute(
        f"""SELECT {"cite.value" if by_cite else "NULL"}, verdict, late, live, {_ENDED}, count(*),
            count(pnl), total(pnl), total(pnl * pnl)
        FROM {_JOINED}{cites} WHERE bot = ? AND ts >= ?
            {"AND verdict = 'veto' AND NOT late" if by_cite else ""}
        GROUP BY 1, 2, 3, 4, 5""",
        (bot, since),
    )
    return [
        Group(cite, verdict, bool(late), bool(live), ended, count, Sums(*pnl))
        for cite, verdict, late, live, ended, count, *pnl in rows
    ]


def saved_by_minute(db: Connection, bot: str) -> list[tuple[str, float]]:
    """What the vetoes that were in time kept from being lost. No zone's day starts mid-minute."""
    sql = """SELECT substr(ts, 1, 16) || 'Z', -total(pnl) FROM verdicts JOIN outcomes
        USING (bot, trade_id) WHERE bot = ? AND verdict = 'veto' AND NOT late AND pnl NOT NULL
        GROUP BY 1"""
    return db.execute(sql, (bot,)).fetchall()


def outcomes_version(db: Connection) -> int:
    """Changes whenever an outcome comes or is corrected, or a trade is read."""
    sql = """SELECT coalesce((SELECT max(rowid) FROM outcomes), 0)
        + coalesce((SELECT max(event_id) FROM verdicts), 0)"""
    return int(db.execute(sql).fetchone()[0])


def resolved(db: Connection, bot: str, *, with_trades: bool) -> list[Resolved]:
    rows = db.execute(
        """SELECT pnl, won, ts, iif(?, payload -> 'trade', NULL)
        FROM outcomes LEFT JOIN verdicts USING (bot, trade_id) WHERE bot = ?""",
        (with_trades, bot),
    )
    return [
        Resolved(pnl, _flag(won), ts, json.loads(trade or "{}")) for pnl, won, ts, trade in rows
    ]


def last_resolved(db: Connection, bot: str, limit: int) -> list[Resolved]:
    """Oldest first."""
    rows = db.execute(
        """SELECT pnl, won, ts, payload -> 'trade', payload ->> 'was_open'
        FROM verdicts JOIN outcomes USING (bot, trade_id) WHERE bot = ?
        ORDER BY event_id DESC LIMIT ?""",
        (bot, limit),
    ).fetchall()
    return [
        Resolved(pnl, _flag(won), ts, json.loads(trade), bool(was_open))
        for pnl, won, ts, trade, was_open in reversed(rows)
    ]


def count(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM verdicts").fetchone()[0])
