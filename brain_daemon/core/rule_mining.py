"""Find simple rules that would have avoided losses, and keep those that hold on later trades."""

import json
import keyword
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.core import expressions
from brain_daemon.core.trades import ENTRY_FIELDS, Outcome
from brain_daemon.core.veto_scores import Score, result

FEWEST_TRADES = 40
MOST_TRADES = 20_000
_FOUND_ON = 0.6
# The best three are tested, at these levels. With nothing to find, one passes in 4% of runs.
_LEVELS = (0.025, 0.01, 0.005)
_SHUFFLES = 4000
_FEWEST_MATCHES = 5
_PAIRED = 12
# A second condition must beat the better one alone by this many standard errors.
_WORTH_A_SECOND_CONDITION = 1.0
_MOST_VALUES = 12
_MAX_VALUE_CHARS = 60
_NEARLY_ALL = 0.9
_TOO_GOOD = 0.95

Mask = NDArray[np.bool_]
Values = NDArray[np.float64]


class PastTrade(NamedTuple):
    entry: Mapping[str, Any]
    outcome: Outcome
    was_seen_open: bool  # If not, some field of its entry may have been written afterwards.


class Suggestion(NamedTuple):
    rule: str
    found_on: Score
    held_on: Score
    p_value: float


class Search(NamedTuple):
    suggestions: list[Suggestion]
    found_on: int
    tested_on: int
    in_dollars: bool
    hindsight_fields: list[str]


@dataclass(frozen=True)
class _Condition:
    text: str
    field: str
    matches: Mask
    strength: float  # On the earlier trades alone.


def search(history: Sequence[PastTrade], searches: int = 1) -> Search:
    """`history` is oldest first. Several `searches` in one run share the chance of a false find."""
    trades = [trade for trade in history if result(*trade.outcome)][-MOST_TRADES:]
    priced = [trade for trade in trades if trade.outcome.pnl is not None]
    in_dollars = len(priced) >= _NEARLY_ALL * len(trades)
    trades = priced if in_dollars else trades
    split = int(len(trades) * _FOUND_ON)
    if len(trades) < FEWEST_TRADES:
        return Search([], split, len(trades) - split, in_dollars, [])
    gains = np.array([t.outcome.pnl if in_dollars else result(*t.outcome) for t in trades], float)
    rows = [expressions.flattened(trade.entry) for trade in trades]
    conditions = [
        _Condition(text, name, matches, _strength(matches[:split], gains[:split]))
        for name in sorted({name for row in rows[:split] for name in row})
        for text, matches in _conditions(name, [row.get(name) for row in rows], split)
    ]
    known_early = _varying([row for t, row in zip(trades, rows, strict=True) if t.was_seen_open])
    hindsight = {
        condition.field
        for condition in conditions
        if condition.field not in known_early and condition.field not in ENTRY_FIELDS
        if _gives_it_away(condition.matches[:split], gains[:split] < 0)
    }
    best = _best([c for c in conditions if c.field not in hindsight], gains[:split])
    found = []
    for condition, level in zip(best, _LEVELS, strict=False):
        later = condition.matches[split:]
        if later.sum() < _FEWEST_MATCHES or gains[split:][later].sum() >= 0:
            continue
        if (p_value := _by_chance(later, gains[split:])) <= level / searches:
            scores = _score(trades[:split], condition.matches), _score(trades[split:], later)
            found.append(Suggestion(condition.text, *scores, p_value))
    return Search(found, split, len(trades) - split, in_dollars, sorted(hindsight))


def _varying(rows: Sequence[Mapping[str, Any]]) -> set[str]:
    """A field that always has one value on open trades is a placeholder for a later one."""
    first = {name: value for row in reversed(rows) for name, value in row.items()}
    return {name for row in rows for name, value in row.items() if value != first[name]}


def _conditions(name: str, values: Sequence[Any], split: int) -> Iterator[tuple[str, Mask]]:
    is_spellable = all(p.isidentifier() and not keyword.iskeyword(p) for p in name.split("."))
    if name in ("id", "ts") or not is_spellable or expressions.fields_named(name) != {name}:
        return
    numbers = np.array([None if isinstance(v, bool) else expressions.number(v) for v in values])
    numbers = numbers.astype(float)
    earlier = numbers[:split][~np.isnan(numbers[:split])]
    if len(earlier) >= _NEARLY_ALL * sum(value is not None for value in values[:split]) > 0:
        if np.mean(np.diff(earlier) > 0) > _NEARLY_ALL if len(earlier) > 1 else True:
            return  # A clock or a counter.
        cuts = np.quantile(earlier, np.linspace(0.1, 0.9, 17), method="nearest")
        for cut in sorted({float(f"{cut:.3g}") for cut in cuts}):
            yield f"{name} >= {cut:.12g}", numbers >= cut
            yield f"{name} <= {cut:.12g}", numbers <= cut
        return
    spelled = [_literal(value) for value in values]
    for literal, _ in Counter(filter(None, spelled[:split])).most_common(_MOST_VALUES):
        yield f"{name} == {literal}", np.array([one == literal for one in spelled])


