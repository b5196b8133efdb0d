"""Evidence: what counts as one source, how its weight decays, and the posterior that it gives."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

DECAYED_BELOW = 0.35
FOR, AGAINST, UNCOUNTED = 1, -1, 0


class Role(StrEnum):
    """In what capacity a note, or the owner, speaks to a claim."""

    NOTE = "note"
    HYPOTHESIS = "hypothesis"
    ABANDONED = "abandoned hypothesis"
    FINDING = "finding"
    UNCONFIRMED = "unconfirmed finding"
    VERIFICATION = "verification"
    CONTRADICTION = "contradiction"


class Evidence(NamedTuple):
    """One note's word on one claim. Several of these may turn out to be one source."""

    claim: str
    note: str  # The note's identity. For the owner's word, a name that stands in for one.
    polarity: int
    role: str
    date: str
    is_verified: bool  # `date` is when the owner last checked it, not when it was written.
    url: str | None  # Canonical.
    fingerprint: str | None  # Of the text.
    source_type: str
    domain: str | None
    is_narration: bool


class Source(NamedTuple):
    """Notes that share an identity, a URL or their text. Together they count once."""

    pieces: Sequence[Evidence]
    date: str
    polarity: int

    @classmethod
    def of(cls, pieces: Sequence[Evidence]) -> "Source":
        # A repeat of a source is no news, so only the owner's check can make it younger.
        verified = [piece.date for piece in pieces if piece.is_verified]
        day = max(verified) if verified else min(piece.date for piece in pieces)
        # One that is cited both ways counts against, which is the safe side.
        return cls(pieces, day, min(piece.polarity for piece in pieces))

    @property
    def url(self) -> str | None:
        return next((piece.url for piece in self.pieces if piece.url), None)


class Posterior(NamedTuple):
    alpha: float
    beta: float

    @property
    def confidence(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    @property
    def trust(self) -> float:
        alpha, beta = self
        total = alpha + beta
        return alpha / total - math.sqrt(alpha * beta / (total**2 * (total + 1)))


def independent_sources(pieces: Iterable[Evidence]) -> list[Source]:
    counted = [piece for piece in pieces if piece.polarity != UNCOUNTED]
    if len(counted) == 1:  # Nearly always.
        return [Source(counted, counted[0].date, counted[0].polarity)]
    keys = [(piece.note, piece.url, piece.fingerprint) for piece in counted]
    return [Source.of([counted[at] for at in group]) for group in sharing_a_key(keys)]


def sharing_a_key(keys: Sequence[Sequence[str | None]]) -> list[list[int]]:
    """Group the positions that share any key, directly or through others."""
    leaders = list(range(len(keys)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    holders: dict[str, int] = {}
    for at, own in enumerate(keys):
        for key in filter(None, own):
            first, second = sorted((leader(at), leader(holders.setdefault(key, at))))
            leaders[second] = first
    groups: dict[int, list[int]] = {}
    for at in range(len(keys)):
        groups.setdefault(leader(at), []).append(at)
    return list(groups.values())


@lru_cache(maxsize=8192)
def weight(day: str, today: date, half_life: float) -> float:
    age = max(0, (today - date.fromisoformat(day)).days)
    return math.pow(2, -age / half_life)


def posterior(sources: Iterable[Source], today: date, half_life: float) -> Posterior:
    alpha = beta = 1.0
    for source in sources:
        if source.polarity == FOR:
            alpha += weight(source.date, today, half_life)
        else:
            beta += weight(source.date, today, half_life)
    return Posterior(alpha, beta)
