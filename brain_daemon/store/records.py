"""Outside events in the index: their governance, their links and their words."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from brain_daemon.core import governance
from brain_daemon.core.events import Channel, Event, Kind
from brain_daemon.core.governance import Governance, Link
from brain_daemon.core.keywords import searchable
from brain_daemon.core.write_policy import texts
from brain_daemon.store import record_search
from brain_daemon.store.database import EACH, Connection, listed

_HEAD = ("id", "ts", "source", "type", "actor", "channel", "summary", "note", "by_owner")
_SELECT = f"SELECT {', '.join(_HEAD + Governance._fields)} FROM records"
_LINKS = f"SELECT {', '.join(Link._fields)} FROM links"
_FILTERS = {"since": "ts >= :since", "until": "ts <= :until"}


class Record(NamedTuple):
    id: int
    ts: str
    source: str
    type: str
    actor: str | None
    channel: str
    summary: str
    note: str | None  # The note that it became.
    by_owner: bool  # The owner has ruled on it here, which no import may undo.
    governance: Governance


def add(db: Connection, event: Event) -> None:
    summary, is_narration = governance.summary_of(event.payload), governance.is_of_the_moment(event)
    is_edit = event.channel == Channel.HOOK and event.type == governance.EDIT
    row = {
        **{name: getattr(event, name) for name in _HEAD[:6]},
        **governance.at_first(event)._asdict(),
        "summary": summary,
        "is_narration": is_narration,
        "embedded": is_edit,  # They are many, and are looked up by their file.
        "file": event.payload.get("path") if is_edit else None,
    }
    if event.channel == Channel.SOURCE and (key := event.payload.get("item", {}).get("key")):
        row["thing"] = f"{event.source} {key}"
        # An old version must not stay public when its source has been made private.
        sql = """UPDATE records SET lifecycle_status = 'superseded', sensitivity_tier =
            iif(:sensitivity_tier = 'internal', sensitivity_tier, :sensitivity_tier)
            WHERE thing = :thing"""
        db.execute(sql, row)
    db.execute(f"INSERT INTO records ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
    rest = (
        text
        for place, text in texts(event.payload)
        if place != "summary" and not (row.get("thing") and place.startswith("item."))
    )
    sender = [event.actor] if event.actor and row.get("thing") else []
    body = searchable("\n".join([summary, *rest, *sender]))
    db.execute("INSERT INTO record_words (rowid, body) VALUES (?, ?)", (event.id, body))


def _govern(db: Connection, event: Event) -> None:
    by_owner = event.channel == Channel.OWNER
    for record in by_ids(db, list(map(int, event.payload["changes"]))).values():
        if record.by_owner and not by_owner:
            continue
        row = {"note": record.note, **record.governance._asdict()}
        row |= event.payload["changes"][str(record.id)]
        # Two rulings that were each sound may not be together, and a replay must never fail.
        if row["provenance_status"] not in governance.MAY_INSTRUCT:
            row["can_use_as_instruction"] = False
        columns = ", ".join(
            f"{name} = :{name}" for name in ("note", "by_owner", *Governance._fields)
        )
        db.execute(
            f"UPDATE records SET {columns} WHERE id = :id",
            {**row, "id": record.id, "by_owner": by_owner},
        )


def _link(db: Connection, event: Event) -> None:
    link = Link(**event.payload)._replace(id=event.id)
    changes = ", ".join(f"{name} = excluded.{name}" for name in Link._fields[3:-1])
    db.execute(
        f"""INSERT INTO links ({", ".join(Link._fields)}) VALUES (?{", ?" * (len(link) - 1)})
        ON CONFLICT (from_event_id, to_event_id, relation) DO UPDATE SET {changes}""",
        link,
    )


def _redact(db: Connection, event: Event) -> None:
    """By now the log holds the event as it was left, and the payload here says so."""
    record_id, left = event.payload["id"], event.payload["left"]
    sql = """UPDATE records SET summary = ?, actor = NULL, file = NULL, embedded = 1,
        can_use_as_evidence = 0, can_use_as_instruction = 0, review_status = 'rejected',
        by_owner = 1 WHERE id = ?"""
    if left and db.execute(sql, (left, record_id)).rowcount:
        record_search.forget(db, record_id)


APPLIERS: dict[Kind, Callable[[Connection, Event], None]] = {
    Kind.GOVERNED: _govern,
    Kind.LINKED: _link,
    Kind.REDACTED: _redact,
}


def _select(db: Connection, where: str, values: Any) -> list[Record]:
    rows = db.execute(f"{_SELECT} WHERE {where}", values)
    return [Record._make([*row[: len(_HEAD)], Governance(*row[len(_HEAD) :])]) for row in rows]


def by_ids(db: Connection, ids: Collection[int]) -> dict[int, Record]:
    return {record.id: record for record in _select(db, f"id IN {EACH}", [listed(ids)])}


def for_agents(
    db: Connection, filters: Mapping[str, str], limit: int, *, newest_first: bool
) -> list[Record]:
    where = [_FILTERS.get(name, f"{name} = :{name}") for name in filters]
    where += [record_search.PUBLIC, record_search.NOT_REJECTED]
    order = "DESC" if newest_first else "ASC"
    return _select(
        db, f"{' AND '.join(where)} ORDER BY ts {order}, id {order} LIMIT {limit:d}", dict(filters)
    )


def awaiting_review(db: Connection, limit: int) -> list[Record]:
    """The oldest first. An agent's proposals come before the events that it merely records."""
    where = "review_status = 'pending' AND channel != 'imported' AND source"
    proposals = _select(db, f"{where} = ? ORDER BY id LIMIT ?", (governance.PROPOSAL_SOURCE, limit))
    return proposals + _select(
        db, f"{where} != ? ORDER BY id LIMIT ?", (governance.PROPOSAL_SOURCE, limit)
    )


def decisions(db: Connection) -> list[Record]:
    where = (
        f"memory_type = 'decision' AND lifecycle_status = 'active' AND {record_search.NOT_REJECTED}"
    )
    return _select(db, f"{where} ORDER BY ts DESC", ())


def edits(db: Connection, path: str, limit: int) -> list[int]:
    """Of this file, or of any below this folder. The newest first."""
    sql = """SELECT id FROM records WHERE file = ?1 OR (file > ?1 || '/' AND file < ?1 || '0')
        ORDER BY ts DESC, id DESC LIMIT ?2"""
    return [record_id for (record_id,) in db.execute(sql, (path.rstrip("/"), limit))]


def links_of(db: Connection, ids: Collection[int]) -> list[Link]:
    sql = f"{_LINKS} WHERE from_event_id IN {EACH} OR to_event_id IN {EACH} ORDER BY id"
    return list(map(Link._make, db.execute(sql, [listed(ids)] * 2)))


def links_awaiting_review(db: Connection, limit: int) -> list[Link]:
    sql = f"{_LINKS} WHERE review_status = 'pending' ORDER BY id LIMIT ?"
    return list(map(Link._make, db.execute(sql, (limit,))))
