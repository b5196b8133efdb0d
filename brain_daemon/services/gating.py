"""The gate's checks on one cluster, stage by stage, for a promotion and for an audit alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from brain_daemon.core import gate
from brain_daemon.core.beliefs import Status
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.gate import Alternative, Outcome, Stage
from brain_daemon.core.proposals import Matter
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import one_line, text_hash
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services import kill_list, model_care, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.clustering import Cluster
from brain_daemon.services.judging import Judging
from brain_daemon.store import notes, proposals

_EXCERPT_CHUNKS = 3


class Reasoned(NamedTuple):
    stage: Stage
    # What the model was shown, and which model. Empty when it gave no reply.
    evidence: str = ""
    model: str = ""
    is_rated: bool = False

    @classmethod
    def of(cls, run: Mapping[str, Any]) -> "Reasoned | None":
        if not run.get("reasoned"):
            return None
        (name, reason, stops_as), *rest = run["reasoned"]
        return cls(Stage(name, reason, stops_as and Outcome(stops_as)), *rest)


@dataclass(frozen=True)
class Gate:
    brain: Brain
    purpose: str
    by_hand: bool  # The owner is waiting, so a pause does not apply.
    earlier: Mapping[str, dict[str, Any]]  # The last run for each claim.
    disputes: Mapping[str, str]  # Each claim under an undecided contradiction, and what that is.

    @classmethod
    async def open(cls, brain: Brain, purpose: str, *, by_hand: bool) -> "Gate":
        await model_care.probe_ollama(brain)
        queue = await proposing.queue(brain)
        disputes = {
            claim: item.summary
            for item in [*queue.waiting, *queue.snoozed]
            if item.kind == Matter.CONTRADICTION
            for claim in item.claims
        }
        earlier = await brain.journal.read(proposals.gatings, purpose)
        return cls(brain, purpose, by_hand, earlier, disputes)

    async def by_rules(self, cluster: Cluster) -> list[Stage]:
        """The stages that need no language model, up to the first that stops it."""
        stages = [gate.breadth(cluster.citations)]
        if not stages[-1].stops_as:
            stages.append(gate.diversity(cluster.citations))
        if not stages[-1].stops_as:
            stages.append(await self.against_kills(cluster))
        if not stages[-1].stops_as:
            wordings = (claim.id for member in cluster.members for claim in member.wordings)
            dispute = next(filter(None, map(self.disputes.get, wordings)), None)
            has_lost = any(member.has_lost for member in cluster.members)
            confidence = cluster.seed.posterior.confidence
            stages.append(gate.dispute(dispute, confidence, has_lost=has_lost))
        return stages

    async def against_kills(self, cluster: Cluster) -> Stage:
        dead = [member.text for member in cluster.members if member.status == Status.KILLED]
        kills = await kill_list.in_force(self.brain)
        restated = await Judging(self.brain).restated(cluster.seed.text, kills)
        return gate.kill_list(next(iter([*(kill.claim for kill in restated), *dead]), None))

    async def by_reasoning(self, cluster: Cluster, own_text: str = "") -> Reasoned:
        """A rating stands until the evidence or the model changes: asking again is rolling dice."""
        brain, model = self.brain, self.brain.settings.models.reason
        urls = sorted(source.url or "" for source in gate.independent(cluster.citations))
        evidence = text_hash(repr((urls, own_text)))[:16]
        waiting = await model_care.why_not_generating(brain, model, by_hand=self.by_hand)
        version = brain.models.ollama.version_of(model)
        last = Reasoned.of(self.earlier.get(cluster.seed.id, {}))
        is_known = last and last.evidence == evidence and (waiting or last.model == version)
        if last and is_known and (last.is_rated or not self.by_hand):
            return last
        if waiting:
            return Reasoned(gate.unreasoned(waiting))
        shown = [{"finding": own_text}] * bool(own_text) + await self._excerpts(cluster)
        prompt = prompts.counterfactuals(cluster.seed.text, shown, brain.settings.ollama.num_ctx)
        priority = Priority.INTERACTIVE if self.by_hand else Priority.BACKGROUND
        try:
            reply = await brain.models.ollama.generate(
                model, prompt, prompts.Counterfactuals, priority
            )
        except UnavailableError as error:
            return Reasoned(gate.unreasoned(str(error)))
        except BadReplyError as error:
            return Reasoned(gate.unreasoned(str(error)), evidence, version)
        rated = [
            Alternative(one_line(redacted(a.explanation)), a.plausibility)
            for a in reply.alternatives
        ]
        return Reasoned(gate.counterfactual(model, rated), evidence, version, is_rated=True)

    def record(
        self, cluster: Cluster, stages: list[Stage], reasoned: Reasoned | None, **more: Any
    ) -> list[NewEvent]:
        """No event for a run that only repeats the last. The model's last reply is carried on."""
        replied = reasoned and reasoned.model and [list(reasoned.stage), *reasoned[1:]]
        run = {
            "purpose": self.purpose,
            "claim": cluster.seed.id,
            "stages": [list(stage) for stage in stages],
            "outcome": gate.outcome(stages),
            "reasoned": replied or self.earlier.get(cluster.seed.id, {}).get("reasoned"),
            **more,
        }
        return [] if run == self.earlier.get(cluster.seed.id) else [NewEvent(Kind.GATE_RAN, run)]

    async def _excerpts(self, cluster: Cluster) -> list[dict[str, str]]:
        said, shown = {member.id: member.text for member in cluster.members}, []
        for citation in gate.independent(cluster.citations) or cluster.citations:
            note = await self.brain.index.read(notes.by_path, citation.path)
            chunks = await self.brain.index.read(notes.chunks_of, note.id) if note else {}
            text = "\n".join(chunk.text for chunk in list(chunks.values())[:_EXCERPT_CHUNKS])
            source = {"url": citation.cited_url or "", "type": citation.source_type}
            shown.append(source | {"says": said[citation.claim], "text": text})
        return shown
