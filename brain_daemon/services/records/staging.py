"""What agents and transcripts have left for the owner, as items of the review queue."""

from collections.abc import Iterator

from brain_daemon.core.events import Channel, Event
from brain_daemon.core.governance import PROPOSAL_SOURCE, Link
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.words import one_line
from brain_daemon.core.write_policy import texts
from brain_daemon.services.brain import Brain
from brain_daemon.store import event_log, records
from brain_daemon.store.records import Record

# The rest come up as these are decided.
_OF_EACH = 100
_DETAILS = 8
_PROPOSED = {
    "kill": Matter.AGENT_KILL,
    "forecast": Matter.AGENT_FORECAST,
    "memory": Matter.AGENT_MEMORY,
}


async def items(brain: Brain) -> list[Proposal]:
    """They are not logged as proposals, so that redacting an event leaves no copy of it."""
    waiting = await brain.journal.read(records.awaiting_review, _OF_EACH)
    links = await brain.index.read(records.links_awaiting_review, _OF_EACH)
    if not waiting and not links:
        return []
    events = await brain.journal.log.read(event_log.by_ids, [record.id for record in waiting])
    ends = await brain.index.read(records.by_ids, {end for link in links for end in link[:2]})
    return [_of_event(record, events[record.id]) for record in waiting] + [
        _of_link(link, ends[link.from_event_id], ends[link.to_event_id]) for link in links
    ]


def _of_event(record: Record, event: Event) -> Proposal:
    kind, summary = Matter.AGENT_EVENT, f"{record.source}, {record.type}: {record.summary}"
    if record.channel == Channel.HOOK:
        kind, summary = Matter.LESSON, record.summary
    elif record.source == PROPOSAL_SOURCE:
        kind, summary = _PROPOSED[record.type], record.summary
    if kind == Matter.AGENT_KILL:
        summary = f'Kill "{summary}"?'
    elif kind == Matter.AGENT_FORECAST:
        summary = f'"{summary}", {event.payload["p"]:.0%} by {event.payload["by"]}'
    return Proposal(
        proposal_id(kind, record.id),
        kind,
        summary,
        list(_details(event)),
        subject={"event": record.id, "is_private": record.governance.is_private},
    )


def _details(event: Event) -> Iterator[str]:
    said = [(place, text) for place, text in texts(event.payload) if place not in ("summary", "by")]
    yield from (one_line(f"{place}: {text[:2000]}")[:300] for place, text in said[:_DETAILS])
    yield f"event {event.id}, {event.ts[:10]}; in full: brainctl event show {event.id}"


def _of_link(link: Link, start: Record, end: Record) -> Proposal:
    is_private = start.governance.is_private or end.governance.is_private
    return Proposal(
        proposal_id(Matter.AGENT_EDGE, link.id),
        Matter.AGENT_EDGE,
        f'"{start.summary}" {link.relation.replace("_", " ")} "{end.summary}"',
        [f"events {start.id} and {end.id}", *filter(None, [link.rationale])],
        subject={"link": link._asdict(), "is_private": is_private},
    )