def _literal(value: Any) -> str:
    """Only what reads back as the same value from a rule in the kill list."""
    if isinstance(value, bool):
        return json.dumps(value)
    if not isinstance(value, str) or not 0 < len(value) <= _MAX_VALUE_CHARS:
        return ""
    is_plain = all(character.isalnum() or character in " _-./:" for character in value)
    return f'"{value.strip().casefold()}"' if is_plain and "  " not in value else ""


def _strength(matches: Mask, gains: Values) -> float:
    """By how many standard errors the matched trades did worse. Zero unless they lost money."""
    count, spread = int(matches.sum()), float(gains.std())
    if not _FEWEST_MATCHES <= count <= len(gains) - _FEWEST_MATCHES or not spread:
        return 0.0
    if gains[matches].sum() >= 0:
        return 0.0
    error = spread * np.sqrt(1 / count + 1 / (len(gains) - count))
    return float((gains[~matches].mean() - gains[matches].mean()) / error)


def _gives_it_away(matches: Mask, lost: Mask) -> bool:
    if lost.all() or not lost.any():
        return False
    return bool(min(matches[lost].mean(), (~matches)[~lost].mean()) >= _TOO_GOOD)


def _best(conditions: Sequence[_Condition], gains: Values) -> list[_Condition]:
    """The strongest first, without those that mostly repeat a stronger one."""
    split = len(gains)

    def shortfall(condition: _Condition) -> float:
        """Half of a losing pair need not lose money by itself."""
        return _strength(condition.matches[:split], gains - gains.mean())

    halves: dict[str, _Condition] = {}
    for condition in sorted(conditions, key=shortfall, reverse=True):
        halves.setdefault(condition.field, condition)
    candidates = list(conditions)
    for one, other in combinations(list(halves.values())[:_PAIRED], 2):
        both = one.matches & other.matches
        strength = _strength(both[:split], gains) - _WORTH_A_SECOND_CONDITION
        candidates.append(_Condition(f"{one.text} and {other.text}", "", both, strength))
    chosen: list[_Condition] = []
    covered = np.zeros(split, bool)
    for candidate in sorted(candidates, key=lambda condition: -condition.strength):
        ours = candidate.matches[:split]
        if candidate.strength <= 0 or len(chosen) == len(_LEVELS):
            break
        # What it adds must lose too, or it would pass on the back of the stronger rule.
        if _strength(ours[~covered], gains[~covered]) > candidate.strength / 2:
            chosen.append(candidate)
            covered |= ours
    return chosen


def _by_chance(matches: Mask, gains: Values) -> float:
    """How often as many trades, drawn at random, do as badly: in dollars, and for their spread.

    By dollars alone, large stakes would stand out by chance. By spread alone, long shots would.
    """
    count, rest = int(matches.sum()), max(1, int((~matches).sum()))
    total, squares = float(gains.sum()), float(gains @ gains)

    def shortfalls(ours: Values) -> tuple[float, float]:
        mean, own_squares = float(ours.sum()) / count, float(ours @ ours)
        others = (total - mean * count) / rest
        variance = (own_squares / count - mean**2) / count
        variance += ((squares - own_squares) / rest - others**2) / rest
        return others - mean, (others - mean) / max(variance, 1e-12) ** 0.5

    seen, as_bad, chance = shortfalls(gains[matches]), [1, 1], np.random.default_rng(0)
    for _ in range(_SHUFFLES):
        drawn = shortfalls(chance.choice(gains, count, replace=False, shuffle=False))
        as_bad = [n + (d >= s - 1e-9) for n, d, s in zip(as_bad, drawn, seen, strict=True)]
        if max(as_bad) > max(_LEVELS) * (1 + _SHUFFLES):  # More draws would change nothing.
            break
    return max(as_bad) / (1 + _SHUFFLES)


def _score(trades: Sequence[PastTrade], matches: Mask) -> Score:
    score = Score()
    for trade, is_veto in zip(trades, matches, strict=False):
        score.add_one(*trade.outcome, is_veto=bool(is_veto))
    return score
