"""Read the ledger: claims with their evidence, ties and history, now or at a past time."""

from collections.abc import Collection, Iterable
from operator import itemgetter
from typing import NamedTuple

from brain_daemon.core.beliefs import Claim, Edge, Records, Relation, Ruling
from brain_daemon.core.evidence import Evidence
from brain_daemon.store.database import EACH, Connection, listed

_COLUMNS = ", ".join(Evidence._fields)
_IS_STATED = """(
    EXISTS (SELECT 1 FROM evidence WHERE claim = claims.id AND until IS NULL)
    OR EXISTS (SELECT 1 FROM kills WHERE claim = claims.id AND until IS NULL)
)"""


class When(NamedTuple):
    day: str
    ts: str  # That day's end.
    # Before the ledger began, all that there is to go by is the dates of today's evidence.
    by_dates: bool


class Happening(NamedTuple):
    ts: str
    what: str


def records(db: Connection, about: Collection[str] | None, when: When | None = None) -> Records:
    """About these claims and those that they are tied to, or about all."""
    logged = "since <= :ts" if when else "1"
    holding = f"{logged} AND (until IS NULL OR until > :ts)" if when else "until IS NULL"
    dated = "until IS NULL AND date <= :day" if when and when.by_dates else holding
    values = when._asdict() if when else {}
    among = "NOT NULL"
    if about is not None:
        among, values["ids"] = "IN (SELECT value FROM json_each(:ids))", listed(_tied(db, about))

    def rows(sql: str) -> list[tuple]:  # type: ignore[type-arg]
        return db.execute(sql, values).fetchall()

    known = f"""EXISTS (SELECT 1 FROM evidence WHERE claim = claims.id AND {dated})
        OR EXISTS (SELECT 1 FROM kills WHERE claim = claims.id AND {dated})"""
    by_then = "AND day <= :day" if when else ""
    used = dict(rows(f"SELECT claim, max(day) FROM uses WHERE claim {among} {by_then} GROUP BY 1"))
    claims = rows(
        f"""SELECT id, text, sequence FROM claims
        WHERE id {among} AND ({known if when and when.by_dates else logged})"""
    )
    found = Records({row[0]: Claim._make((*row, used.get(row[0]))) for row in claims})
    pieces = rows(f"SELECT {_COLUMNS}, arrived FROM evidence WHERE claim {among} AND {dated}")
    pieces.sort(key=itemgetter(-1))  # They are nearly in order, which SQLite's sort cannot use.
    found.evidence = [Evidence._make(piece[:-1]) for piece in pieces]
    edges = rows(
        f"""SELECT relation, claim, other FROM edges
        WHERE claim {among} AND relation != '{Relation.CONTRADICTS}'
        AND {"until IS NULL" if when and when.by_dates else holding}"""
    )
    found.edges = [
        edge
        for edge in map(Edge._make, edges)
        if edge.claim in found.claims and edge.other in found.claims
    ]
    rulings = rows(
        f"""SELECT claim, sequence, is_retired, why, successor FROM rulings
        WHERE claim {among} AND {logged} ORDER BY sequence"""
    )
    found.rulings = {claim: Ruling(*rest) for claim, *rest in rulings}
    found.kills = dict(rows(f"SELECT claim, why FROM kills WHERE claim {among} AND {dated}"))
    return found


def _tied(db: Connection, claims: Iterable[str]) -> set[str]:
    """Ended edges are followed too, since a past state may need them."""
    found, frontier = set(claims), set(claims)
    while frontier:
        rows = db.execute(
            f"""SELECT other FROM edges WHERE claim IN {EACH} AND relation != ?
            UNION SELECT claim FROM edges WHERE other IN {EACH} AND relation = ?""",
            (listed(frontier), Relation.CONTRADICTS, listed(frontier), Relation.SAME),
        )
        frontier = {claim for [claim] in rows} - found
        found |= frontier
    return found


def began(db: Connection) -> str | None:
    row = db.execute("SELECT since FROM claims ORDER BY sequence LIMIT 1").fetchone()
    return row[0] if row else None


def count(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(sequence), 0) FROM claims").fetchone()[0])


def with_prefix(db: Connection, prefix: str) -> list[str]:
    sql = "SELECT id FROM claims WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2"
    return [claim for [claim] in db.execute(sql, (prefix,))]


def stated_texts(db: Connection) -> dict[str, str]:
    return dict(db.execute(f"SELECT id, text FROM claims WHERE {_IS_STATED}"))


def in_role(db: Connection, *roles: str) -> list[str]:
    sql = f"""SELECT DISTINCT claim FROM evidence INDEXED BY evidence_in_roles
        WHERE role != 'note' AND until IS NULL AND role IN {EACH}"""
    return [claim for [claim] in db.execute(sql, [listed(roles)])]


def uncompared(db: Connection, limit: int) -> dict[str, str]:
    """The newest first, so that a saved note does not wait for a backlog."""
    sql = f"SELECT id, text FROM claims WHERE NOT compared AND {_IS_STATED}"
    return dict(db.execute(f"{sql} ORDER BY sequence DESC LIMIT ?", (limit,)))


def backlog(db: Connection) -> int:
    sql = f"SELECT count(*) FROM claims WHERE NOT compared AND {_IS_STATED}"
    return int(db.execute(sql).fetchone()[0])


def edges_of(db: Connection, claims: Collection[str], at: str = "9") -> dict[Edge, bool]:
    """Each edge to or from these claims that was made by that time, and whether it then held."""
    sql = f"""SELECT relation, claim, other, until IS NULL OR until > ? FROM edges
        WHERE (claim IN {EACH} OR other IN {EACH}) AND since <= ? ORDER BY rowid"""
    rows = db.execute(sql, (at, listed(claims), listed(claims), at))
    return {Edge(*row[:3]): bool(row[3]) for row in rows}


def contradictions(db: Connection) -> list[tuple[str, str]]:
    sql = "SELECT claim, other FROM edges WHERE relation = ? AND until IS NULL"
    return db.execute(sql, (Relation.CONTRADICTS,)).fetchall()


def dangling_edges(db: Connection) -> list[str]:
    """For each edge that holds and lacks a claim at one end, that claim's id."""
    sql = """SELECT iif(claim IN (SELECT id FROM claims), other, claim) AS lost FROM edges
        WHERE until IS NULL AND lost NOT IN (SELECT id FROM claims)"""
    return [claim for [claim] in db.execute(sql)]


def history(db: Connection, claims: Collection[str], until: str = "9") -> list[Happening]:
    sql = f"SELECT ts, what FROM history WHERE claim IN {EACH} AND ts <= ? ORDER BY rowid"
    return list(map(Happening._make, db.execute(sql, (listed(claims), until))))


def unused_on(db: Connection, claims: Collection[str], day: str) -> list[str]:
    sql = f"""SELECT id FROM claims WHERE id IN {EACH}
        AND NOT EXISTS (SELECT 1 FROM uses WHERE claim = claims.id AND day = ?)"""
    return [claim for [claim] in db.execute(sql, (listed(claims), day))]
