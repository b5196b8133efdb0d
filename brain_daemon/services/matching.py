"""Find the killed beliefs that a text brings back. Every feature that asks this asks `Search`."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property

from brain_daemon.core.entailment import Reading
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import decision, entries, examples, passages, wording
from brain_daemon.core.relapse.decision import Candidate, Scored
from brain_daemon.core.relapse.examples import Repeat
from brain_daemon.core.relapse.nomination import Shortlist
from brain_daemon.core.relapse.passages import Passage
from brain_daemon.core.words import normalise_claim
from brain_daemon.models.architecture import RELAPSE_ADAPTER
from brain_daemon.models.judge import Pairs
from brain_daemon.models.suite import Models
from brain_daemon.services.brain import off_loop
from brain_daemon.services.signals import Progress, unreported

Reader = Callable[[Pairs, str | None], Awaitable[list[Reading]]]
# So many pairs take a minute or two, which is as long as anyone waits.
WHILE_SOMEONE_WAITS = 1500
# The likeliest passages are judged before the rest of a long text has been looked at.
_FIRST_PASSAGES = 24
_PASSAGES_AT_ONCE, _PAIRS_AT_ONCE = 256, 4


class Search:
    """One text's check. If `run` is cancelled, `matches` holds so far, and it can be run again."""

    def __init__(
        self,
        models: Models,
        text: str,
        kills: Sequence[Kill],
        read: Reader | None = None,
        most_judged: int = sys.maxsize,
    ) -> None:
        self._models, self._text, self._kills = models, text, kills
        self._read: Reader = read or models.judge.read
        self._judged, self._most_judged = 0, most_judged
        self._scored: list[Scored] = []
        self._unread: list[Passage] | None = None
        self._cleared: list[Repeat] = []
        self.waiting: list[Candidate] = []  # Nominated and not yet judged, the closest first.
        self.matches: list[Scored] = []
        self.is_complete = False
        self.failure: str | None = None  # Why it went by wording, unless the owner chose that.

    @cached_property
    def passages(self) -> list[Passage]:
        return passages.of_text(self._text)

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self._kills)

    async def run(self, progress: Progress = unreported) -> list[Scored]:
        """Return the matches, the best first. Raises UnavailableError if a model fails."""
        if self._models.why_no_judge or not self._kills:
            return await self.by_wording()
        if self._unread is None:
            await self._prepare()
            await self._nominate(_FIRST_PASSAGES)
        await self._judge(progress)
        while self._unread:
            progress("Reading the text", len(self.passages) - len(self._unread), len(self.passages))
            await self._nominate(_PASSAGES_AT_ONCE)
        await self._judge(progress)
        self.is_complete = not self.waiting
        return self.matches

    async def run_or_go_by_wording(self, progress: Progress = unreported) -> list[Scored]:
        """As `run`, for a caller who needs an answer even if a model fails."""
        try:
            self.failure = self._models.why_judge_is_missing if self._kills else None
            return await self.run(progress)
        except UnavailableError as error:
            self.failure = str(error)
            return await self.by_wording()

    async def by_wording(self) -> list[Scored]:
        """Finish with no model."""

        def find() -> list[Scored]:
            repeats = [r for r in examples.repeats(self.passages, self._kills) if r.is_certain]
            cleared = [repeat for repeat in repeats if not repeat.is_like]
            return [Scored(r.passage, r.kill, 1.0) for r in repeats if r.is_like] + [
                one
                for one in wording.scored(self.passages, self._kills)
                if examples.unless_cleared(Candidate(*one), cleared)
            ]

        self._add(*(await off_loop(find) if self._kills else ()))
        self.waiting, self.is_complete = [], True
        return self.matches

    def _add(self, *found: Scored) -> None:
        if found := tuple(one for one in found if one.score >= decision.POSSIBLE):
            self._scored += found
            self.matches = decision.matches(self._scored)

    async def _prepare(self) -> None:
        """Cut the text up, and settle what the owner's own words settle."""

        def cut() -> tuple[list[Passage], list[Repeat]]:
            found = self._shortlist.likeliest_first(self.passages)
            return found, list(examples.repeats(found, self._kills))

        unread, repeats = await off_loop(cut)
        repeats = [repeat for repeat in repeats if await self._means_its_example(repeat)]
        self._cleared = [repeat for repeat in repeats if not repeat.is_like]
        self._add(*(Scored(r.passage, r.kill, 1.0) for r in repeats if r.is_like))
        if len(unread) == 1 and not self._cleared:  # The belief itself needs no judge.
            said = normalise_claim(self._text)
            same = (
                k
                for k, e in zip(self._kills, self._shortlist.entries, strict=True)
                if e.wording == said
            )
            self._add(*(Scored(unread[0], kill, 1.0) for kill in same))
        self._unread = unread

    async def _means_its_example(self, repeat: Repeat) -> bool:
        texts = repeat.passage.quote, repeat.example
        return repeat.is_certain or examples.say_the_same(
            await self._read([texts, texts[::-1]], None)
        )

    async def _nominate(self, most: int) -> None:
        if not (due := (self._unread or [])[:most]):
            return
        nominator, shortlist = self._models.nominator, self._shortlist
        kills = await nominator.embed([entry.text for entry in shortlist.entries])
        vectors = await nominator.embed([passage.text for passage in due])
        contexts = len({passage.context for passage in self.passages})
        found = await off_loop(shortlist.candidates, due, vectors, kills, self._cleared, contexts)
        self.waiting = sorted([*self.waiting, *found], key=lambda one: -one.closeness)
        self._unread = (self._unread or [])[most:]

    async def _judge(self, progress: Progress) -> None:
        while self.waiting:
            # The closest goes alone, since it often settles the matter.
            front = self.waiting[: _PAIRS_AT_ONCE if self._judged else 1]
            if due := [one for one in front if decision.is_worth_judging(one, self.matches)]:
                if self._judged >= self._most_judged:
                    return
                pairs = [entries.pair(one.passage, entries.describe(one.kill)) for one in due]
                readings = await self._read(pairs, RELAPSE_ADAPTER)
                self._add(*map(decision.scored, due, (one.entailment for one in readings)))
                self._judged += len(due)
                progress("Judging", self._judged, self._judged + len(self.waiting) - len(front))
            del self.waiting[: len(front)]
