"""Apply the ledger's events to the index, and tell each claim's history as they come."""

import json
from collections.abc import Callable

from brain_daemon.core.beliefs import Relation
from brain_daemon.core.events import Event, Kind
from brain_daemon.core.evidence import AGAINST, FOR, UNCOUNTED, Evidence, Role
from brain_daemon.store.database import EACH, Connection, listed

_EVIDENCE_FIELDS = (*Evidence._fields, "first_date", "stated")
_WAYS = {FOR: "evidence for it", AGAINST: "evidence against it", UNCOUNTED: "an entry"}
# What an edge means to the claim that it starts from, and to the other.
_EDGE_STORIES = {
    Relation.CONTRADICTS: ("contradicts", "contradicted by"),
    Relation.RESTATES_KILL: ("found to restate the killed belief", "restated as"),
    Relation.INHERITS: ("inherits the evidence of", "lends its evidence to the finding"),
}


def _tell(db: Connection, event: Event, claim: str, what: str) -> None:
    db.execute("INSERT INTO history VALUES (?, ?, ?, ?)", (claim, event.id, event.ts, what))


def _text(db: Connection, claim: str) -> str:
    row = db.execute("SELECT text FROM claims WHERE id = ?", (claim,)).fetchone()
    return f'"{row[0]}"' if row else claim[:12]


def _path(db: Connection, note: str) -> str:
    row = db.execute("SELECT path FROM sources WHERE note = ?", (note,)).fetchone()
    return str(row[0]) if row else "the owner"


def _enter(db: Connection, event: Event, claim: str, text: str) -> None:
    """A claim that is new, or upheld again, has yet to meet those that came meanwhile."""
    db.execute(
        "INSERT INTO claims (id, text, since) VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET compared = 0, text = excluded.text",
        (claim, text, event.ts),
    )


def _note_seen(db: Connection, event: Event) -> None:
    db.execute(
        """INSERT INTO sources
        VALUES (:note, :path, :fingerprint, :url, :cited_url, :is_source, :id, :ts, :file_date, 1)
        ON CONFLICT DO UPDATE SET path = :path, fingerprint = :fingerprint, url = :url,
            cited_url = :cited_url, is_source = :is_source, present = 1""",
        event.payload | {"id": event.id, "ts": event.ts},
    )
    keys = filter(None, (event.payload["fingerprint"], event.payload["url"]))
    db.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?)", [(k, event.id) for k in keys])


def _note_gone(db: Connection, event: Event) -> None:
    db.execute("UPDATE sources SET present = 0 WHERE note = :note", event.payload)


def _end_evidence(db: Connection, event: Event) -> tuple[int, str, str, int] | None:
    ended = db.execute(
        """UPDATE evidence INDEXED BY evidence_by_note SET until = :ts
        WHERE claim = :claim AND note = :note AND until IS NULL
        RETURNING polarity, role, date, arrived""",
        event.payload | {"ts": event.ts},
    )
    return next(iter(ended.fetchall()), None)


def _evidence_set(db: Connection, event: Event) -> None:
    new = event.payload
    upheld = "until IS NULL AND polarity > 0 AND NOT is_narration"
    if not db.execute(f"SELECT 1 FROM evidence WHERE claim = :claim AND {upheld}", new).fetchone():
        _enter(db, event, new["claim"], new["text"])
    old = _end_evidence(db, event)
    values = (*(new[name] for name in _EVIDENCE_FIELDS), old[3] if old else event.id, event.ts)
    db.execute(f"INSERT INTO evidence VALUES ({'?, ' * len(values)} NULL)", values)
    if new["role"] == Role.VERIFICATION:
        _tell(db, event, new["claim"], "verified by the owner")
    elif old is None or old[:3] != (new["polarity"], new["role"], new["date"]):
        role = "" if new["role"] == Role.NOTE else f" ({new['role']})"
        what = f"{_WAYS[new['polarity']]} from {_path(db, new['note'])}{role}, dated {new['date']}"
        _tell(db, event, new["claim"], f"{'now ' if old else ''}{what}")


def _evidence_withdrawn(db: Connection, event: Event) -> None:
    if _end_evidence(db, event):
        _tell(db, event, event.payload["claim"], f"withdrawn by {_path(db, event.payload['note'])}")


def _compared(db: Connection, event: Event) -> None:
    db.execute(
        f"UPDATE claims SET compared = 1 WHERE id IN {EACH}", [listed(event.payload["claims"])]
    )


def _used(db: Connection, event: Event) -> None:
    rows = [(claim, event.payload["day"]) for claim in event.payload["claims"]]
    db.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", rows)


