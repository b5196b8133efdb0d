"""How one claim stands to another, or to a text. What the judge reads is logged, and read once."""

from collections.abc import Sequence
from dataclasses import dataclass

from brain_daemon.core import entailment, relations
from brain_daemon.core.entailment import Overlap, Reading, key_words
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse.decision import Scored
from brain_daemon.core.relations import Likeness, Shape
from brain_daemon.core.words import text_hash
from brain_daemon.models.architecture import adapter_version
from brain_daemon.models.judge import Pairs
from brain_daemon.services.brain import Brain
from brain_daemon.services.matching import Search
from brain_daemon.store import marks


@dataclass(frozen=True)
class Judging:
    brain: Brain

    async def read(self, pairs: Pairs, adapter: str | None = None) -> list[Reading]:
        """Return the judge's readings, from the log if they are there."""
        judge, version = self.brain.models.judge, [adapter_version(adapter)] if adapter else []
        keys = [text_hash("\n".join([*version, *pair]))[:32] for pair in pairs]
        known = await self.brain.journal.read(marks.readings, keys)
        if new := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
            read = dict(zip(new, await judge.read(list(new.values()), adapter), strict=True))
            known |= read
            judged = {"model": " ".join([judge.files.model.repo, *version]), "readings": read}
            await self.brain.journal.commit(NewEvent(Kind.JUDGED, judged))
        return [known[key] for key in keys]

    async def are_the_same(self, ours: str, theirs: str) -> bool:
        if not relations.may_be_the_same(ours, theirs):
            return False
        # From the shorter to the longer first, which fails sooner and spares the other reading.
        shorter, longer = sorted((ours, theirs), key=len)
        if not relations.is_entailed((await self.read([(shorter, longer)]))[0]):
            return False
        return relations.is_entailed((await self.read([(longer, shorter)]))[0])

    async def contradict(self, ours: str, theirs: str) -> bool:
        if not relations.are_worth_comparing(Shape.of(ours), Shape.of(theirs)):
            return False
        if not relations.may_contradict(*await self._shapes(ours, theirs)):
            return False
        return relations.contradict_each_other(await self._both_ways(ours, theirs))

    async def supports(self, said: str, claim: str) -> bool:
        if not relations.may_support(said, claim):
            return False
        ours, theirs = key_words(claim), key_words(said)
        overlap = Overlap.of(ours, theirs, await self._likeness(ours, theirs))
        if not any(overlap.kept):
            return False
        to_claim, from_claim = readings = await self._both_ways(said, claim)
        return entailment.asserts(to_claim, from_claim, overlap) and relations.are_at_peace(
            readings
        )

    async def refutes(self, said: str, claim: str) -> bool:
        """`said` is a sentence of prose, which may well say more than the claim's opposite."""
        if not relations.speaks_to(*await self._shapes(claim, said)):
            return False
        return relations.is_refuted((await self._both_ways(said, claim))[0])

    async def relapses(self, text: str, kills: Sequence[Kill]) -> list[Scored]:
        """Return the kill check's matches, the possible ones too."""
        return await Search(self.brain.models, text, kills, self.read).run()

    async def restated(self, claim: str, kills: Sequence[Kill]) -> list[Kill]:
        """Return the kills that this claim surely brings back."""
        return [one.kill for one in await self.relapses(claim, kills) if one.is_sure]

    async def _shapes(self, ours: str, theirs: str) -> tuple[Shape, Shape, Likeness]:
        one, other = Shape.of(ours), Shape.of(theirs)
        return one, other, await self._likeness(one.words, other.words)

    async def _likeness(self, ours: Sequence[str], theirs: Sequence[str]) -> Likeness:
        """Return the cosine of each of our words with each of theirs."""
        if not ours or not theirs:
            return {}
        vectors = await self.brain.models.built_in.sentences([*ours, *theirs])
        cosines = vectors[: len(ours)] @ vectors[len(ours) :].T
        return {
            (a, b): float(cosines[i, j]) for i, a in enumerate(ours) for j, b in enumerate(theirs)
        }

    async def _both_ways(self, ours: str, theirs: str) -> list[Reading]:
        return await self.read([(ours, theirs), (theirs, ours)])
