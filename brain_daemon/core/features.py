"""The features that `worth` accounts for: what each puts to the owner, and what turns it off."""

from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core.proposals import Matter


class Feature(StrEnum):
    RECALL = "recall"
    KILL_CHECK = "kill check"
    HOOKS = "hooks"
    OVERSIGHT = "oversight"
    SUMMARIES = "summaries"
    CONTRADICTIONS = "contradictions"
    TRUTH = "truth check"
    ROUTING = "routing"
    PROMOTION = "promotion"
    DECAY = "decay"
    FORECASTS = "forecasts"
    EXAM = "exam"
    TUNING = "tuning"
    DRIFT = "drift"
    SKILLS = "skills"
    TENSIONS = "tensions"
    UPKEEP = "upkeep"  # The ledger, health, and whatever else the rest stand on.


class Meter(StrEnum):
    MICROSECONDS = "model microseconds"
    USES = "uses"


class Terms(NamedTuple):
    matters: tuple[Matter, ...] = ()
    jobs: tuple[str, ...] = ()
    switch: str | None = None  # What turns it off, if taking its jobs off the schedule is not it.

    @property
    def off_with(self) -> str | None:
        listed = ", ".join(f'"{job}"' for job in self.jobs)
        return self.switch or (f"schedule.off = [{listed}]" if listed else None)


_NO_MODELS = 'retrieval.mode = "keyword"'
TERMS = {
    Feature.RECALL: Terms(switch=_NO_MODELS),
    Feature.KILL_CHECK: Terms((Matter.RESTATES_KILL, Matter.AGENT_KILL), switch=_NO_MODELS),
    Feature.HOOKS: Terms((Matter.LESSON,), switch="brainctl hooks uninstall"),
    Feature.OVERSIGHT: Terms((Matter.RULE,), ("audit-trades",), "remove the [bots.NAME] tables"),
    Feature.SUMMARIES: Terms(switch="inbox.summarise = false"),
    Feature.CONTRADICTIONS: Terms((Matter.CONTRADICTION,), switch="beliefs.contradictions = false"),
    Feature.TRUTH: Terms((Matter.CORRECTION,), ("truth-check",)),
    Feature.ROUTING: Terms((Matter.UNROUTED,), ("route",)),
    Feature.PROMOTION: Terms(
        (Matter.FINDING, Matter.HOLD, Matter.CONCERN), ("promote", "audit-findings")
    ),
    Feature.DECAY: Terms((Matter.DECAYED,), ("decay",)),
    Feature.FORECASTS: Terms((Matter.FORECAST_DUE, Matter.AGENT_FORECAST), ("predict", "resolve")),
    Feature.EXAM: Terms((Matter.EXAM_FLAG, Matter.QUESTION), ("exam",)),
    Feature.TUNING: Terms((), ("tune-dataset", "tune-train"), "tune.enabled = false"),
    Feature.DRIFT: Terms((), ("drift",), "drift.enabled = false"),
    Feature.SKILLS: Terms((Matter.SKILL,), ("skills",), "skills.enabled = false"),
    Feature.TENSIONS: Terms((Matter.TENSION,), ("tensions",), "tensions.enabled = false"),
    Feature.UPKEEP: Terms(),
}
OF_JOB = {job: feature for feature, terms in TERMS.items() for job in terms.jobs}
OF_MATTER = {matter: feature for feature, terms in TERMS.items() for matter in terms.matters}