def _ruled(db: Connection, event: Event) -> None:
    ruling = event.payload
    db.execute(
        "INSERT INTO rulings VALUES (:id, :claim, :is_retired, :why, :successor, :ts)",
        ruling | {"id": event.id, "ts": event.ts},
    )
    if not ruling["is_retired"]:
        db.execute("UPDATE claims SET compared = 0 WHERE id = :claim", ruling)
    if ruling["successor"]:
        _tell(db, event, ruling["successor"], f"supersedes {_text(db, ruling['claim'])}")
    what = "deprecated" if ruling["is_retired"] else "restored"
    _tell(db, event, ruling["claim"], ": ".join(filter(None, [what, ruling["why"]])))


def _edge_made(db: Connection, event: Event) -> None:
    db.execute(
        "INSERT INTO edges VALUES (:relation, :claim, :other, :ts, NULL)",
        event.payload | {"ts": event.ts},
    )
    _tell_of_edge(db, event, "")


def _edge_ended(db: Connection, event: Event) -> None:
    db.execute(
        """UPDATE edges SET until = :ts
        WHERE relation = :relation AND claim = :claim AND other = :other AND until IS NULL""",
        event.payload | {"ts": event.ts},
    )
    if event.payload["relation"] == Relation.RESTATES_KILL:  # It was compared with nothing else.
        db.execute("UPDATE claims SET compared = 0 WHERE id = :claim", event.payload)
    _tell_of_edge(db, event, "undone by the owner: ")


def _tell_of_edge(db: Connection, event: Event, opening: str) -> None:
    ends = (event.payload["claim"], event.payload["other"])
    # A merge is told once, since one belief then has both histories.
    merged = (f"{_text(db, ends[0])} merged with", "merged with" if opening else "")
    stories = _EDGE_STORIES.get(event.payload["relation"], merged)
    for claim, story, other in zip(ends, stories, reversed(ends), strict=True):
        if story:
            _tell(db, event, claim, f"{opening}{story} {_text(db, other)}")


def _end_kill(db: Connection, event: Event) -> bool:
    sql = "UPDATE kills SET until = ? WHERE claim = ? AND until IS NULL"
    return bool(db.execute(sql, (event.ts, event.payload["id"])).rowcount)


def _killed(db: Connection, event: Event) -> None:
    kill = event.payload
    if not _end_kill(db, event):
        _enter(db, event, kill["id"], kill["claim"])
        _tell(db, event, kill["id"], ": ".join(filter(None, ["killed", kill["why"]])))
    db.execute("INSERT INTO kills VALUES (:id, :why, :date, :ts, NULL)", kill | {"ts": event.ts})


def _revived(db: Connection, event: Event) -> None:
    if _end_kill(db, event):
        restating = "SELECT claim FROM edges WHERE other = :id AND relation = :relation"
        db.execute(
            f"UPDATE claims SET compared = 0 WHERE id = :id OR id IN ({restating})",
            event.payload | {"relation": Relation.RESTATES_KILL},
        )
        _tell(db, event, event.payload["id"], f"revived: {event.payload['note']}")


def _gate_ran(db: Connection, event: Event) -> None:
    run = event.payload
    db.execute(
        "INSERT OR REPLACE INTO gatings VALUES (?, ?, ?)",
        (run["purpose"], run["claim"], json.dumps(run)),
    )
    for name, reason, stops_as in run["stages"]:
        _tell(
            db, event, run["claim"], f"{run['purpose']}, {name}: {stops_as or 'passed'}, {reason}"
        )


def _forecast_made(db: Connection, event: Event) -> None:
    made = event.payload
    db.execute(
        """INSERT INTO forecasts (id, author, claim, text, p, raw_p, made, due, on_evidence)
        VALUES (:id, :author, :claim, :text, :p, :raw_p, :made, :due, :on_evidence)""",
        made | {"id": event.id},
    )
    _tell(db, event, made["claim"], f"forecast {event.id}: {made['p']:.0%} by {made['due']}")


def _forecast_resolved(db: Connection, event: Event) -> None:
    settled = event.payload
    for [claim] in db.execute(
        """UPDATE forecasts SET outcome = :outcome, reason = :reason, resolved = :day
        WHERE id = :id RETURNING claim""",
        settled,
    ).fetchall():
        what = f"forecast {settled['id']} resolved {settled['outcome']}: {settled['reason']}"
        _tell(db, event, claim, what)


APPLIERS: dict[Kind, Callable[[Connection, Event], None]] = {
    Kind.NOTE_SEEN: _note_seen,
    Kind.NOTE_GONE: _note_gone,
    Kind.EVIDENCE_SET: _evidence_set,
    Kind.EVIDENCE_WITHDRAWN: _evidence_withdrawn,
    Kind.CLAIMS_COMPARED: _compared,
    Kind.CLAIMS_USED: _used,
    Kind.CLAIM_RULED: _ruled,
    Kind.EDGE_MADE: _edge_made,
    Kind.EDGE_ENDED: _edge_ended,
    Kind.KILL_SET: _killed,
    Kind.KILL_REVIVED: _revived,
    Kind.GATE_RAN: _gate_ran,
    Kind.FORECAST_MADE: _forecast_made,
    Kind.FORECAST_RESOLVED: _forecast_resolved,
}
