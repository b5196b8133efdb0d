"""An outside event, and a link between two, as they are shown."""

from typing import Any

from brain_daemon.core.data import Data
from brain_daemon.core.events import timestamp
from brain_daemon.core.governance import Link
from brain_daemon.services.brain import Brain
from brain_daemon.store.records import Record


class RecordRow(Data):
    id: int
    ts: str
    source: str
    type: str
    actor: str | None
    channel: str
    summary: str
    provenance_status: str
    review_status: str
    lifecycle_status: str
    sensitivity_tier: str
    memory_type: str | None
    stale_after: str | None
    can_use_as_evidence: bool
    can_use_as_instruction: bool
    note: str | None


def fields_of(brain: Brain, record: Record) -> dict[str, Any]:
    return record._asdict() | record.governance.at(timestamp(brain.clock()))._asdict()


class LinkRow(Data):
    id: int
    from_event_id: int
    to_event_id: int
    relation: str
    weight: float
    weight_now: float
    decay_weight: float
    valid_from: str | None
    valid_until: str | None
    live: bool
    created_by: str | None
    rationale: str | None
    review_status: str

    @classmethod
    def of(cls, link: Link, now: str) -> "LinkRow":
        return cls(**link._asdict(), weight_now=link.weight_at(now), live=link.is_live(now))
