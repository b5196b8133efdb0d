"""`worth`: what each feature did for the owner lately, and what it cost them."""

from collections import Counter
from datetime import datetime, timedelta

from pydantic import Field

from brain_daemon import hook_files
from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind, timestamp
from brain_daemon.core.features import OF_MATTER, TERMS, Feature, Meter
from brain_daemon.core.proposals import Decision, Matter
from brain_daemon.hook_files import HookFiles
from brain_daemon.services import jobs
from brain_daemon.services import usage as meters
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.nightly import amending
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.oversight import report
from brain_daemon.services.records import tracing
from brain_daemon.store import deeds, traces, usage

_SAVED = "dollars saved by live vetoes"
_KEYWORD_MODE_COSTS = (
    "Keyword mode turns off both built-in models: the kill check then goes by wording alone, and "
    "claims are no longer compared."
)


class FeatureRow(Data):
    feature: str
    enabled: bool
    did: dict[str, float]
    model_seconds: float
    review_items: int
    rejected: int  # Of its review items, in the same days.
    did_nothing: bool
    off_with: str | None


class WorthRequest(Request):
    days: int = Field(30, ge=1, le=3650)


class WorthReply(Data):
    since: str
    days: int
    features: list[FeatureRow]
    did_nothing: list[str]
    schedule_off: list[str]  # The one value of `schedule.off` that stops all of those that it can.
    notices: list[str]


async def _benefits(
    brain: Brain, since: str, approved: Counter[str], uses: Counter[str]
) -> dict[Feature, dict[str, float]]:
    """Only what reached the owner counts, and where they have a say, only what they accepted."""

    caught = await brain.journal.log.read(deeds.catches, since)
    summarised = await brain.journal.log.read(deeds.by_actor, Kind.CAPTURE_SUMMARISED, since)
    amended = await brain.journal.read(deeds.amendments, since)
    live, paper = [await report.overall(brain, since, is_live=mode) for mode in (True, False)]
    used = await (await tracing.database(brain)).read(traces.put_to_use, since)
    return {
        Feature.RECALL: {"searches with a hit": uses[Feature.RECALL], "recalls used": used},
        Feature.KILL_CHECK: {
            "re-beliefs caught": caught[False],
            "notes marked": await brain.journal.read(deeds.marked_notes, since),
        },
        Feature.HOOKS: {
            "re-beliefs caught": caught[True],
            "prompts given context": uses[Feature.HOOKS],
            "lessons kept": approved[Matter.LESSON],
        },
        Feature.OVERSIGHT: {
            _SAVED: round(live.saved.total, 2),
            "dollars that paper vetoes would have saved": round(paper.saved.total, 2),
            "rules adopted": approved[Matter.RULE],
        },
        Feature.SUMMARIES: {"captures summarised": summarised.total()},
        Feature.CONTRADICTIONS: {"contradictions settled": approved[Matter.CONTRADICTION]},
        Feature.TRUTH: {"notes corrected": amended[amending.CORRECTION]},
        Feature.ROUTING: {"jots filed": amended[amending.JOT]},
        Feature.PROMOTION: {
            "findings confirmed": approved[Matter.FINDING] + approved[Matter.HOLD],
            "findings retired": approved[Matter.CONCERN],
        },
        Feature.DECAY: {"beliefs checked again": approved[Matter.DECAYED]},
        Feature.FORECASTS: {"forecasts graded": await brain.journal.read(deeds.graded, since)},
        Feature.EXAM: {"flags that you noted": approved[Matter.EXAM_FLAG]},
        Feature.TUNING: {"adapters promoted": await brain.journal.log.read(deeds.promoted, since)},
        Feature.DRIFT: {"alarms": await brain.journal.log.read(deeds.drift_alarms, since)},
        Feature.SKILLS: {"skills installed": approved[Matter.SKILL]},
        Feature.TENSIONS: {"tensions rated useful": approved[Matter.TENSION]},
        Feature.UPKEEP: {},
    }


