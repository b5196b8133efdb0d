"""Compare each new claim with its nearest: is it a rewording, a contradiction, or a killed belief?

A claim meets those that were compared before it, so each pair is looked at once. What comes of it
is logged, so a rebuild needs no judge.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from brain_daemon.core import neighbours
from brain_daemon.core.beliefs import UNSTATED, Belief, Edge, Relation
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.metering import charged_to
from brain_daemon.models.embedders import Embedder, Vectors
from brain_daemon.services import contradictions, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.judging import Judging
from brain_daemon.services.signals import Progress
from brain_daemon.store import claim_vectors
from brain_daemon.store import ledger as stored

_BATCH_CLAIMS = 64
_NEIGHBOURS = 5
_NEIGHBOURS_OF_A_KILL = 50
# From which cosine the judge is asked, measured from the embedder's cluster threshold.
_REWORDING_FROM = 0.05
_CONTRADICTION_FROM = -0.1
_KILL_FROM = -0.25


@dataclass
class _Embedded:
    generation: int = -1  # Of the index, when every compared claim last had its vector.


async def backlog(brain: Brain) -> int:
    return await brain.journal.read(stored.backlog) if brain.models.embedder else 0


async def catch_up(brain: Brain, progress: Progress) -> None:
    """Until no claim waits. Without the judge they all do, and `status` says so."""
    embedder, done = brain.models.embedder, 0
    with brain.reporting("comparing"):
        while embedder and not brain.models.why_no_judge:
            async with brain.locks["comparing"]:
                await _restore_vectors(brain, embedder, progress)
                batch = await brain.journal.read(stored.uncompared, _BATCH_CLAIMS)
                if not batch:
                    break
                total = done + await backlog(brain)
                # The oldest of them first, so that it is the newer claim that meets the older.
                nearest = await _nearest(brain, embedder, dict(reversed(batch.items())))
                for claim, close in nearest.items():
                    await _compare_one(brain, embedder, claim, close)
                    progress("Comparing claims", done := done + 1, total)
                await brain.journal.commit(NewEvent(Kind.CLAIMS_COMPARED, {"claims": list(batch)}))


async def _restore_vectors(brain: Brain, embedder: Embedder, progress: Progress) -> None:
    embedded, generation = brain.state(_Embedded), brain.index.generation
    if embedded.generation != generation:
        await brain.index.write(claim_vectors.use_embedder, embedder.name)
        missing = list((await brain.journal.read(claim_vectors.missing)).items())
        for at in range(0, len(missing), _BATCH_CLAIMS):
            progress("Embedding claims", at, len(missing))
            await _embed(brain, embedder, dict(missing[at : at + _BATCH_CLAIMS]))
        embedded.generation = generation


async def _embed(brain: Brain, embedder: Embedder, texts: Mapping[str, str]) -> Vectors:
    rows = await embedder.claims(list(texts.values()))
    by_claim = dict(zip(texts, (row.tobytes() for row in rows), strict=True))
    await brain.index.write(claim_vectors.store, by_claim)
    return rows


async def _nearest(
    brain: Brain, embedder: Embedder, batch: Mapping[str, str]
) -> dict[str, list[tuple[str, float]]]:
    """For each of the batch, the closest among the compared and those before it in the batch."""
    rows, ids = await _embed(brain, embedder, batch), list(batch)
    known = await brain.journal.read(claim_vectors.load)
    floor = embedder.cluster_threshold + _KILL_FROM
    close = await off_loop(neighbours.nearest, rows, known.rows, floor, _NEIGHBOURS_OF_A_KILL)
    within = np.asarray(rows @ rows.T)
    return {
        claim: sorted(
            [(known.claims[row], cosine) for row, cosine in close[at]]
            + [(ids[row], float(within[at, row])) for row in range(at) if within[at, row] >= floor],
            key=lambda neighbour: -neighbour[1],
        )
        for at, claim in enumerate(ids)
    }


async def _compare_one(
    brain: Brain, embedder: Embedder, claim: str, close: Sequence[tuple[str, float]]
) -> None:
    kills = {kill.id: kill for kill in brain.journal.kills.in_force}
    if claim in kills:
        await _find_restatements(brain, kills[claim], [other for other, _ in close])
        return
    margins = {
        other: cosine - embedder.cluster_threshold for other, cosine in close[: 2 * _NEIGHBOURS]
    }
    near = {other: margin for other, margin in margins.items() if margin >= _CONTRADICTION_FROM}
    await _compare(brain, claim, near, list(kills.values()))


def _wording(belief: Belief, claim: str) -> str:
    return next(wording.text for wording in belief.wordings if wording.id == claim)


async def _tied_already(brain: Brain, claims: Sequence[str]) -> set[str]:
    """Ended edges count, for what the owner has parted stays apart."""
    edges = await brain.journal.read(stored.edges_of, claims)
    return {end for edge in edges if edge.relation != Relation.INHERITS for end in edge[1:]}


async def _find_restatements(brain: Brain, kill: Kill, near: Sequence[str]) -> None:
    beliefs, tied = await ledger.by_claim(brain, near), await _tied_already(brain, [kill.id])
    for other in near:
        if other in tied or not beliefs[other].pieces:
            continue
        if await Judging(brain).restated(_wording(beliefs[other], other), [kill]):
            await brain.journal.commit(
                ledger.edge_made(Edge(Relation.RESTATES_KILL, other, kill.id))
            )


async def _compare(
    brain: Brain, claim: str, near: Mapping[str, float], kills: Sequence[Kill]
) -> None:
    if not near and not kills:
        return
    judging, beliefs = Judging(brain), await ledger.by_claim(brain, [claim, *near])
    ours, tied = beliefs[claim], await _tied_already(brain, [claim])
    text = _wording(ours, claim)
    restated = await judging.restated(text, [kill for kill in kills if kill.id not in tied])
    await brain.journal.commit(
        *(ledger.edge_made(Edge(Relation.RESTATES_KILL, claim, kill.id)) for kill in restated)
    )
    if restated or not _is_comparable(ours):
        return
    others = [
        other
        for other in near
        if beliefs[other] is not ours and _is_comparable(beliefs[other])
        if tied.isdisjoint(wording.id for wording in beliefs[other].wordings)
    ][:_NEIGHBOURS]
    for other in (other for other in others if near[other] >= _REWORDING_FROM):
        if await judging.are_the_same(text, _wording(beliefs[other], other)):
            await brain.journal.commit(ledger.edge_made(Edge(Relation.SAME, claim, other)))
            beliefs = await ledger.by_claim(brain, [claim, *others])
            break
    if brain.settings.beliefs.contradictions:
        with charged_to(Feature.CONTRADICTIONS):
            await _find_contradictions(brain, claim, others, beliefs)


async def _find_contradictions(
    brain: Brain, claim: str, others: Sequence[str], beliefs: Mapping[str, Belief]
) -> None:
    judging, text = Judging(brain), _wording(beliefs[claim], claim)
    for other in others:
        ours, theirs = beliefs[claim], beliefs[other]
        if theirs is ours or not all(b.is_valid and b.is_supported for b in (ours, theirs)):
            continue
        if await judging.contradict(text, _wording(theirs, other)):
            tied = await _tied_already(brain, [wording.id for wording in ours.wordings])
            if tied.isdisjoint(wording.id for wording in theirs.wordings):
                await contradictions.report(brain, ours, theirs)


def _is_comparable(belief: Belief) -> bool:
    is_stated = bool(belief.pieces) and belief.reason != UNSTATED
    return is_stated and not belief.is_narration and not belief.is_only_a_topic
