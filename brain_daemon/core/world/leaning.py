"""Which way the latest messages on a matter lean, by weights that were fitted to their wording.

No list of phrases holds all the ways to say "done", or all the ways to seem to.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from brain_daemon.core.words import fold, stem
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Passage
from brain_daemon.core.world.vocabulary import topics_of

Weights = Mapping[str, float]
_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|[$€£]?\d[\d,.:]*|[?!]")
_MESSAGES = 3


class Reading(NamedTuple):
    """What the rules made of some messages, and the messages themselves."""

    exchanges: Sequence[Exchange]
    finding: Finding | None

    @property
    def features(self) -> dict[str, float]:
        latest = self.exchanges[-_MESSAGES:]
        wording = {
            term for one in latest for p in one.material.passages[:20] for term in _terms(one, p)
        }
        closing = {f"last {word}" for word in _TOKEN.findall(fold(latest[-1].material.text))[:80]}
        scale = 4 / math.sqrt(len(wording) + len(closing) + 10)
        return dict.fromkeys(wording | closing, scale) | dict.fromkeys(self._signs(latest), 0.5)

    def _signs(self, latest: Sequence[Exchange]) -> Iterator[str]:
        matter, found = latest[0].matter, self.finding
        kind = (
            "open"
            if matter.is_open
            else "dated"
            if matter.days
            else "priced"
            if matter.sums
            else "state"
        )
        ruled = "none" if found is None else "behind" if found.change else "matching"
        yield from ("=bias", f"={kind}", f"=rules {ruled}", f"={kind} rules {ruled}")
        if found:
            named = any(
                p.quote == found.quote and one.names_it(p) for one in latest for p in one.passages
            )
            yield from (f"=rules {found.change}", f"=rules {ruled} named {named}")
            yield f"=rules {ruled} last {found.material is latest[-1].material}"
        shared = frozenset().union(*(one.tie.what for one in latest))
        yield f"=shares {min(len(shared), 3)}"
        own = matter.topics & latest[-1].tie.of_interest
        covered = round(3 * len(own & shared) / len(own)) if own else "all"
        yield from (f"=covers {covered}", f"=covers {covered} rules {ruled}")
        if found and found.change:
            foreign = topics_of(found.quote) - matter.all_topics
            is_shared = bool(topics_of(found.quote) & own)
            yield f"=foreign {min(len(foreign), 4)} shared {is_shared} {len(latest) > 1}"
        yield f"=close {any(one.tie.is_close for one in latest)}"
        yield f"=accepted {any(one.is_accepted for one in latest)}"
        yield f"=refused {any(one.is_refused for one in latest)}"
        said = [p for one in latest for p in one.passages]
        has_ours = any(matter.has_a_figure_of(p.facts) for p in said)
        has_other = any(
            (p.facts.days and matter.days) or (p.facts.sums and matter.sums) for p in said
        )
        yield f"={kind} figure {has_ours} {has_other}"

    def odds(self, weights: Weights) -> float:
        """The logarithm of the odds that the statement is behind."""
        return sum(weights.get(name, 0) * value for name, value in self.features.items())

    def most_telling(self, weights: Weights) -> tuple[Exchange, Passage] | None:
        said = [(one, p) for one in self.exchanges[-_MESSAGES:] for p in one.passages]
        return max(
            said,
            key=lambda pair: (
                not pair[1].is_subject and len(pair[1].text.split()) > 2,
                sum(weights.get(term, 0) for term in set(_terms(*pair)))
                + pair[0].names_it(pair[1]),
            ),
            default=None,
        )


def _terms(exchange: Exchange, passage: Passage) -> Iterator[str]:
    """Words and pairs, with the statement's own as `_`. A passage that names it counts again."""
    words = _TOKEN.findall(fold(passage.text))
    words = ["0" if word[-1] in "0123456789,.:" else word for word in words]
    words = ["_" if stem(word) in exchange.matter.all_topics else word for word in words]
    yield from words
    yield from map(" ".join, pairwise(["^", *words]))
    yield from (f"~{word[-3:]}" for word in words if word.endswith(("ed", "ing", "n't", "'ll")))
    if exchange.names_it(passage):
        yield from (f"it {word}" for word in words)
        yield from (f"it ~{word[-2:]}" for word in words if word.endswith(("ed", "ng", "'t", "ll")))