async def _switched_on(brain: Brain) -> dict[Feature, bool]:
    settings, has_models = brain.settings, brain.models.embedder is not None
    hooks = await off_loop(hook_files.read, HookFiles(brain.home.hooks).installed)
    by_jobs = {f: any(jobs.is_on(brain, job) for job in t.jobs) for f, t in TERMS.items()}
    return by_jobs | {
        Feature.RECALL: True,
        Feature.KILL_CHECK: True,
        Feature.UPKEEP: True,
        Feature.HOOKS: bool(hooks),
        Feature.OVERSIGHT: bool(settings.bots),
        Feature.SUMMARIES: settings.inbox.summarise and settings.ollama.enabled,
        Feature.CONTRADICTIONS: settings.beliefs.contradictions and has_models,
    }


def _by_feature(by_matter: Counter[str]) -> Counter[Feature]:
    found = Counter[Feature]()
    for matter, count in by_matter.items():
        found[OF_MATTER.get(Matter(matter), Feature.UPKEEP)] += count
    return found


def _did_good(did: dict[str, float]) -> bool:
    """Live vetoes that lost money are not made up for by anything on paper."""
    return did.get(_SAVED, 0) >= 0 and any(amount > 0 for amount in did.values())


async def _worth(call: Call, request: WorthRequest) -> WorthReply:
    brain, log = call.brain, call.brain.journal.log
    first = (brain.day_of(brain.clock()) - timedelta(request.days - 1)).isoformat()
    since = timestamp(brain.start_of(first))
    await meters.save(brain.home.usage_db, brain.today())
    async with usage.opened(brain.home.usage_db) as opened:
        totals = Counter(await opened.read(usage.totals, first))
        metered_from = await opened.read(usage.first_day) or brain.today()
    uses = Counter({str(feature): totals[feature, Meter.USES] for feature in Feature})
    approved = await log.read(deeds.decisions, Decision.APPROVED, since)
    rejected = _by_feature(await log.read(deeds.decisions, Decision.REJECTED, since))
    proposed = _by_feature(await log.read(deeds.proposals, since))
    benefits, is_on = await _benefits(brain, since, approved, uses), await _switched_on(brain)
    off_with = {feature: terms.off_with for feature, terms in TERMS.items()}
    if brain.models.embedder is None:  # All that can be turned off of these is.
        off_with |= {Feature.RECALL: None, Feature.KILL_CHECK: None}
    rows = [
        FeatureRow(
            feature=feature,
            enabled=is_on[feature],
            did=did,
            model_seconds=round(totals[feature, Meter.MICROSECONDS] / 1e6, 3),
            review_items=proposed[feature],
            rejected=rejected[feature],
            did_nothing=is_on[feature] and bool(off_with[feature]) and not _did_good(did),
            off_with=off_with[feature],
        )
        for feature, did in benefits.items()
    ]
    late = f"Model time and searches have been counted only since {metered_from}."
    idle = [Feature(row.feature) for row in rows if row.did_nothing]
    idle_jobs = [
        job for feature in idle if not TERMS[feature].switch for job in TERMS[feature].jobs
    ]
    began = await log.read(deeds.first_moment) or timestamp(brain.clock())
    notices = [late] * (metered_from > first)
    notices += [f"The brain has a record only since {began[:10]}: it is early to judge."] * (
        began > since
    )
    notices += [_KEYWORD_MODE_COSTS] * (Feature.RECALL in idle or Feature.KILL_CHECK in idle)
    return WorthReply(
        since=max(first, str(brain.day_of(datetime.fromisoformat(began)))),
        days=request.days,
        features=rows,
        did_nothing=list(idle),
        schedule_off=list(dict.fromkeys([*brain.settings.schedule.off, *idle_jobs])),
        notices=notices,
    )


WORTH = Operation("worth", WorthRequest, WorthReply, OWNER_ONLY, _worth)
