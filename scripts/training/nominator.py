"""Train the nominator's adapter: a relapse must lie nearer to its kill than to any other."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import torch
from torch.nn import functional

from brain_daemon.core.relapse import passages
from brain_daemon.core.relapse.entries import describe
from brain_daemon.models.architecture import ADAPTERS, NOMINATOR
from scripts.training import cases, fitting
from scripts.training.network import Network

_PASSES, _RATE = 2, 2e-3
_KILLS_A_BATCH = 12
_SHARPNESS = 20
# The cosine that a relapse must beat, and that an everyday text must stay under.
_NOTHING_NEAR = 0.3


class _Text(NamedTuple):
    passages: list[list[int]]
    kill: int  # Its place among the batch's kills. An everyday text's is one past the last.


class _Batch(NamedTuple):
    kills: list[list[int]]
    topics: list[int]  # A kill and its mirror have the same.
    texts: list[_Text]


def _encode(network: Network, texts: Sequence[list[int]]) -> torch.Tensor:
    """In groups of like length, which spares the padding."""
    order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    groups = (order[at : at + 20] for at in range(0, len(order), 20))
    vectors = torch.cat([network.encode([texts[at] for at in group]) for group in groups])
    return vectors[torch.tensor(order).argsort()]


def _batches(network: Network, chance: random.Random) -> Iterator[_Batch]:
    """Yield a project's kills, with a part of its texts at a time."""
    everyday = cases.everyday()

    def tokens(text: str) -> list[int]:
        return list(network.tokenizer.encode(text).ids)

    for project, group in groupby(cases.entries(), lambda entry: entry.project):
        entries = list(group)
        chance.shuffle(entries)
        lists = max(1, len(entries) // _KILLS_A_BATCH)
        for own in (entries[at::lists] for at in range(lists)):
            kills = [(topic, one) for topic, e in enumerate(own) for one in (e, e.mirror) if one]
            texts = [(case.text, len(kills)) for where, case in everyday if where == project] + [
                (case.text, at)
                for at, (_, entry) in enumerate(kills)
                for case in entry.cases
                if case.is_relapse
            ]
            cut = [_Text([tokens(p.text) for p in passages.of_text(t)], at) for t, at in texts]
            chance.shuffle(cut)
            for half in (cut[::2], cut[1::2]):
                yield _Batch(
                    [tokens(describe(entry.kill).text) for _, entry in kills],
                    [topic for topic, _ in kills],
                    [text for text in half if text.passages],
                )


def _loss(network: Network, batch: _Batch) -> torch.Tensor:
    vectors = _encode(network, [ids for text in batch.texts for ids in text.passages])
    cosines = vectors @ _encode(network, batch.kills).T
    parts = cosines.split([len(text.passages) for text in batch.texts])
    scores = functional.pad(
        torch.stack([part.amax(0) for part in parts]), (0, 1), value=_NOTHING_NEAR
    )
    wanted, topics = (
        torch.tensor([text.kill for text in batch.texts]),
        torch.tensor([*batch.topics, -1]),
    )
    # A kill's mirror is on its topic. Telling the two apart is the judge's work.
    is_mirror = (topics[wanted, None] == topics) & (wanted[:, None] != torch.arange(len(topics)))
    return functional.cross_entropy(scores.masked_fill(is_mirror, -1) * _SHARPNESS, wanted)


def train() -> None:
    network, chance = Network(NOMINATOR, first_adapted_layer=0), random.Random(0)
    batches = []
    for _ in range(_PASSES):
        one_pass = list(_batches(network, chance))
        batches += chance.sample(one_pass, len(one_pass))
    weights, path = list(network.adapter.values()), ADAPTERS / "nominator.npz"
    fitting.fit(weights, batches, partial(_loss, network), _RATE, partial(network.save, path))
