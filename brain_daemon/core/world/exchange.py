"""A message as it bears on one statement: its passages on that matter, and how it was answered."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from brain_daemon.core.words import stem
from brain_daemon.core.world import cues
from brain_daemon.core.world.material import MAIL, Material, Passage
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.mood import Mood, mood
from brain_daemon.core.world.ties import Tie, Ties
from brain_daemon.core.world.vocabulary import names_another_thing, qualified

_SAME_TALK = timedelta(hours=12)
_ANSWERED_WITHIN = timedelta(days=4)
_SHORT_SENTENCES = 9
_ANSWER_CHARS = 200


@dataclass(frozen=True)
class Exchange:
    matter: Matter
    material: Material
    tie: Tie
    answer: Material | None

    def names_it(self, passage: Passage) -> bool:
        """By more than the other party's name."""
        return bool(self.tie.of_interest & passage.stems) or self.matter.has_a_figure_of(
            passage.facts
        )

    @cached_property
    def passages(self) -> list[Passage]:
        """A short message is of one matter. In a long one, only what names it and what follows."""
        every = self.material.passages
        named = [bool(self.matter.all_topics & p.stems) or self.names_it(p) for p in every]
        is_short = len(every) <= _SHORT_SENTENCES
        near = [p for at, p in enumerate(every) if is_short or any(named[max(0, at - 2) : at + 1])]
        kept = [p for p in near if not self._is_of_something_else(p)]
        # A subject line quotes less well than the text, and that of a reply is an old one.
        is_a_reply = re.match(r"(?i)(?:re|fwd?):", self.material.subject)
        return [p for p in kept if not p.is_subject] + [
            p for p in kept if p.is_subject and not is_a_reply
        ]

    def _is_of_something_else(self, passage: Passage) -> bool:
        matter, numbered = self.matter, passage.facts.references
        if matter.references and numbered and matter.references.isdisjoint(numbered):
            return any(len(ours) == len(other) for ours in matter.references for other in numbered)
        if matter.has_a_figure_of(passage.facts):
            return False
        if self._is_of_a_namesake(passage):
            return True
        if len(self.tie.what & passage.stems) > 1 or "statement of work" in passage.text.lower():
            return False
        is_loose = not self.tie.is_close or not self.tie.what & passage.stems
        has_its_own = names_another_thing(matter.topics, passage.stems)
        return names_another_thing(passage.stems, matter.all_topics) and (is_loose or has_its_own)

    def _is_of_a_namesake(self, passage: Passage) -> bool:
        """The login bug is not the search bug."""
        known = self.material.stems | set(map(stem, self.material.party_words))
        ours = qualified(self.matter.text)
        lacking = {noun for first, noun in ours if first not in known}
        is_named = any(first in self.material.stems for first, noun in ours if noun in lacking)
        return not is_named and any(
            noun in lacking and first not in self.matter.all_topics and not passage.is_subject
            for first, noun in qualified(passage.text)
        )

    @cached_property
    def _answer(self) -> str:
        return self.answer.text[:_ANSWER_CHARS].replace("\u2019", "'") if self.answer else ""

    @cached_property
    def is_refused(self) -> bool:
        return bool(cues.NO.search(self._answer))

    @cached_property
    def is_accepted(self) -> bool:
        return bool(cues.YES.search(self._answer)) and not self.is_refused

    @cached_property
    def is_acknowledged(self) -> bool:
        return bool(cues.THANKS.search(self._answer)) and not cues.STILL_OPEN.search(self._answer)

    @cached_property
    def is_denied(self) -> bool:
        return bool(
            re.match(r"(?i)\W*(?:nope|no\b(?! prob| worr)|not\b(?! one| a )|still)", self._answer)
        )

    def holds(self, passage: Passage, at: int) -> bool:
        """Is this how things will be: said outright, or proposed and accepted?"""
        found = mood(passage.text, at)
        return found != Mood.DENIED and (found != Mood.UNSURE or self.is_accepted)

    def uses(self, cue: re.Pattern[str]) -> Iterator[tuple[Passage, re.Match[str]]]:
        for passage in self.passages:
            yield from ((passage, found) for found in cue.finditer(passage.text))

    def says(self, cue: re.Pattern[str]) -> Passage | None:
        return next((p for p, at in self.uses(cue) if self.holds(p, at.start())), None)


def exchanges(matter: Matter, messages: Sequence[Material], ties: Ties) -> Iterator[Exchange]:
    """Those that are about it, or that carry on a talk which was. `messages` are in time order."""
    last: dict[str, Exchange] = {}
    for at, material in enumerate(messages):
        tie, before = ties.of(material), last.get(material.thread)
        carries_on = before is not None and (
            material.kind == MAIL
            or (before.tie.is_same and material.at - before.material.at <= _SAME_TALK)
            or cues.TAKES_BACK.search(material.text)
        )
        if tie.is_same or (carries_on and not tie.is_another):
            answers = (
                later
                for later in messages[at + 1 :]
                if later.thread == material.thread and later.speaker != material.speaker
                if later.at - material.at <= _ANSWERED_WITHIN
            )
            last[material.thread] = Exchange(matter, material, tie, next(answers, None))
            yield last[material.thread]
