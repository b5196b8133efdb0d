"""How far an outside event is trusted, and how events bear on one another."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.events import Channel, Event, moment_or_none
from brain_daemon.core.narration import is_narration
from brain_daemon.core.privacy import is_yes
from brain_daemon.core.words import one_line
from brain_daemon.core.write_policy import MAX_SUMMARY_CHARS, texts

Provenance = Literal[
    "observed", "inferred", "user_confirmed", "imported", "generated", "superseded", "disputed"
]
Review = Literal[
    "pending", "confirmed", "evidence_only", "restricted", "rejected", "stale", "merged"
]
Lifecycle = Literal["active", "stale", "superseded", "disputed", "rejected"]
Sensitivity = Literal["public", "internal", "confidential", "restricted"]
Relation = Literal[
    "supports",
    "contradicts",
    "evolved_into",
    "supersedes",
    "depends_on",
    "related_to",
    "informs",
    "triggered_by",
]

MAY_INSTRUCT = ("user_confirmed", "imported")
PRIVATE_TIERS = ("confidential", "restricted")
# Only the brain's own tools write under this source, so a queue item's payload has been checked.
PROPOSAL_SOURCE = "proposal"
HOOK_SOURCE = "claude-code"
EDIT, LESSON = "edit", "lesson"
_MEMORY_TYPES = frozenset(
    """decision lesson constraint open_question failure artifact_ref work_log observation
    output""".split()
)


class Governance(NamedTuple):
    provenance_status: str = "observed"
    review_status: str = "evidence_only"
    lifecycle_status: str = "active"
    sensitivity_tier: str = "internal"
    memory_type: str | None = None
    stale_after: str | None = None
    can_use_as_evidence: bool = True
    can_use_as_instruction: bool = False

    @property
    def is_private(self) -> bool:
        return self.sensitivity_tier in PRIVATE_TIERS or self.review_status == "restricted"

    @property
    def still_counts(self) -> bool:
        is_retired = self.lifecycle_status in ("superseded", "rejected")
        return (
            bool(self.can_use_as_evidence) and not is_retired and self.review_status != "rejected"
        )

    def at(self, now: str) -> "Governance":
        """Only what is active and has been reviewed may instruct."""
        is_overdue = self.lifecycle_status == "active" and (self.stale_after or "9") <= now
        current = self._replace(lifecycle_status="stale") if is_overdue else self
        stands = current.lifecycle_status == "active" and self.review_status in (
            "confirmed",
            "restricted",
        )
        return current._replace(
            can_use_as_evidence=bool(self.can_use_as_evidence),
            can_use_as_instruction=bool(self.can_use_as_instruction and stands),
        )


def at_first(event: Event) -> Governance:
    """Trust comes from the channel. A payload can only say what it is, or ask for more care."""
    payload, kind = event.payload, event.type.rpartition(".")[2]
    stated, tier = payload.get("memory_type"), payload.get("sensitivity_tier")
    is_private = is_yes(payload.get("private"))
    described = Governance(
        sensitivity_tier=tier
        if tier in PRIVATE_TIERS
        else "confidential"
        if is_private
        else "internal",
        memory_type=stated[:40]
        if isinstance(stated, str)
        else kind
        if kind in _MEMORY_TYPES
        else None,
        stale_after=moment_or_none(payload.get("stale_after")),
    )
    if event.channel == Channel.AGENT:
        return described._replace(provenance_status="generated", review_status="pending")
    if event.channel == Channel.HOOK and event.type == LESSON:
        return described._replace(
            provenance_status="inferred",
            review_status="evidence_only" if is_of_the_moment(event) else "pending",
            sensitivity_tier="confidential",  # A transcript may hold anything.
        )
    if event.channel == Channel.IMPORTED:  # Out of sight, until its own governance has followed it.
        return described._replace(provenance_status="imported", can_use_as_evidence=False)
    return described


def imported(first: Governance, theirs: Mapping[str, Any]) -> Governance:
    """Another log's doubts and limits are kept. Its confirmations count as imported."""

    def chosen(name: str, among: object, default: str) -> str:
        said = str(theirs.get(name)).strip().lower()
        return said if said in get_args(among) else default

    provenance = chosen("provenance_status", Provenance, "imported")
    tier = chosen("sensitivity_tier", Sensitivity, "internal")
    kind = theirs.get("memory_type")
    return Governance(
        "imported" if provenance in ("user_confirmed", "observed") else provenance,
        chosen("review_status", Review, "evidence_only"),
        chosen("lifecycle_status", Lifecycle, "active"),
        first.sensitivity_tier if first.is_private and tier not in PRIVATE_TIERS else tier,
        valid_unicode(kind[:40]) if isinstance(kind, str) and kind else first.memory_type,
        moment_or_none(theirs.get("stale_after")) or first.stale_after,
        str(theirs.get("can_use_as_evidence")).strip().lower() not in ("0", "0.0", "false", "no"),
        theirs.get("can_use_as_instruction") == 1
        and theirs.get("provenance_status") in MAY_INSTRUCT,
    )


def summary_of(payload: Mapping[str, Any]) -> str:
    stated = payload.get("summary")
    text = stated if isinstance(stated, str) else " ".join(text for _, text in texts(payload))
    return one_line(text[: 4 * MAX_SUMMARY_CHARS])[:MAX_SUMMARY_CHARS]


def is_of_the_moment(event: Event) -> bool:
    if event.channel == Channel.HOOK and event.type == EDIT:
        return True
    if event.source == PROPOSAL_SOURCE and event.type == "memory":
        return is_narration(summary_of(event.payload))
    return event.payload.get("durability") == "session"


class Link(NamedTuple):
    from_event_id: int
    to_event_id: int
    relation: str
    weight: float = 0.5
    decay_weight: float = 0.0
    valid_from: str | None = None
    valid_until: str | None = None
    created_by: str | None = None
    rationale: str | None = None
    review_status: str = "pending"
    id: int = 0

    def is_live(self, now: str) -> bool:
        in_its_span = (self.valid_from or "") <= now < (self.valid_until or "9")
        return in_its_span and self.review_status != "rejected" and self.weight > 0

    def weight_at(self, now: str) -> float:
        if not self.valid_until or now <= self.valid_until:
            return self.weight
        overdue = datetime.fromisoformat(now) - datetime.fromisoformat(self.valid_until)
        return max(0.0, self.weight - self.decay_weight * overdue.total_seconds() / 86_400)
