"""Fuse keyword and vector scores into one ranking of notes.

Scaled scores are summed. Rank fusion would throw away how far ahead a hit is, and loses to
keywords alone.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class ChunkScore(NamedTuple):
    note_id: int
    chunk_id: int
    score: float


class Ranked(NamedTuple):
    note_id: int
    chunk_id: int | None  # None when only the note as a whole matched, by its name or tags.
    score: float  # From 0 to 1, and comparable within one query only.


def rank(
    note_keywords: Mapping[int, float],
    chunk_keywords: Sequence[ChunkScore],
    chunk_cosines: Sequence[ChunkScore],
    cosine_floor: float,
) -> list[Ranked]:
    """Best first. A chunk at or under `cosine_floor` is unrelated to the query."""
    related = [hit for hit in chunk_cosines if hit.score > cosine_floor]
    lowest = max(cosine_floor, min((hit.score for hit in chunk_cosines), default=0.0) - 0.01)
    signals = [
        signal for signal in (_scaled(chunk_keywords, 0), _scaled(related, lowest)) if signal
    ]

    totals: dict[int, float] = defaultdict(float)
    chunk_totals: dict[tuple[int, int], float] = defaultdict(float)
    best_note = max(note_keywords.values(), default=0.0)
    for note_id, score in note_keywords.items():
        totals[note_id] += score / best_note
    for signal in signals:
        best: dict[int, float] = {}
        for hit in signal:
            best[hit.note_id] = max(best.get(hit.note_id, 0.0), hit.score)
            chunk_totals[hit.note_id, hit.chunk_id] += hit.score
        for note_id, score in best.items():
            totals[note_id] += score

    best_chunk = dict(sorted(chunk_totals, key=chunk_totals.__getitem__))
    most = len(signals) + bool(note_keywords)
    ranked = [Ranked(note, best_chunk.get(note), total / most) for note, total in totals.items()]
    return sorted(ranked, key=lambda hit: (-hit.score, hit.note_id))


def _scaled(hits: Sequence[ChunkScore], zero: float) -> list[ChunkScore]:
    top = max((hit.score for hit in hits), default=0.0)
    return [ChunkScore(note, chunk, (score - zero) / (top - zero)) for note, chunk, score in hits]
