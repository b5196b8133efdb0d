"""Find the claims in `learning/` and `memory/` that agree: neighbours first, then the judge."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from brain_daemon.core import gate, neighbours, places
from brain_daemon.core.beliefs import Belief, Status
from brain_daemon.core.evidence import FOR, Role
from brain_daemon.core.gate import Citation
from brain_daemon.services import comparing, hearing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.judging import Judging
from brain_daemon.services.signals import Progress
from brain_daemon.sources.sites import site_of
from brain_daemon.store import claim_vectors, witnesses

_NEIGHBOURS = 30


@dataclass(frozen=True)
class Cluster:
    seed: Belief  # What the others agree with.
    members: list[Belief]  # The seed included.
    citations: list[Citation]


@dataclass(frozen=True)
class Survey:
    """The ledger as the gate sees it, with each possible seed's neighbours."""

    brain: Brain
    beliefs: Mapping[str, Belief]
    citations: Mapping[str, list[Citation]]
    near: Mapping[str, list[tuple[str, float]]]
    notices: list[str]

    @classmethod
    async def take(cls, brain: Brain, floor: float, progress: Progress) -> "Survey":
        await hearing.require_current(brain, progress)
        await comparing.catch_up(brain, progress)
        beliefs = {
            belief.id: belief
            for belief in await ledger.weighed(brain)
            # A killed one stays in, so that the gate can say why it stops it.
            if belief.is_valid or (belief.status == Status.KILLED and not belief.is_narration)
        }
        pieces = [piece for belief in beliefs.values() for piece in belief.pieces]
        notes = await brain.journal.read(witnesses.identities, {piece.note for piece in pieces})
        citations = await off_loop(lambda: {b.id: _citations(b, notes) for b in beliefs.values()})
        if why := brain.models.why_no_judge or brain.problems.get("comparing"):
            notice = f"Only claims in the very same words could cluster: {why}."
            return cls(brain, beliefs, citations, {}, [notice])
        matrix = await brain.journal.read(claim_vectors.load)
        near = await off_loop(_neighbours, matrix, beliefs, citations, floor)
        return cls(brain, beliefs, citations, near, [])

    async def around(self, seed: Belief, threshold: float, taken: Collection[str] = ()) -> Cluster:
        judging = Judging(self.brain)
        close = [self.beliefs[other] for other in self._close(seed, threshold, taken)]
        inherited = {piece.claim for source in seed.sources for piece in source.pieces}
        members = [seed] + [
            self.beliefs[c] for c in sorted(inherited - {seed.id}) if c in self.beliefs
        ]
        members += [
            b for b in close if b.id not in inherited and await judging.supports(b.text, seed.text)
        ]
        return Cluster(seed, members, self._cited([member.id for member in members]))

    async def clusters(
        self, threshold: float, first: Collection[str], progress: Progress
    ) -> list[Cluster]:
        """No belief is in two. Findings, then those in `first`, draw their neighbours to them."""

        def precedence(belief: Belief) -> tuple[bool, bool, int, int]:
            is_known = any(claim.id in first for claim in belief.wordings)
            sources = len(gate.independent(self.citations[belief.id]))
            return not belief.is_finding, not is_known, -sources, belief.claim.sequence

        seeds = [b for b in self.beliefs.values() if b.is_finding or self.citations[b.id]]
        found, taken = [], set[str]()
        for done, seed in enumerate(await off_loop(lambda: sorted(seeds, key=precedence))):
            at_most = self._cited([seed.id, *self._close(seed, threshold, taken)])
            if seed.id in taken or not (seed.is_finding or gate.could_be_a_cluster(at_most)):
                continue
            progress("Clustering claims", done, len(seeds))
            cluster = await self.around(seed, threshold, taken)
            if seed.is_finding or gate.could_be_a_cluster(cluster.citations):
                found.append(cluster)
                taken.update(member.id for member in cluster.members)
        return found

    def _close(self, seed: Belief, threshold: float, taken: Collection[str]) -> list[str]:
        near = self.near.get(seed.id, [])
        return [other for other, cosine in near if cosine >= threshold and other not in taken]

    def _cited(self, beliefs: Sequence[str]) -> list[Citation]:
        return [citation for belief in beliefs for citation in self.citations[belief]]


def threshold_of(brain: Brain) -> float:
    embedder = brain.models.embedder or brain.models.built_in
    return brain.settings.beliefs.cluster_threshold or embedder.cluster_threshold


def _citations(belief: Belief, notes: Mapping[str, witnesses.Identity]) -> list[Citation]:
    return [
        Citation(
            belief.id,
            note.path,
            note.cited_url,
            p.url,
            site_of(p.url),
            p.fingerprint,
            p.source_type,
        )
        for p in belief.pieces
        if p.role == Role.NOTE and p.polarity == FOR
        if places.feeds_promotion((note := notes[p.note]).path)
    ]


def _neighbours(
    matrix: claim_vectors.Matrix,
    beliefs: Mapping[str, Belief],
    citations: Mapping[str, list[Citation]],
    floor: float,
) -> dict[str, list[tuple[str, float]]]:
    """A cluster needs URLs, so only a finding or a claim that has one is looked up."""
    cited = [at for at, claim in enumerate(matrix.claims) if citations.get(claim)]
    seeds = [
        at
        for at, claim in enumerate(matrix.claims)
        if claim in beliefs and not beliefs[claim].is_only_a_topic
        if beliefs[claim].is_finding or any(citation.url for citation in citations[claim])
    ]
    found = neighbours.nearest(matrix.rows[seeds], matrix.rows[cited], floor, _NEIGHBOURS + 1)
    return {
        matrix.claims[seed]: [
            (matrix.claims[cited[row]], c) for row, c in close if cited[row] != seed
        ]
        for seed, close in zip(seeds, found, strict=True)
    }
