"""Fuse keyword and vector scores into one ranking of notes.

Scaled scores are summed. Rank fusion would throw away how far ahead a hit is, and loses to
keywords alone.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from brain_daemon.core.beliefs import Belief, Status
from brain_daemon.core.evidence import Posterior, weight

# A note's id, a chunk's id and a score. Plain tuples: a query handles hundreds of them.
ChunkScore = tuple[int, int, float]

# Age and doubt only decide between notes that are about as relevant: at their floors, a note that
# is the only answer still comes first.
_RECENCY_FLOOR = 0.88
_BELIEF_FLOOR, _BELIEF_CEILING = 0.88, 1.1
_RETIRED = 0.6
_CHUNKS_KEPT = 3
_OUT_OF_ITS_TIME = 0.77
_LOGITS_TO_HALVE = 4
_ONE_FRESH_SOURCE = Posterior(2, 1).trust


class Ranked(NamedTuple):
    note_id: int
    chunk_id: int | None  # None when only the note as a whole matched, by its name or tags.
    score: float  # From 0 to 1, and comparable within one query only.
    matched: list[tuple[int, float]]  # Its best few chunks, with their scores.


def recency(day: str, today: date, half_life: float) -> float:
    return _RECENCY_FLOOR + (1 - _RECENCY_FLOOR) * weight(day, today, half_life)


def timeliness(nearness: float) -> float:
    """For a question that names a day or a month."""
    return _OUT_OF_ITS_TIME + (1 - _OUT_OF_ITS_TIME) * nearness


def rereading(shortfall: float) -> float:
    """For a note that the reranker puts this many logits behind its best."""
    return float(2 ** (-shortfall / _LOGITS_TO_HALVE))


def credence(belief: Belief | None, *, is_stray: bool) -> float:
    """A note that makes no claim stands level with one whose claim has one fresh source."""
    if is_stray or (belief and belief.status == Status.DEPRECATED):
        factor = _RETIRED
    elif belief is None or belief.is_narration:
        factor = 1.0
    elif belief.status == Status.KILLED:
        factor = _BELIEF_FLOOR  # No lower, for its hit carries the disproof.
    else:
        gain = 0.6 * (belief.posterior.trust - _ONE_FRESH_SOURCE)
        factor = min(_BELIEF_CEILING, max(_BELIEF_FLOOR, 1 + gain))
    return factor / _BELIEF_CEILING


def rank(
    note_keywords: Mapping[int, float],
    chunk_keywords: Sequence[ChunkScore],
    chunk_cosines: Sequence[ChunkScore],
    cosine_floor: float,
    limit: int,
) -> list[Ranked]:
    """Chunks come best first, and so do the notes. A cosine up to the floor means unrelated."""
    # The last neighbour's cosine is as good as none: any chunk that was not fetched may have it.
    lowest = max(cosine_floor, chunk_cosines[-1][2] - 0.01) if chunk_cosines else 0.0
    signals = [
        (hits, zero)
        for hits, zero in ((chunk_keywords, 0.0), (chunk_cosines, lowest))
        if hits and hits[0][2] > zero
    ]
    best_note = max(note_keywords.values(), default=0.0)
    totals = {note: score / best_note for note, score in note_keywords.items()}
    chunk_totals: dict[int, dict[int, float]] = defaultdict(dict)
    for hits, zero in signals:
        span, counted = hits[0][2] - zero, set()
        for note, chunk, score in hits:
            if (scaled := (score - zero) / span) <= 0:
                break
            of_note = chunk_totals[note]
            of_note[chunk] = of_note.get(chunk, 0.0) + scaled
            if note not in counted:
                counted.add(note)
                totals[note] = totals.get(note, 0.0) + scaled

    most, ranked = len(signals) + bool(note_keywords), []
    for note in sorted(totals, key=totals.__getitem__, reverse=True)[:limit]:
        matched = sorted(chunk_totals[note].items(), key=lambda chunk: -chunk[1])[:_CHUNKS_KEPT]
        ranked.append(
            Ranked(note, matched[0][0] if matched else None, totals[note] / most, matched)
        )
    return ranked
