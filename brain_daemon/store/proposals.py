"""The review queue's proposals and decisions, the gate's runs, and file edits still due."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from brain_daemon.core.proposals import Decision, Matter, Proposal, Record
from brain_daemon.store.database import Connection


class Decided(NamedTuple):
    decision: str
    until: str | None


def undecided(db: Connection, kind: Matter | None = None) -> dict[str, Proposal]:
    """Those that are open, snoozed ones included, the oldest first."""
    rows = db.execute(
        """SELECT payload FROM proposals WHERE is_open AND (?1 IS NULL OR kind = ?1)
        AND id NOT IN (SELECT id FROM decisions WHERE decision != ?2) ORDER BY sequence""",
        (kind, Decision.SNOOZED),
    )
    return _by_id(rows)


def ever_made(db: Connection, kind: Matter) -> dict[str, Proposal]:
    return _by_id(db.execute("SELECT payload FROM proposals WHERE kind = ?", (kind,)))


def rejected(db: Connection, kind: Matter) -> list[Proposal]:
    sql = """SELECT payload FROM proposals JOIN decisions USING (id, kind)
        WHERE kind = ? AND decision = ?"""
    return list(_by_id(db.execute(sql, (kind, Decision.REJECTED))).values())


def _by_id(rows: Iterable[tuple[str]]) -> dict[str, Proposal]:
    stored = (json.loads(payload) for [payload] in rows)
    return {item["id"]: Proposal(**item | {"kind": Matter(item["kind"])}) for item in stored}


def decisions(db: Connection) -> dict[str, Decided]:
    return {
        row[0]: Decided(*row[1:]) for row in db.execute("SELECT id, decision, until FROM decisions")
    }


def settled(db: Connection) -> set[str]:
    return {item for item, last in decisions(db).items() if last.decision != Decision.SNOOZED}


def records(db: Connection) -> dict[str, Record]:
    rows = db.execute(
        "SELECT kind, sum(decision = ?), sum(decision = ?) FROM decisions GROUP BY kind",
        (Decision.APPROVED, Decision.REJECTED),
    )
    return {kind: Record(*counts) for kind, *counts in rows}


def gatings(db: Connection, purpose: str) -> dict[str, dict[str, Any]]:
    """The last run for each claim."""
    rows = db.execute("SELECT claim, payload FROM gatings WHERE purpose = ?", (purpose,))
    return {claim: json.loads(payload) for claim, payload in rows}


def edits_due(db: Connection) -> dict[int, dict[str, Any]]:
    rows = db.execute("SELECT sequence, payload FROM edits ORDER BY sequence")
    return {sequence: json.loads(payload) for sequence, payload in rows}
