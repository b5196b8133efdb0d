"""What is put to the owner, and in which order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from brain_daemon.core.words import text_hash


class Matter(StrEnum):
    """The kinds of proposal."""

    HYPOTHESIS_KILL = "hypothesis_kill"
    KILL_VANISHED = "kill_vanished"
    RULE_VANISHED = "rule_vanished"
    RESTATES_KILL = "restates_kill"
    CONTRADICTION = "contradiction"
    CORRECTION = "correction"
    UNROUTED = "unrouted"
    EXAM_FLAG = "exam_flag"
    QUESTION = "question"
    DOUBLE_DOWN = "double_down"
    RULE = "rule"
    FINDING = "finding"
    CONCERN = "concern"
    HYPOTHESIS_DUE = "hypothesis_due"
    FORECAST_DUE = "forecast_due"
    HOLD = "hold"
    DECAYED = "decayed"
    ADOPT = "adopt"
    AGENT_KILL = "agent_kill"
    AGENT_FORECAST = "agent_forecast"
    AGENT_MEMORY = "agent_memory"
    AGENT_EDGE = "agent_edge"
    AGENT_EVENT = "agent_event"
    LESSON = "lesson"
    SKILL = "skill"
    TENSION = "tension"


class Decision(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"
    SNOOZED = "snoozed"


class Heading(NamedTuple):
    title: str
    stakes: float  # What ignoring one could cost, from 0 to 1.
    approving: str
    rejecting: str


HEADINGS = {
    Matter.HYPOTHESIS_KILL: Heading("Kill criteria that are met", 1, "kill it", "keep testing"),
    Matter.KILL_VANISHED: Heading("Kills gone from the list", 0.9, "put it back", "leave it out"),
    Matter.RULE_VANISHED: Heading("Rules gone from the list", 0.9, "put it back", "leave it out"),
    Matter.RESTATES_KILL: Heading(
        "Taken for killed beliefs", 0.7, "it is one", "it is another idea"
    ),
    Matter.CONTRADICTION: Heading(
        "Contradictions", 0.6, "the newer holds (--keep older: the older)", "they do not conflict"
    ),
    Matter.CORRECTION: Heading("Notes that are behind", 0.75, "correct them", "they are right"),
    Matter.EXAM_FLAG: Heading("Flags from the exam", 0.5, "noted", "dismiss"),
    Matter.UNROUTED: Heading("Jots with no sure note", 0.38, "add it (--as NOTE)", "leave it"),
    Matter.QUESTION: Heading("Exam questions", 0.12, "enter it (--as: reworded)", "drop it"),
    Matter.DOUBLE_DOWN: Heading("Double-down criteria met", 0.6, "confirm it", "keep testing"),
    Matter.RULE: Heading("Suggested rules", 0.6, "kill it, with this rule", "leave it"),
    Matter.FINDING: Heading("Findings to confirm", 0.55, "confirm it", "it is no finding"),
    Matter.CONCERN: Heading("Findings in doubt", 0.5, "deprecate it", "it stands"),
    Matter.HYPOTHESIS_DUE: Heading("Hypotheses due", 0.5, "test for 30 more days", "dismiss"),
    Matter.FORECAST_DUE: Heading("Forecasts to resolve", 0.45, "it came true", "it did not"),
    Matter.HOLD: Heading("Held at the gate", 0.4, "make it a finding", "never promote it"),
    Matter.DECAYED: Heading("Decayed beliefs in use", 0.35, "it still holds", "dismiss"),
    Matter.ADOPT: Heading("Entries to adopt", 0.3, "adopt it (--as: reworded)", "leave it"),
    Matter.AGENT_KILL: Heading("Kills that agents propose", 0.65, "kill it", "leave it"),
    Matter.AGENT_FORECAST: Heading("Agents' forecasts", 0.28, "have it graded", "drop it"),
    Matter.AGENT_MEMORY: Heading("Agents' memories", 0.25, "make it a note (--as)", "reject it"),
    Matter.AGENT_EDGE: Heading("Agents' links between events", 0.2, "confirm it", "reject it"),
    Matter.LESSON: Heading("Lessons from transcripts", 0.15, "make it a note (--as)", "drop it"),
    Matter.SKILL: Heading("Drafted skills", 0.14, "install it", "drop it"),
    Matter.TENSION: Heading("Tensions between domains", 0.32, "it is useful", "it is not"),
    Matter.AGENT_EVENT: Heading("Agents' events", 0.1, "confirm it", "reject it"),
}
# Until this many are decided, a kind's record moves it only a little.
_BENEFIT_OF_THE_DOUBT = 4
_LOWEST_STANDING = 0.05


@dataclass(frozen=True)
class Proposal:
    id: str
    kind: Matter
    summary: str
    details: list[str] = field(default_factory=list)  # The evidence, a line each.
    claims: list[str] = field(default_factory=list)  # It is moot once one of these is not valid.
    subject: dict[str, Any] = field(default_factory=dict)  # What a decision acts on.
    weight: float = 1.0  # Against others of its kind.


class Record(NamedTuple):
    approved: int = 0
    rejected: int = 0


def proposal_id(kind: Matter, *about: object) -> str:
    """The same matter has the same id, which is how a rejected item stays away."""
    return text_hash(repr((kind.value, *map(str, about))))[:10]


def standing(kind: Matter, record: Record) -> float:
    """A kind's stakes, times how often the owner has found it worth approving."""
    # Saying that a forecast failed is an answer, not a complaint about being asked.
    rejected = 0 if kind == Matter.FORECAST_DUE else record.rejected
    welcome = record.approved + _BENEFIT_OF_THE_DOUBT
    return HEADINGS[kind].stakes * max(_LOWEST_STANDING, welcome / (welcome + rejected))


def ranked(proposals: Sequence[Proposal], records: Mapping[str, Record]) -> list[Proposal]:
    """Kind by kind, and within a kind the weightiest first. Equals keep their order."""
    order = {kind: standing(kind, records.get(kind, Record())) for kind in Matter}
    return sorted(proposals, key=lambda item: (-order[item.kind], item.kind, -item.weight))
