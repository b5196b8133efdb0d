"""Promote what independent sources agree on, through the gate, into `PERMANENT_FINDINGS.md`."""

from collections.abc import Sequence
from typing import Any

from brain_daemon.core import findings, gate
from brain_daemon.core.beliefs import Edge, Relation
from brain_daemon.core.data import Data
from brain_daemon.core.events import NewEvent
from brain_daemon.core.gate import Outcome, Stage
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.proposals import Decision, Matter, Proposal, proposal_id
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import wikilink
from brain_daemon.services import clustering, editing, ledger, model_care, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.clustering import Cluster, Survey
from brain_daemon.services.editing import Edit
from brain_daemon.services.gating import Gate, Reasoned
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.store import ledger as stored
from brain_daemon.store import proposals

PURPOSE = "promotion"


async def run(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    async with brain.locks[PURPOSE]:
        threshold = clustering.threshold_of(brain)
        survey = await Survey.take(brain, threshold, progress)
        doorway = await Gate.open(brain, PURPOSE, by_hand=by_hand)
        clusters = await survey.clusters(threshold, doorway.earlier, progress)
        reported, holds = [], []
        for done, cluster in enumerate(clusters):
            progress("Gating clusters", done, len(clusters))
            if await _is_past_the_gate(doorway, cluster):
                continue
            stages = await _examine(doorway, cluster)
            if gate.outcome(stages) == Outcome.HELD:
                holds.append(_hold(cluster, stages[-1]))
            reported.append(_reported(cluster, stages))
        await proposing.keep_only(brain, Matter.HOLD, holds)
    return {"clusters": reported, "threshold": threshold, "notices": survey.notices}


async def _is_past_the_gate(doorway: Gate, cluster: Cluster) -> bool:
    """It is a finding, or was one, or the owner has decided on it. It never comes up again."""
    brain, seed = doorway.brain, cluster.seed
    wordings = [claim.id for claim in seed.wordings]
    decided = await brain.journal.read(proposals.decisions)
    choices = [decided.get(proposal_id(Matter.HOLD, claim)) for claim in wordings]
    overruled = {choice.decision for choice in choices if choice} - {Decision.SNOOZED}
    outcomes = [doorway.earlier.get(claim, {}).get("outcome") for claim in wordings]
    was_promoted = Outcome.PROMOTED in outcomes or Decision.APPROVED in overruled
    if was_promoted and seed.is_finding:
        members = [member.id for member in cluster.members]
        await brain.journal.commit(*await _inheritance(brain, seed.id, members))
    return seed.is_finding or was_promoted or bool(overruled)


async def _examine(doorway: Gate, cluster: Cluster) -> list[Stage]:
    stages, reasoned = await doorway.by_rules(cluster), None
    if not stages[-1].stops_as:
        reasoned = await doorway.by_reasoning(cluster)
        stages.append(reasoned.stage)
    events = doorway.record(cluster, stages, reasoned)
    if gate.outcome(stages) == Outcome.PROMOTED:
        events += await _promotion(doorway.brain, _entry(cluster), findings.UNCONFIRMED)
    await doorway.brain.journal.commit(*events)
    return stages


def _entry(cluster: Cluster) -> dict[str, Any]:
    sources = [
        redacted(f"{citation.cited_url} ({citation.source_type}) {wikilink(citation.path)}")
        for citation in gate.independent(cluster.citations)
    ]
    members = [member.id for member in cluster.members]
    return {
        "claim": cluster.seed.text,
        "domain": cluster.seed.domain,
        "members": members,
        "sources": sources,
    }


async def _promotion(brain: Brain, entry: dict[str, Any], status: str) -> list[NewEvent]:
    fields = {"status": status, "promoted": brain.today(), "domain": entry["domain"]}
    appended = editing.planned(
        FINDINGS, Edit.ADD_FINDING, claim=entry["claim"], fields=fields, sources=entry["sources"]
    )
    return [*await _inheritance(brain, entry["members"][0], entry["members"]), appended]


async def _inheritance(brain: Brain, finding: str, members: Sequence[str]) -> list[NewEvent]:
    known = await brain.journal.read(stored.edges_of, [finding])
    edges = (Edge(Relation.INHERITS, finding, member) for member in members if member != finding)
    return [ledger.edge_made(edge) for edge in edges if edge not in known]


def _hold(cluster: Cluster, stage: Stage) -> Proposal:
    entry = _entry(cluster)
    return Proposal(
        proposal_id(Matter.HOLD, cluster.seed.id),
        Matter.HOLD,
        f'"{cluster.seed.text}" is held: {stage.reason}',
        entry["sources"],
        claims=[cluster.seed.id],
        subject=entry,
        weight=len(entry["sources"]),
    )


def _reported(cluster: Cluster, stages: list[Stage]) -> dict[str, Any]:
    return {
        "claim": cluster.seed.text,
        "id": cluster.seed.id,
        "outcome": gate.outcome(stages),
        "reason": stages[-1].reason,
        "stages": [{"stage": s.name, "passed": not s.stops_as, "reason": s.reason} for s in stages],
        "notes": list(dict.fromkeys(citation.path for citation in cluster.citations)),
    }


async def overrule(choice: Choice) -> list[NewEvent]:
    choice.said = f"Added to {FINDINGS}, as confirmed."
    return await _promotion(choice.brain, choice.proposal.subject, findings.CONFIRMED)


async def has_holds_to_retry(brain: Brain) -> bool:
    """Is the reasoning model there, with a hold that this version of it has not replied on?"""
    held = (await proposing.undecided(brain, Matter.HOLD)).values()
    model = brain.settings.models.reason
    if not held or await model_care.why_not_generating(brain, model, by_hand=False):
        return False
    runs = await brain.journal.read(proposals.gatings, PURPOSE)

    def awaits_the_model(run: dict[str, Any]) -> bool:
        last, (stage, reason, _) = Reasoned.of(run), run["stages"][-1]
        is_answered = last and (last.stage.reason, last.model) == (reason, version)
        return stage == gate.COUNTERFACTUAL and not is_answered

    version = brain.models.ollama.version_of(model)
    return any(awaits_the_model(runs[item.claims[0]]) for item in held)


class SweepRow(Data):
    threshold: float
    clusters: int
    stopped: int
    stopped_by: dict[str, int]
    reach_the_model: int
    findings: int  # Clusters that are past the gate already.


class SweepReply(Data):
    thresholds: list[SweepRow]
    threshold: float
    notices: list[str]


async def _sweep(call: Call, _: Request) -> SweepReply:
    """It promotes nothing and calls no language model."""
    brain = call.brain
    survey = await Survey.take(brain, min(gate.SWEEP), call.progress)
    doorway, rows = await Gate.open(brain, PURPOSE, by_hand=True), []
    for threshold in gate.SWEEP:
        found = await survey.clusters(threshold, doorway.earlier, call.progress)
        formed = [cluster for cluster in found if gate.could_be_a_cluster(cluster.citations)]
        lasts = [(await doorway.by_rules(c))[-1] for c in formed if not c.seed.is_finding]
        stops = [stage.name for stage in lasts if stage.stops_as]
        rows.append(
            SweepRow(
                threshold=threshold,
                clusters=len(formed),
                stopped=len(stops),
                stopped_by={name: stops.count(name) for name in stops},
                reach_the_model=len(lasts) - len(stops),
                findings=len(formed) - len(lasts),
            )
        )
    return SweepReply(
        thresholds=rows, threshold=clustering.threshold_of(brain), notices=survey.notices
    )


SWEEP = Operation("sweep", Request, SweepReply, OWNER_ONLY, _sweep)
