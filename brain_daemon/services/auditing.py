"""Put the findings through the gate's checks, and remark on those that fail."""

from dataclasses import replace
from typing import Any

from brain_daemon.core import findings, gate
from brain_daemon.core.distilling import source_type
from brain_daemon.core.encoding import decode
from brain_daemon.core.events import NewEvent
from brain_daemon.core.findings import Finding
from brain_daemon.core.gate import Citation, Stage
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.urls import canonical_url, urls_in
from brain_daemon.services import clustering, editing, ledger, proposing, rulings
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.clustering import Cluster, Survey
from brain_daemon.services.editing import Edit
from brain_daemon.services.gating import Gate
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.sources.sites import site_of

_PURPOSE = "audit"


async def run(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    async with brain.locks[_PURPOSE]:
        threshold = clustering.threshold_of(brain)
        survey = await Survey.take(brain, threshold, progress)
        doorway = await Gate.open(brain, _PURPOSE, by_hand=by_hand)
        text = decode(await editing.read(brain, FINDINGS) or b"").text
        entries = await off_loop(findings.parse, split_frontmatter(text)[1])
        listed = [(survey.beliefs[e.id], e) for e in entries if e.id in survey.beliefs]
        # While the judge is away, sources in other words are out of sight, not absent.
        sees_all = not survey.notices or brain.models.embedder is None
        reported = []
        for done, (belief, entry) in enumerate(listed):
            progress("Auditing findings", done, len(listed))
            if belief.is_finding:
                cluster = _with_own_links(await survey.around(belief, threshold), entry)
                reported.append(await _audit(doorway, cluster, entry, sees_all=sees_all))
    unweighed = [row.pop("unweighed") for row in reported]
    notices = survey.notices + [f"{why[0].upper()}{why[1:]}." for why in set(unweighed) if why]
    return {"findings": reported, "notices": notices}


def _with_own_links(cluster: Cluster, entry: Finding) -> Cluster:
    """What the owner cites counts. What the gate listed must still have its note."""
    cited = [] if entry.is_promoted else urls_in(entry.text)
    own = [
        Citation(cluster.seed.id, FINDINGS, url, page, site_of(page), None, source_type(url, ""))
        for url in cited
        if (page := canonical_url(url))
    ]
    return replace(cluster, citations=cluster.citations + own)


async def _audit(
    doorway: Gate, cluster: Cluster, entry: Finding, *, sees_all: bool
) -> dict[str, Any]:
    """Unlike a promotion it goes on past a failed stage, since the finding is there regardless."""
    # The owner's own data has no URL. Its entry gives the grounds, and the model weighs those.
    is_own_work = entry.gives_grounds and not gate.independent(cluster.citations)
    stages = [gate.breadth(cluster.citations)] if sees_all and not is_own_work else []
    if stages and not stages[0].stops_as:
        stages.append(gate.diversity(cluster.citations))
    stages.append(await doorway.against_kills(cluster))
    reasoned = await doorway.by_reasoning(
        cluster, "" if entry.is_promoted and not is_own_work else entry.text
    )
    # That the model is away says nothing against a finding.
    failed = [s for s in [*stages, *[reasoned.stage] * reasoned.is_rated] if s.stops_as]
    remarked = doorway.earlier.get(cluster.seed.id, {}).get("remarked", [])
    new = [stage for stage in failed if stage.name not in remarked]
    remarked = sorted({*remarked, *(stage.name for stage in new)})
    events = doorway.record(cluster, [*stages, reasoned.stage], reasoned, remarked=remarked)
    await doorway.brain.journal.commit(*events, *(_remark(entry, new) if new else []))
    return {
        "claim": entry.claim,
        "id": entry.id,
        "concerns": [stage.reason for stage in failed],
        "is_new": bool(new),
        "unweighed": None if reasoned.is_rated else reasoned.stage.reason,
    }


def _remark(entry: Finding, failed: list[Stage]) -> list[NewEvent]:
    concern = "; ".join(stage.reason for stage in failed)
    proposal = Proposal(
        proposal_id(Matter.CONCERN, entry.id, *(stage.name for stage in failed)),
        Matter.CONCERN,
        f'"{entry.claim}": {concern}',
        claims=[entry.id],
        weight=len(failed),
    )
    line = editing.planned(FINDINGS, Edit.ADD_CONCERN, finding_id=entry.id, concern=concern)
    return [line, proposing.proposed(proposal)]


async def drop_moot(brain: Brain) -> None:
    asked = (await proposing.undecided(brain, Matter.CONCERN)).values()
    beliefs = await ledger.by_claim(brain, (item.claims[0] for item in asked))
    moot = (item for item in asked if not beliefs[item.claims[0]].is_finding)
    await brain.journal.commit(*(proposing.closed(item.id) for item in moot))


async def uphold(choice: Choice) -> list[NewEvent]:
    belief = await ledger.named(choice.brain, choice.proposal.claims[0])
    choice.said = f'Deprecated "{belief.text}".'
    return rulings.retirement(belief, "it failed the audit")
