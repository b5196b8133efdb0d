"""The owner's word on an outside event, links between events, and decisions in question."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Channel, Kind, NewEvent, moment_or_none, timestamp
from brain_daemon.core.governance import (
    MAY_INSTRUCT,
    Lifecycle,
    Link,
    Relation,
    Review,
    Sensitivity,
)
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import one_line
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import (
    OWNER_ONLY,
    OWNER_OR_AGENT,
    Call,
    Caller,
    EventId,
    Line,
    Operation,
    Request,
)
from brain_daemon.services.records.rows import LinkRow, RecordRow, fields_of
from brain_daemon.store import event_log, records
from brain_daemon.store.records import Record

CONFIRMED: dict[str, Any] = {
    "provenance_status": "user_confirmed",
    "review_status": "confirmed",
    "lifecycle_status": "active",
    "can_use_as_evidence": True,
    "can_use_as_instruction": True,
}
REJECTED: dict[str, Any] = {"review_status": "rejected", "can_use_as_instruction": False}


def _as_moment(text: str) -> str:
    if (found := moment_or_none(text)) is None:
        raise ValueError("write an ISO time, such as 2026-04-22T09:30:00Z")
    return found


Moment = Annotated[Line, AfterValidator(_as_moment)]
Share = Annotated[float, Field(ge=0, le=1)]


async def existing(call: Call, ids: Collection[int]) -> dict[int, Record]:
    """To an agent, a private event is one that does not exist."""
    found = await call.brain.journal.read(records.by_ids, ids)
    for wanted in ids:
        known = found.get(wanted)
        is_hidden = known and (
            known.governance.is_private or not known.governance.can_use_as_evidence
        )
        if known is None or (call.caller == Caller.AGENT and is_hidden):
            raise BrainError(
                f"There is no recorded event {wanted}. `brainctl event query` lists them."
            )
    return found


def governed(event_id: int, changes: dict[str, Any]) -> NewEvent:
    return NewEvent(Kind.GOVERNED, {"changes": {event_id: changes}}, Channel.OWNER)


def confirmation_of(link: Link, now: str) -> list[NewEvent]:
    confirmed = link._replace(review_status="confirmed")
    events = [NewEvent(Kind.LINKED, confirmed._asdict(), Channel.OWNER)]
    if link.relation == "supersedes" and confirmed.is_live(now):
        events.append(governed(link.to_event_id, {"lifecycle_status": "superseded"}))
    return events


async def link(call: Call, wanted: Link) -> tuple[int, bool]:
    """Its id, and whether it is new. An agent's link waits for review, and replaces none."""
    if wanted.from_event_id == wanted.to_event_id:
        raise UsageError("An event cannot be linked to itself. Give two ids.")
    if (wanted.valid_from or "") >= (wanted.valid_until or "9"):
        raise UsageError("valid_until: it must come after valid_from")
    journal, ends = call.brain.journal, [wanted.from_event_id, wanted.to_event_id]
    await existing(call, ends)
    by = ": ".join(filter(None, [call.caller, wanted.created_by]))
    wanted = wanted._replace(created_by=by)
    async with call.brain.locks["linking"]:
        known = [old for old in await journal.read(records.links_of, ends) if old[:3] == wanted[:3]]
        if call.caller == Caller.OWNER:
            [(event, _), *_] = await journal.commit(
                *confirmation_of(wanted, timestamp(call.brain.clock()))
            )
        elif not known:
            [(event, _)] = await journal.commit(NewEvent(Kind.LINKED, wanted._asdict()))
    return (known[0].id, False) if known else (event.id, True)


class LinkRequest(Request):
    from_event_id: EventId
    to_event_id: EventId
    relation: Relation
    weight: Share = 0.5
    decay_weight: Share = 0
    valid_from: Moment | None = None
    valid_until: Moment | None = None
    rationale: Line | None = None
    created_by: Line | None = None


class LinkReply(Data):
    status: str
    edge_id: int
    created: bool


async def _link(call: Call, request: LinkRequest) -> LinkReply:
    said: dict[str, Any] = {
        k: one_line(redacted(v)) for k, v in request if k in ("rationale", "created_by") and v
    }
    edge_id, is_new = await link(call, Link(**request.model_dump() | said))
    return LinkReply(status="ok", edge_id=edge_id, created=is_new)


