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
from brain_daemon.models.architecture import ADAPTERS, JUDGE, NOMINATOR, STOCK_LABELS
from brain_daemon.models.nominator import NominatorNetwork
from brain_daemon.models.tensors import Floats
from scripts.training import cases, fitting
from scripts.training.cases import Entry
from scripts.training.network import Network, published

_RATE, _PAIRS_A_STEP = 5e-4, 20
_FIRST_ADAPTED_LAYER = 3
_WRONG_KILLS_FOR_RELAPSES, _WRONG_KILLS_FOR_OTHERS = 4500, 2000
_SHARE_WITHOUT_REASON, _SHARE_WORD_FOR_WORD, _SHARE_AMID_OTHER_TEXT = 0.25, 0.25, 0.06


class Example(NamedTuple):
    passage: Passage
    kill: Kill
    is_relapse: bool


class _Nearness:
    def __init__(self) -> None:
        network = NominatorNetwork(published(NOMINATOR)[1].parent)
        self._vector = cache(lambda text: network.embed([text])[0])
        self._passages = cache(passages.of_text)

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
        for case in chance.sample(mirror.cases, min(2, len(mirror.cases))):
            yield from ((case.text, mirror.kill, True), (case.text, entry.kill, False))
        relapses = [case.text for case in entry.cases if case.is_relapse]
        yield from ((text, mirror.kill, False) for text in chance.sample(relapses, 2))


def examples(chance: random.Random) -> list[Example]:
    nearness, projects = _Nearness(), defaultdict(list)
    others: dict[str, list[cases.Case]] = defaultdict(list)
    for entry in cases.entries():
        projects[entry.project].append(entry)
    for project, case in cases.everyday():
        others[project] += [case] if passages.of_text(case.text) else []
    found, wrong = [], defaultdict(list)
    for project, entries in projects.items():
        prose = [c.text for c in others[project] if "\n" not in c.text and c.style != "shell"]
        for text, kill, is_relapse in (one for e in entries for one in _own(e, prose, chance)):
            found.append(Example(nearness.nearest(text, kill)[1], kill, is_relapse))
        texts = [(c, e) for e in entries for c in e.cases] + [(c, None) for c in others[project]]
        for case, own in texts:
            near = ((*nearness.nearest(case.text, e.kill), e.kill) for e in entries if e is not own)
            wrong[case.is_relapse].append(max(near, key=lambda one: one[0]))
    for is_relapse, count in ((True, _WRONG_KILLS_FOR_RELAPSES), (False, _WRONG_KILLS_FOR_OTHERS)):
        hardest = sorted(wrong[is_relapse], key=lambda one: -one[0])[:count]
        found += [Example(passage, kill, is_relapse=False) for _, passage, kill in hardest]
    return found


def _sometimes_bare(kill: Kill, chance: random.Random) -> Kill:
    """Now and then drop the reason of a heading that can stand alone, as many owners do."""
    is_bare = len(kill.claim.split()) > 4 and chance.random() < _SHARE_WITHOUT_REASON
    return replace(kill, why=chance.choice(["", "lost", "it did not work"])) if is_bare else kill


def train() -> None:
    chance, network = random.Random(0), Network(JUDGE, _FIRST_ADAPTED_LAYER)
    encoded = [
        (
            network.tokenizer.encode(*pair(passage, describe(_sometimes_bare(kill, chance)))).ids,
            label,
        )
        for passage, kill, label in examples(chance)
    ]
    encoded.sort(key=lambda one: len(one[0]) + 3 * chance.random())
    # The two batches of a step take the same time, as they are of like length.
    steps = [encoded[at : at + _PAIRS_A_STEP] for at in range(0, len(encoded) - 1, _PAIRS_A_STEP)]
    chance.shuffle(steps)
    batches = [step[half::2] for step in steps for half in (0, 1)]
    print(
        f"{len(encoded)} pairs, {sum(label for _, label in encoded)} of them relapses", flush=True
    )
    pooler = [torch.tensor(network.tensors[f"pooler.dense.{of}"]) for of in ("weight", "bias")]
    head = {
        name: torch.tensor(network.tensors[name][STOCK_LABELS], requires_grad=True)
        for name in ("classifier.weight", "classifier.bias")
    }

    def loss_of(batch: Sequence[tuple[list[int], bool]]) -> torch.Tensor:
        pooled = functional.gelu(functional.linear(network.encode([i for i, _ in batch]), *pooler))
        logits = functional.linear(pooled, *head.values())
        odds = logits[:, 1] - logits[:, ::2].logsumexp(1)
        labels = torch.tensor([float(label) for _, label in batch])
        return functional.binary_cross_entropy_with_logits(odds, labels)

    weights = [*network.adapter.values(), *head.values()]
    fitting.fit(
        weights, batches, loss_of, _RATE, lambda: network.save(ADAPTERS / "relapse.npz", **head)
    )
