"""How one claim stands to another, or to a text. What the judge reads is logged, and read once."""

from collections.abc import Sequence
from dataclasses import dataclass

from brain_daemon.core import relations
from brain_daemon.core.assertions import Assertion
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.kill_match import Reading
from brain_daemon.core.kills import Kill
from brain_daemon.core.relations import Likeness, Shape
from brain_daemon.core.words import text_hash
from brain_daemon.services import matching
from brain_daemon.services.brain import Brain
from brain_daemon.store import marks


@dataclass(frozen=True)
class Judging:
    brain: Brain

    async def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        keys = [text_hash("\n".join(pair))[:32] for pair in pairs]
        known = await self.brain.journal.read(marks.readings, keys)
        if not all(key in known for key in keys):
            known = dict(zip(keys, await self.brain.models.judge.read(pairs), strict=True))
            judged = {"model": self.brain.models.judge.files.model.repo, "readings": known}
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
        embedder = self.brain.models.built_in
        if not await matching.score_of(Assertion(said), claim, embedder, self.read, is_name=False):
            return False
        return relations.are_at_peace(await self._both_ways(said, claim))

    async def refutes(self, said: str, claim: str) -> bool:
        """`said` is a sentence of prose, which may well say more than the claim's opposite."""
        if not relations.speaks_to(*await self._shapes(claim, said)):
            return False
        return relations.is_refuted((await self._both_ways(said, claim))[0])

    async def restated(self, claim: str, kills: Sequence[Kill]) -> list[Kill]:
        """The kills that this claim brings back. With no judge, those that it does by wording."""
        models = self.brain.models
        if models.why_no_judge:
            found = matching.by_wording(claim, kills)
        else:
            found = await matching.by_judge(
                claim, kills, models.built_in, self.read, matching.UNLIMITED
            )
        return [kill for kill in kills if kill.id in found.marks]

    async def _shapes(self, ours: str, theirs: str) -> tuple[Shape, Shape, Likeness]:
        one, other, embedder = Shape.of(ours), Shape.of(theirs), self.brain.models.built_in
        return one, other, await matching.likeness(one.words, other.words, embedder)

    async def _both_ways(self, ours: str, theirs: str) -> list[Reading]:
        return await self.read([(ours, theirs), (theirs, ours)])
