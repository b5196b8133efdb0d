"""What agents and transcripts have left for the owner, as items of the review queue."""

import json

from brain_daemon.core.events import Channel, Event
from brain_daemon.core.governance import LESSON, PROPOSAL_SOURCE, Link
from brain_daemon.core.kills import KillBook
from brain_daemon.core.privacy import is_yes
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.words import claim_id
from brain_daemon.services.brain import Brain
from brain_daemon.store import event_log, records
from brain_daemon.store.records import Record

# The rest come up as these are decided.
_OF_EACH = 100
_DETAILS, _DETAIL_CHARS = 8, 300
_PROPOSED = {
    "kill": (Matter.AGENT_KILL, ("why", "cost")),
    "forecast": (Matter.AGENT_FORECAST, ("p", "by")),
    "memory": (Matter.AGENT_MEMORY, ()),
}


async def items(brain: Brain) -> list[Proposal]:
    """They are not logged as proposals, so that redacting an event leaves no copy of it."""
    waiting = await brain.journal.read(records.awaiting_review, _OF_EACH)
    links = await brain.index.read(records.links_awaiting_review, _OF_EACH)
    if not waiting and not links:
        return []
    events = await brain.journal.log.read(event_log.by_ids, [record.id for record in waiting])
    ends = await brain.index.read(records.by_ids, {end for link in links for end in link[:2]})
    return [_of_event(record, events[record.id], brain.journal.kills) for record in waiting] + [
        _of_link(link, ends[link.from_event_id], ends[link.to_event_id]) for link in links
    ]


def _of_event(record: Record, event: Event, kills: KillBook) -> Proposal:
    kind, summary = Matter.AGENT_EVENT, f"{record.source}, {record.type}: {record.summary}"
    proposed, needs = _PROPOSED.get(record.type, (kind, ()))
    if record.channel == Channel.HOOK and record.type == LESSON:
        kind, summary = Matter.LESSON, record.summary
    elif (record.channel, record.source) == (Channel.AGENT, PROPOSAL_SOURCE) and all(
        name in event.payload for name in needs
    ):
        kind, summary = proposed, record.summary
    if kind == Matter.AGENT_KILL:
        summary = f'Kill "{summary}"?'
    elif kind == Matter.AGENT_FORECAST:
        summary = f'"{summary}", {event.payload["p"]:.0%} by {event.payload["by"]}'
    rest = {name: value for name, value in event.payload.items() if value != record.summary}
    beside = {"actor": event.actor, "attachment": event.attachment_uri}
    said = [
        f"it gives {json.dumps(name)} as {json.dumps(value, ensure_ascii=False)}"
        for name, value in [*rest.items(), *beside.items()]
        if value is not None or (name in rest and kind == Matter.AGENT_EVENT)
    ]
    shown = [line[:_DETAIL_CHARS] for line in said[:_DETAILS]]
    dead = kills.all.get(claim_id(record.summary))
    warning = [f"This is on the kill list: {dead.why}"] if dead and not dead.revived else []
    # Every lesson is confidential until it is reviewed, which is not the owner's wish to hide it.
    is_by_default = kind == Matter.LESSON and not record.by_owner
    is_private = (
        is_yes(event.payload.get("private")) if is_by_default else record.governance.is_private
    )
    return Proposal(
        proposal_id(kind, record.id),
        kind,
        summary,
        [*warning, *shown, f"{event.ts[:10]}; in full: brainctl event show {event.id}"],
        subject={
            "event": record.id,
            "claim": record.summary,
            "is_private": is_private,
            "is_shown_whole": shown == said,
        },
    )


def _of_link(link: Link, start: Record, end: Record) -> Proposal:
    is_private = start.governance.is_private or end.governance.is_private
    return Proposal(
        proposal_id(Matter.AGENT_EDGE, link.id),
        Matter.AGENT_EDGE,
        f'"{start.summary}" {link.relation.replace("_", " ")} "{end.summary}"',
        [f"events {start.id} and {end.id}", *filter(None, [link.rationale])],
        subject={"link": link._asdict(), "is_private": is_private},
    )
