"""Score verdicts against their trades' outcomes: how often right, and the dollars saved."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

from brain_daemon.core.scoring import wilson

_FEWEST_FOR_AN_INTERVAL = 5


def result(pnl: float | None, won: bool | None) -> int:
    """1 for a win, -1 for a loss, 0 for neither. Money outranks the bot's own word for it."""
    if pnl is not None:
        return (pnl > 0) - (pnl < 0)
    return 0 if won is None else 1 if won else -1


class Share(NamedTuple):
    n: int
    value: float | None
    interval: tuple[float, float] | None  # 95%.

    @classmethod
    def of(cls, part: int, whole: int) -> "Share":
        if not whole:
            return cls(0, None, None)
        return cls(whole, part / whole, wilson(part / whole, whole))


class Sums(NamedTuple):
    n: int = 0
    total: float = 0.0
    squares: float = 0.0

    @classmethod
    def of(cls, values: Iterable[float]) -> "Sums":
        listed = list(values)
        return cls(len(listed), math.fsum(listed), math.fsum(value * value for value in listed))

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.n + other.n, self.total + other.total, self.squares + other.squares)

    def negated(self) -> "Sums":
        return self._replace(total=0.0 - self.total)

    def reach(self, level: float) -> float:
        """How far the total may be off on one side, by Student's t."""
        variance = max(0.0, self.squares - self.total * self.total / self.n) / (self.n - 1)
        return _student(level, self.n - 1) * math.sqrt(variance * self.n)

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.n < _FEWEST_FOR_AN_INTERVAL:
            return None
        return self.total - self.reach(0.975), self.total + self.reach(0.975)


def _student(level: float, freedom: int) -> float:
    """Fisher's expansion of the quantile, within 0.1% from four degrees of freedom on."""
    z = NormalDist().inv_cdf(level)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / float(freedom**power) for power, term in enumerate(terms, 1))


@dataclass
class Score:
    """A warning lets its trade through, so it counts as an approval. Break-even is left out."""

    wins: int = 0
    losses: int = 0
    break_even: int = 0
    right: int = 0
    vetoed_wins: int = 0
    vetoed_losses: int = 0
    saved: Sums = field(default_factory=Sums)  # Over the vetoes whose outcome is in dollars.

    def add(self, count: int, ended: int, pnl: Sums, *, is_veto: bool) -> None:
        """For `count` trades of one result."""
        if not ended:
            self.break_even += count
            return
        wins, losses = (count, 0) if ended > 0 else (0, count)
        self.wins, self.losses = self.wins + wins, self.losses + losses
        self.right += losses if is_veto else wins
        if is_veto:
            self.vetoed_wins += wins
            self.vetoed_losses += losses
            self.saved = self.saved.plus(pnl.negated())

    def add_one(self, pnl: float | None, won: bool | None, *, is_veto: bool) -> None:
        self.add(1, result(pnl, won), Sums.of([] if pnl is None else [pnl]), is_veto=is_veto)

    @property
    def accuracy(self) -> Share:
        return Share.of(self.right, self.wins + self.losses)

    @property
    def always_approve(self) -> Share:
        return Share.of(self.wins, self.wins + self.losses)

    @property
    def vetoes_right(self) -> Share:
        return Share.of(self.vetoed_losses, self.vetoed_wins + self.vetoed_losses)
