"""What an event is, and the names of those that the brain replays."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import Any


class Channel(StrEnum):
    """How an event came in. The daemon sets it; a caller never can."""

    OWNER = "owner"  # One of the owner's commands.
    VAULT = "vault"  # The owner's edit of a file.
    DAEMON = "daemon"  # The brain's own work.
    # The rest are outside events. They are stored, listed and searched, and never replayed.
    RECORDED = "recorded"  # `record_event`, by the owner or a script of theirs.
    AGENT = "agent"  # Through MCP.
    HOOK = "hook"
    IMPORTED = "imported"
    SOURCE = "source"  # Mail, a calendar, a chat and the like.

    @property
    def is_replayed(self) -> bool:
        return self in (Channel.OWNER, Channel.VAULT, Channel.DAEMON)


class Kind(StrEnum):
    KILL_SET = "kill.set"
    KILL_REVIVED = "kill.revived"
    KILL_LISTED = "kill.listed"
    KILL_VANISHED = "kill.vanished"
    KILL_CAUGHT = "kill.caught"
    FILE_EDITED = "file.edited"
    JUDGED = "judge.read"
    CAPTURE_PLANNED = "capture.planned"
    CAPTURE_WRITTEN = "capture.written"
    CAPTURE_REPEATED = "capture.repeated"
    CAPTURE_SUMMARISED = "capture.summarised"
    CAPTURE_DISTILLED = "capture.distilled"
    DROP_FAILED = "drop.failed"
    DROP_SET_ASIDE = "drop.set_aside"
    VERDICT = "trade.verdict"
    OUTCOME = "trade.outcome"
    LINE_SET_ASIDE = "trade.line_set_aside"
    LOG_READ = "trade.log_read"
    PENDING = "trade.pending"
    OPENED = "trade.opened"
    EXIT_JOINED = "trade.exit_joined"
    ID_REUSED = "trade.id_reused"
    VETOES_SENT = "trade.vetoes_sent"
    AUDITED = "trade.audited"
    TERMS_SEEN = "oversight.terms_seen"
    NOTIFIED = "owner.notified"
    GOVERNED = "record.governed"
    LINKED = "record.linked"
    REDACTED = "record.redacted"
    REVIEWED_ELSEWHERE = "record.reviewed_elsewhere"
    TRANSCRIPT_READ = "transcript.read"
    PRIVATE_NOTES = "note.private"
    SOURCE_RAN = "source.ran"
    STATEMENTS_CHECKED = "truth.statements"
    TRUTH_CHECKED = "truth.checked"
    AMENDED = "note.amended"
    UNDONE = "note.amendment_undone"
    QUESTION_ENTERED = "exam.question"
    EXAM_SAT = "exam.sat"
    JOB_RAN = "job.ran"
    HEALTH_MEASURED = "health.measured"
    HEALTH_TUNED = "health.tuned"
    LIFE_PROVED = "health.proof_of_life"
    PAUSED = "generation.paused"
    NOTE_SEEN = "note.seen"
    NOTE_GONE = "note.gone"
    EVIDENCE_SET = "evidence.set"
    EVIDENCE_WITHDRAWN = "evidence.withdrawn"
    CLAIMS_COMPARED = "claims.compared"
    CLAIMS_USED = "claims.used"
    CLAIM_RULED = "claim.ruled"
    EDGE_MADE = "edge.made"
    EDGE_ENDED = "edge.ended"
    GATE_RAN = "gate.ran"
    EDIT_PLANNED = "edit.planned"
    EDIT_DONE = "edit.done"
    PROPOSED = "review.proposed"
    PROPOSAL_CLOSED = "review.closed"
    DECIDED = "review.decided"
    FORECAST_MADE = "forecast.made"
    FORECAST_RESOLVED = "forecast.resolved"
    ADAPTER_COMPARED = "tune.compared"
    ADAPTER_PROMOTED = "tune.promoted"
    ADAPTER_ROLLED_BACK = "tune.rolled_back"
    DAY_SAMPLED = "drift.sampled"
    DAY_LABELLED = "drift.labelled"
    DRIFT_SEEN = "drift.seen"
    TENSIONS_SOUGHT = "tension.sought"


BRAIN_SOURCE = "brain"
# A busy bot makes many of these, and no belief or review item follows from one.
ROUTINE = frozenset({Kind.VERDICT, Kind.LOG_READ, Kind.PENDING, Kind.OPENED, Kind.LINE_SET_ASIDE})


@dataclass(frozen=True)
class NewEvent:
    type: str
    payload: dict[str, Any] = field(default_factory=dict)
    channel: Channel = Channel.DAEMON
    source: str = BRAIN_SOURCE
    dedupe_key: str | None = None
    actor: str | None = None
    ts: str | None = None  # When it happened, if that is not now.
    attachment_uri: str | None = None


@dataclass(frozen=True)
class Event:
    id: int
    ts: str
    source: str
    type: str
    actor: str | None
    payload: dict[str, Any]
    attachment_uri: str | None
    ingested_at: str
    channel: str


def timestamp(moment: datetime) -> str:
    """The one spelling of a time in the stores, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def moment_or_none(given: object, on_a_bare_date: time = time.min) -> str | None:
    """An ISO time in the stores' spelling. One with no zone is in UTC."""
    if not isinstance(given, str):
        return None
    text = given.strip()
    try:
        moment = (
            datetime.combine(date.fromisoformat(text), on_a_bare_date)
            if len(text) <= len("2026-01-01")
            else datetime.fromisoformat(text.replace(" UTC", "Z").replace("z", "Z"))
        )
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        return None
