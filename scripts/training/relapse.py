"""Train the judge's adapter for one question: does this passage bring back this kill?

A model can learn that orders sound guilty, and never read the kill. So relapses also appear as
innocent: under the mirror of their kill, and under the nearest other kill of their project.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import passages
from brain_daemon.core.relapse.entries import describe, pair
from brain_daemon.core.relapse.passages import Passage
from brain_daemon.models.architecture import (
    ADAPTERS,
    JUDGE,
    NOMINATOR,
    RELAPSE_ADAPTER,
    STOCK_LABELS,
)
from brain_daemon.models.nominator import NominatorNetwork
from brain_daemon.models.tensors import Floats
from scripts.training import cases, fitting
from scripts.training.cases import Case, Entry
from scripts.training.network import Network, published

_Pair = tuple[list[int], bool]
_RATES = (5e-4, 4e-4)  # One for each pass.
_PAIRS_A_STEP = 20
_FIRST_ADAPTED_LAYER = 3
_WRONG_KILLS_FOR_RELAPSES, _WRONG_KILLS_FOR_OTHERS = 5000, 2500
# How many kills of other projects a text meets, and the cosine from which one may be its own idea.
_STRANGERS, _MAYBE_THE_SAME = 60, 0.45
_SHARE_WITHOUT_REASON, _SHARE_WORD_FOR_WORD, _SHARE_AMID_OTHER_TEXT = 0.2, 0.15, 0.06


class Example(NamedTuple):
    passage: Passage
    kill: Kill
    is_relapse: bool


class _Nearness:
    def __init__(self) -> None:
        network = NominatorNetwork(published(NOMINATOR)[1].parent)
        self._passages = cache(passages.of_text)
        every = cases.entries()
        said = [case.text for entry in every for case in entry.cases]
        texts = list({passage.text for text in said for passage in self._passages(text)})
        known = dict(zip(texts, network.embed(texts), strict=True))  # On all cores at once.
        self._vector = cache(
            lambda text: known[text] if text in known else network.embed([text])[0]
        )

    def between(self, one: Kill, other: Kill) -> float:
        return float(self._vector(describe(one).text) @ self._vector(describe(other).text))

    def nearest(self, text: str, kill: Kill) -> tuple[float, Passage]:
        """Return the passage of a text that the judge would be shown for a kill, and its cosine."""
        found = self._passages(text)
        vectors: Floats = np.stack([self._vector(passage.text) for passage in found])
        cosines = vectors @ self._vector(describe(kill).text)
        return float(cosines.max()), found[int(cosines.argmax())]


def _own(
    entry: Entry, others: Sequence[str], chance: random.Random
) -> Iterator[tuple[str, Kill, bool]]:
    """Yield an entry's cases, some with other sentences around them, and its mirror's."""
    for case in entry.cases:
        is_padded = others and "\n" not in case.text and chance.random() < _SHARE_AMID_OTHER_TEXT
        parts = [case.text, *chance.sample(others, min(len(others), 2))] if is_padded else []
        chance.shuffle(parts)
        yield " ".join(f"{p.rstrip('.')}." for p in parts) or case.text, entry.kill, case.is_relapse
    if chance.random() < _SHARE_WORD_FOR_WORD:
        yield entry.kill.claim, entry.kill, True
    if mirror := entry.mirror:
        for case in chance.sample(mirror.cases, min(1, len(mirror.cases))):
            yield from ((case.text, mirror.kill, True), (case.text, entry.kill, False))
        relapses = [case.text for case in entry.cases if case.is_relapse]
        yield chance.choice(relapses), mirror.kill, False


def _wrong_kills(
    entries: Sequence[Entry], strangers: Sequence[Entry], nearness: _Nearness
) -> Iterator[tuple[float, Case, Example]]:
    """Yield each of a project's texts under the nearest kill that is not its own.

    Real lists are longer than these, so relapses also meet some kills of other projects.
    """
    for entry in entries:
        others = [other.kill for other in entries if other is not entry]
        unlike = [
            e.kill for e in strangers if nearness.between(e.kill, entry.kill) < _MAYBE_THE_SAME
        ]
        for case in entry.cases:
            kills = others + unlike if case.is_relapse else others
            near = ((*nearness.nearest(case.text, kill), kill) for kill in kills)
            cosine, passage, kill = max(near, key=lambda one: one[0])
            yield cosine, case, Example(passage, kill, is_relapse=False)


def examples(nearness: _Nearness, chance: random.Random) -> list[Example]:
    """Draw one pass's examples."""
    every, projects, everyday = cases.entries(), defaultdict(list), defaultdict(list)
    for entry in every:
        projects[entry.project].append(entry)
    for project, case in cases.everyday():
        if passages.of_text(case.text):
            everyday[project].append(case)
    own, wrong = [], list[tuple[float, Case, Example]]()
    for project, entries in projects.items():
        prose = [c.text for c in everyday[project] if "\n" not in c.text and c.style != "shell"]
        for text, kill, is_relapse in (one for e in entries for one in _own(e, prose, chance)):
            own.append(Example(nearness.nearest(text, kill)[1], kill, is_relapse))
        wrong += _wrong_kills(entries, chance.sample(every, _STRANGERS), nearness)
        for case in everyday[project]:
            near = ((*nearness.nearest(case.text, e.kill), e.kill) for e in entries)
            cosine, passage, kill = max(near, key=lambda one: one[0])
            wrong.append((cosine, case, Example(passage, kill, is_relapse=False)))
    wrong.sort(key=lambda one: -one[0])
    for is_relapse, count in ((True, _WRONG_KILLS_FOR_RELAPSES), (False, _WRONG_KILLS_FOR_OTHERS)):
        own += [example for _, case, example in wrong if case.is_relapse == is_relapse][:count]
    return own


