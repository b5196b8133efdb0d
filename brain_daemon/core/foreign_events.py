"""Read the rows of another event log as our own events and links."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

from brain_daemon.core import write_policy
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.errors import UnreadableError, UsageError
from brain_daemon.core.events import Channel, NewEvent, moment_or_none
from brain_daemon.core.expressions import number
from brain_daemon.core.governance import Link, Relation
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.words import text_hash

Row = Mapping[str, Any]
# Open Brane's second table of links has two relations of its own. True means reversed.
_OTHER_RELATIONS = {"superseded_by": ("supersedes", True), "merged_into": ("evolved_into", False)}
# It may have said that it is private.
UNREADABLE = {"unreadable_payload": True, "private": True}
_OWN_CHANNELS = [channel.value for channel in Channel if channel.is_replayed]


def is_mended(event: NewEvent) -> bool:
    return "unreadable_payload" in event.payload or "unreadable_ts" in event.payload


def is_bookkeeping(row: Row) -> bool:
    """Of another brain. It never replays here, and is nothing to search."""
    return row.get("channel") in _OWN_CHANNELS


def event(row: Row, *, scan: bool) -> NewEvent:
    """What the write policy would refuse is taken all the same, but never with its secrets."""
    about = {name: _text(row.get(name)) for name in ("source", "type", "actor", "attachment_uri")}
    if not about["source"] or not about["type"]:
        raise UnreadableError("it has no source or no type")
    payload = _payload(row["payload"] if "payload" in row else row.get("payload_json"))
    ts = moment_or_none(row.get("ts")) or moment_or_none(row.get("ingested_at"))
    if not moment_or_none(row.get("ts")):
        payload = {**payload, "unreadable_ts": _text(row.get("ts"))}
    # Not of the payload, which may have been redacted there since the last import.
    key = text_hash(repr((row.get("id"), about["type"], row.get("ts"), row.get("ingested_at"))))
    key += "" if row.get("ingested_at") and row.get("id") else text_hash(repr((payload, about)))
    if scan:
        about, payload = redact_json(about), redact_json(payload)
    return NewEvent(**about, payload=payload, channel=Channel.IMPORTED, dedupe_key=key, ts=ts)  # type: ignore[arg-type]


def _text(value: Any) -> str | None:
    return None if value in (None, "") else valid_unicode(str(value))


def _payload(given: Any) -> dict[str, Any]:
    text = given if isinstance(given, str) else json.dumps(given)
    with suppress(ValueError, RecursionError, UsageError):
        parsed = json.loads(text, parse_constant=lambda _: None)
        if isinstance(parsed, dict):
            list(write_policy.texts(parsed))
            return dict(
                json.loads(valid_unicode(json.dumps(parsed, ensure_ascii=False, allow_nan=False)))
            )
    return {"text": valid_unicode(text), **UNREADABLE}


def link(row: Row, ours: Mapping[Any, int]) -> Link:
    """`ours` maps their event ids to ours."""
    stated = str(row.get("relation")).strip().lower()
    relation, is_reversed = _OTHER_RELATIONS.get(stated, (stated, False))
    start, end = (ours.get(str(row.get(name))) for name in ("from_event_id", "to_event_id"))
    if not start or not end or start == end or relation not in get_args(Relation):
        raise UnreadableError("it joins no two imported events by a known relation")
    status = str(row.get("review_status")).strip().lower()
    status = status if status in ("rejected", "pending") else "imported"
    said = redact_json({name: _text(row.get(name)) for name in ("created_by", "rationale")})
    return Link(
        *((end, start) if is_reversed else (start, end)),
        relation,
        _share(row.get("weight"), 1.0),
        _share(row.get("decay_weight"), 0.0),
        moment_or_none(row.get("valid_from")),
        moment_or_none(row.get("valid_until")),
        f"import: {(said['created_by'] or 'unknown').removeprefix('import: ')}",
        said["rationale"],
        status,
    )


def _share(value: Any, default: float) -> float:
    if isinstance(value, str):
        value = number(value.replace(",", "."))  # A share has no thousands to mark.
    is_number = isinstance(value, int | float) and not math.isnan(min(value, 2))
    return float(min(1, max(0, value))) if is_number else default
