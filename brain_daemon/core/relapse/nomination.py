"""Choose the few pairs of a passage and a kill that the judge should read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import examples, thresholds
from brain_daemon.core.relapse.decision import Candidate
from brain_daemon.core.relapse.entries import describe, tokens_of
from brain_daemon.core.relapse.examples import Repeat
from brain_daemon.core.relapse.passages import Passage
from brain_daemon.core.words import one_line, stems

_Vectors = NDArray[np.float32]
# Closeness is the nominator's cosine, plus these for the heading's words and for a rare word.
_WHOLE_HEADING, _RARE_WORD = 0.15, 0.05
# The judge is unreliable on pairs that have little to do with each other, and a long text gives
# it many chances to err. So the closeness that it takes rises with each doubling of the text.
_NEAR_IN_PROSE, _NEAR_IN_CODE, _A_DOUBLING, _NEAR_IN_A_LONG_TEXT = 0.35, 0.39, 0.035, 0.46
# Of the kills near one stretch of text: how many, and how far behind the nearest.
_MOST, _MARGIN = 4, 0.16
# A sentence's nearest kill is read from here on, whatever its neighbours are nearer to.
_CLOSE = 0.42
_PLAINLY_ABOUT = 0.5


class Shortlist:
    """Ranks passages against one list of kills."""

    def __init__(self, kills: Sequence[Kill]) -> None:
        self.kills = kills
        self.entries = [describe(kill) for kill in kills]
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        self._by_rare_word: dict[str, list[int]] = defaultdict(list)
        for at, entry in enumerate(self.entries):
            for word in entry.heading_stems:
                self._by_stem[word].append(at)
            for word in entry.rare_words:
                self._by_rare_word[word].append(at)
        self._watching = [at for at, entry in enumerate(self.entries) if entry.watched]
        self._limiting = [at for at, entry in enumerate(self.entries) if entry.thresholds]

    def shared_words(self, passage: Passage) -> dict[int, float]:
        """Return what a passage's own words add to its closeness to each kill. Needs no model."""
        found: dict[int, float] = defaultdict(float)
        for word in stems(passage.text):
            for at in self._by_stem.get(word, ()):
                found[at] += _WHOLE_HEADING / len(self.entries[at].heading_stems)
        tokens = tokens_of(passage.text).split()
        for at in {at for word in tokens for at in self._by_rare_word.get(word, ())}:
            found[at] += _RARE_WORD
        return found

    def likeliest_first(self, passages: Sequence[Passage]) -> list[Passage]:
        """Order passages for a reader who may be cut short. A request often follows a paste."""
        ranked = sorted(passages, key=lambda p: max(self.shared_words(p).values(), default=0))
        return ranked[::-1]

    def candidates(
        self,
        passages: Sequence[Passage],
        vectors: _Vectors,
        kill_vectors: _Vectors,
        cleared: Sequence[Repeat] = (),
        contexts: int = 1,
    ) -> list[Candidate]:
        """Return the pairs to judge, given the nominator's vector for each passage and kill.

        `contexts` is how many different ones the whole text has.
        """
        # Not by `@`, which would leave the threads of NumPy's BLAS spinning beside the judge's.
        closeness, by_context = np.einsum("pv,kv->pk", vectors, kill_vectors), defaultdict(list)
        for row, passage in enumerate(passages):
            by_context[passage.context].append(row)
            for at, added in self.shared_words(passage).items():
                closeness[row, at] += added
            for repeat in (repeat for repeat in cleared if repeat.covers(passage)):
                closeness[row, self.kills.index(repeat.kill)] = 0
        found = (
            examples.unless_cleared(candidate, cleared)
            for rows in by_context.values()
            for candidate in self._nearest(
                [passages[row] for row in rows], closeness[rows], contexts
            )
        )
        return [
            one
            for one in found
            if one and not thresholds.stays_within(one.passage, describe(one.kill).thresholds)
        ]

    def _nearest(
        self, passages: Sequence[Passage], closeness: _Vectors, contexts: int
    ) -> Iterator[Candidate]:
        """Yield the candidates among passages that share one context."""
        least = _NEAR_IN_CODE if passages[0].is_code else _NEAR_IN_PROSE
        near = min(least + _A_DOUBLING * math.log2(contexts), _NEAR_IN_A_LONG_TEXT)
        best = closeness.max(axis=0)
        floor = max(near, best.max() - _MARGIN)
        chosen = {int(at) for at in np.argsort(-best)[:_MOST] if best[at] >= floor}
        chosen |= {int(row.argmax()) for row in closeness if row.max() >= max(near, _CLOSE)}
        places = {at: passage for passage in passages for at in self._always(passage)}
        places |= {at: passages[int(closeness[:, at].argmax())] for at in chosen}
        # Sentences that are each plainly about another kill would confuse the judge together.
        leads = {
            int(row.argmax()): passage
            for passage, row in sorted(
                zip(passages, closeness, strict=True), key=lambda p: p[1].max()
            )
            if row.max() >= _PLAINLY_ABOUT and passage.text != passage.context
        }
        for at, passage in leads.items() if len(leads) > 1 else ():
            context = passage.context
            for other in (other for other in leads.values() if other.text not in passage.text):
                context = context.replace(other.text, "")
            places[at] = replace(passage, context=one_line(context))
        for at, passage in places.items():
            yield Candidate(passage, self.kills[at], float(best[at]))

    def _always(self, passage: Passage) -> Iterator[int]:
        """Yield the kills whose watched word or address it has, or whose threshold it crosses."""
        tokens = tokens_of(passage.text)
        yield from (at for at in self._watching if self.entries[at].watched_in(tokens))
        for address in (word for word in tokens.split() if word.startswith("0x")):
            yield from self._by_rare_word.get(address, ())
        for at in self._limiting if passage.changed_numbers else ():
            if thresholds.crosses(passage, self.entries[at].thresholds):
                yield at
