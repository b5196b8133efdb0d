"""What `events.db` holds on a bot's trades. Judging reads only this, so it outlasts the index."""

import json
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from brain_daemon.core.events import BRAIN_SOURCE, Channel, Kind, NewEvent
from brain_daemon.core.expressions import number
from brain_daemon.core.live_gates import Scored
from brain_daemon.store.database import EACH, Connection, listed

_OURS = f"channel = '{Channel.DAEMON}' AND source = '{BRAIN_SOURCE}'"
# For a search by type, which the index of keys must not be chosen for.
_OF_A_BOT = f"type = ? AND actor = ? AND +channel = '{Channel.DAEMON}'"
_LAST_CHARACTER = "\U0010ffff"


def key(kind: Kind, bot: str, name: str) -> str:
    """The quotes keep one trade's key from being the start of another's."""
    return f"{kind}:{bot}:{json.dumps(name)}"


def event(kind: Kind, bot: str, name: str, payload: dict[str, Any], variant: str = "") -> NewEvent:
    """There can be only one of its kind, name and variant."""
    return NewEvent(kind, payload, actor=bot, dedupe_key=key(kind, bot, name) + variant)


class Logged(NamedTuple):
    ts: str
    payload: dict[str, Any]


def history(
    db: Connection, kinds: Iterable[Kind], bot: str, names: Collection[str]
) -> dict[Kind, dict[str, list[Logged]]]:
    """By kind and name, the events of every variant, oldest first."""
    found: dict[Kind, dict[str, list[Logged]]] = {kind: {} for kind in kinds}
    by_key = {key(kind, bot, name): (kind, name) for kind in found for name in names}
    rows = db.execute(
        f"""SELECT wanted.value, ts, payload_json FROM json_each(?) AS wanted CROSS JOIN events
        WHERE {_OURS} AND dedupe_key BETWEEN wanted.value AND wanted.value || ?
        ORDER BY events.id""",
        (listed(by_key), _LAST_CHARACTER),
    )
    for wanted, ts, payload in rows:
        kind, name = by_key[wanted]
        found[kind].setdefault(name, []).append(Logged(ts, json.loads(payload)))
    return found


def unjudged(db: Connection, bot: str, trade_ids: Iterable[str]) -> list[str]:
    by_key = {key(Kind.VERDICT, bot, trade_id): trade_id for trade_id in trade_ids}
    sql = f"SELECT dedupe_key FROM events WHERE {_OURS} AND dedupe_key IN {EACH}"
    for (found,) in db.execute(sql, (listed(by_key),)).fetchall():
        del by_key[found]
    return list(by_key.values())


def _follow_up(kind: Kind, later: Kind) -> str:
    """A condition on `later`, the event of that kind on the same trade as `event`."""
    start = f"'{later}' || substr(event.dedupe_key, {len(kind) + 1})"
    return (
        f"later.channel = '{Channel.DAEMON}' AND later.source = '{BRAIN_SOURCE}' "
        f"AND later.dedupe_key BETWEEN {start} AND {start} || '{_LAST_CHARACTER}'"
    )


def unanswered(db: Connection, bot: str, kind: Kind, answer: Kind) -> list[dict[str, Any]]:
    """The events of `kind`, oldest first, whose trade has no `answer`."""
    rows = db.execute(
        f"""SELECT payload_json FROM events AS event WHERE {_OF_A_BOT}
        AND NOT EXISTS (SELECT 1 FROM events AS later WHERE {_follow_up(kind, answer)})
        ORDER BY id""",
        (kind, bot),
    )
    return [json.loads(payload) for (payload,) in rows]


def settled_in_time(db: Connection, bot: str, after: int, up_to: int) -> list[tuple[str, Scored]]:
    """The outcomes in a span of events, in order, of trades that were judged in time."""
    rows = db.execute(
        f"""SELECT o.payload_json ->> 'trade_id', v.payload_json ->> 'verdict' = 'veto',
            o.payload_json ->> '$.outcome.pnl', o.payload_json ->> '$.outcome.won',
            v.payload_json ->> 'stake', v.payload_json ->> '$.trade.price'
        FROM events AS o CROSS JOIN events AS v
        WHERE o.type = ? AND o.actor = ? AND +o.channel = '{Channel.DAEMON}'
            AND o.id > ? AND o.id <= ?
            AND v.channel = '{Channel.DAEMON}' AND v.source = '{BRAIN_SOURCE}'
            AND v.dedupe_key = o.payload_json ->> 'verdict_key'
            AND v.id < o.id AND NOT v.payload_json ->> 'late'
        ORDER BY o.id""",
        (Kind.OUTCOME, bot, after, up_to),
    )
    return [
        (name, Scored(bool(veto), pnl, None if won is None else bool(won), stake, number(price)))
        for name, veto, pnl, won, stake, price in rows
    ]


def vetoes_to_send(db: Connection, bot: str, after: int) -> list[tuple[int, Logged]]:
    rows = db.execute(
        f"""SELECT id, ts, payload_json FROM events WHERE {_OF_A_BOT} AND id > ?
        AND payload_json ->> 'block' AND payload_json ->> 'route' = 'log' ORDER BY id""",
        (Kind.VERDICT, bot, after),
    )
    return [(event_id, Logged(ts, json.loads(payload))) for event_id, ts, payload in rows]


def recent_entries(db: Connection, bot: str, limit: int) -> list[dict[str, Any]]:
    sql = f"SELECT payload_json -> 'trade' FROM events WHERE {_OF_A_BOT} ORDER BY id DESC LIMIT ?"
    return [json.loads(entry) for (entry,) in db.execute(sql, (Kind.VERDICT, bot, limit))]