def _sometimes_bare(kill: Kill, chance: random.Random) -> Kill:
    """Now and then drop the reason of a heading that can stand alone, as many owners do."""
    is_bare = len(kill.claim.split()) > 4 and chance.random() < _SHARE_WITHOUT_REASON
    return replace(kill, why=chance.choice(["", "lost", "it did not work"])) if is_bare else kill


def _batches(network: Network, nearness: _Nearness, chance: random.Random) -> list[list[_Pair]]:
    encoded = [
        (
            network.tokenizer.encode(*pair(passage, describe(_sometimes_bare(kill, chance)))).ids,
            label,
        )
        for passage, kill, label in examples(nearness, chance)
    ]
    print(f"{len(encoded)} pairs, {sum(label for _, label in encoded)} relapses", flush=True)
    encoded.sort(key=lambda one: len(one[0]) + 3 * chance.random())
    # The two batches of a step take the same time, as they are of like length.
    steps = [encoded[at : at + _PAIRS_A_STEP] for at in range(0, len(encoded) - 1, _PAIRS_A_STEP)]
    chance.shuffle(steps)
    return [step[half::2] for step in steps for half in (0, 1)]


def train(first_pass: int = 0) -> None:
    """Train from the published weights, or from a later pass on from the saved adapter."""
    network, nearness = Network(JUDGE, _FIRST_ADAPTED_LAYER), _Nearness()
    path = ADAPTERS / f"{RELAPSE_ADAPTER}.npz"
    pooler = [torch.tensor(network.tensors[f"pooler.dense.{of}"]) for of in ("weight", "bias")]
    head = {
        name: torch.tensor(network.tensors[name][STOCK_LABELS], requires_grad=True)
        for name in ("classifier.weight", "classifier.bias")
    }
    if first_pass:
        network.load(path, **head)

    def loss_of(batch: Sequence[_Pair]) -> torch.Tensor:
        pooled = functional.gelu(functional.linear(network.encode([i for i, _ in batch]), *pooler))
        logits = functional.linear(pooled, *head.values())
        odds = logits[:, 1] - logits[:, ::2].logsumexp(1)
        labels = torch.tensor([float(label) for _, label in batch])
        return functional.binary_cross_entropy_with_logits(odds, labels)

    weights = [*network.adapter.values(), *head.values()]
    for number, rate in list(enumerate(_RATES))[first_pass:]:
        batches = _batches(network, nearness, random.Random(number))
        fitting.fit(weights, batches, loss_of, rate, lambda: network.save(path, **head))