class ShowRequest(Request):
    id: EventId


class ShowReply(RecordRow):
    payload: dict[str, Any]
    attachment_uri: str | None
    ingested_at: str
    edges: list[LinkRow]


async def _show(call: Call, request: ShowRequest) -> ShowReply:
    brain = call.brain
    record = (await existing(call, [request.id]))[request.id]
    event = (await brain.journal.log.read(event_log.by_ids, [request.id]))[request.id]
    links, now = await brain.journal.read(records.links_of, [request.id]), timestamp(brain.clock())
    return ShowReply(
        **fields_of(brain, record),
        payload=event.payload,
        attachment_uri=event.attachment_uri,
        ingested_at=event.ingested_at,
        edges=[LinkRow.of(one, now) for one in links],
    )


class GovernRequest(ShowRequest):
    review_status: Review | None = None
    lifecycle_status: Lifecycle | None = None
    sensitivity_tier: Sensitivity | None = None
    memory_type: Annotated[Line, Field(max_length=40)] | None = None
    stale_after: Moment | None = None
    can_use_as_evidence: bool | None = None
    can_use_as_instruction: bool | None = None


async def _govern(call: Call, request: GovernRequest) -> ShowReply:
    before = (await existing(call, [request.id]))[request.id].governance
    given = request.model_dump(exclude={"id"}, exclude_none=True)
    if not given:
        raise UsageError("Name at least one thing to change.")
    implied = {"confirmed": CONFIRMED, "rejected": REJECTED}.get(request.review_status or "", {})
    if request.review_status == "confirmed" and (before.stale_after or "9") <= timestamp(
        call.brain.clock()
    ):
        implied = {**implied, "stale_after": None}
    changes = implied | given
    after = before._replace(**changes)
    if after.can_use_as_instruction and after.provenance_status not in MAY_INSTRUCT:
        raise UsageError("Only a confirmed or an imported event can instruct. Confirm it first.")
    await call.brain.journal.commit(governed(request.id, changes))
    return await _show(call, request)


class DecisionsRequest(Request):
    questioned: bool = False


class Bearing(LinkRow):
    summary: str  # Of the other event.


class DecisionRow(RecordRow):
    contradictions: list[Bearing]
    supports: int


class DecisionsReply(Data):
    decisions: list[DecisionRow]


async def bearing_on(brain: Brain, ids: Collection[int]) -> dict[tuple[int, str], list[Bearing]]:
    """By event and relation, the live edges to it from events that still count."""
    now, links = timestamp(brain.clock()), await brain.journal.read(records.links_of, ids)
    others = (
        await brain.index.read(records.by_ids, {one.from_event_id for one in links})
        if links
        else {}
    )
    bearing: dict[tuple[int, str], list[Bearing]] = {}
    for one in links:
        source = others[one.from_event_id]
        if one.is_live(now) and source.governance.still_counts:
            row = Bearing(**dict(LinkRow.of(one, now)), summary=source.summary)
            bearing.setdefault((one.to_event_id, one.relation), []).append(row)
    return bearing


async def _decisions(call: Call, request: DecisionsRequest) -> DecisionsReply:
    brain, now = call.brain, timestamp(call.brain.clock())
    every = await brain.journal.read(records.decisions)
    active = [one for one in every if one.governance.at(now).lifecycle_status == "active"]
    bearing = await bearing_on(brain, [record.id for record in active])
    rows = [
        DecisionRow(
            **fields_of(brain, record),
            contradictions=bearing.get((record.id, "contradicts"), []),
            supports=len(bearing.get((record.id, "supports"), [])),
        )
        for record in active
    ]
    return DecisionsReply(decisions=[r for r in rows if r.contradictions or not request.questioned])


LINK = Operation("link_events", LinkRequest, LinkReply, OWNER_OR_AGENT, _link)
SHOW = Operation("show_event", ShowRequest, ShowReply, OWNER_ONLY, _show)
GOVERN = Operation("govern_event", GovernRequest, ShowReply, OWNER_ONLY, _govern, needs_upkeep=True)
DECISIONS = Operation("decisions", DecisionsRequest, DecisionsReply, OWNER_ONLY, _decisions)
