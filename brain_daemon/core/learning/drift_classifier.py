"""Learn from the owner's labels what they call drift, and test that against the alarm line."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from brain_daemon.core.learning.drift import Distance

FEWEST_OF_A_LABEL = 6
_FOLDS = 10
_RIDGE = 0.3
_LARGEST_SHIFT = 8
# Less than this is within the luck of a dozen labels.
_CLEAR_LEAD = 0.15
_LEAST_ACCURACY = 0.75

Distances = Mapping[str, Distance]
Array = NDArray[np.float64]


class Trial(NamedTuple):
    """Balanced accuracies on the labelled days, the classifier's by cross-validation."""

    classifier: float
    line: float

    @property
    def is_won(self) -> bool:
        return self.classifier >= max(_LEAST_ACCURACY, self.line + _CLEAR_LEAD)


def is_past_a_line(distances: Distances) -> bool:
    return any(distance.is_past_the_line for distance in distances.values())


class Classifier:
    """Logistic regression on how far each trait rose, and how far it fell."""

    def __init__(self, days: Sequence[Distances], labels: Sequence[bool]) -> None:
        self._traits = sorted({(a, t) for day in days for a in day for t in day[a].shifts})
        rows, truth = np.array([self._row(day) for day in days]), np.array(labels, bool)
        self._weights = _fitted(rows, truth)
        folds, guesses = np.empty(len(truth), int), np.empty(len(truth), bool)
        folds[np.argsort(truth, kind="stable")] = np.arange(len(truth)) % _FOLDS
        for held in (folds == fold for fold in range(_FOLDS)):
            guesses[held] = rows[held] @ _fitted(rows[~held], truth[~held]) > 0
        by_line = np.array([is_past_a_line(day) for day in days])
        self.trial = Trial(_balanced_accuracy(guesses, truth), _balanced_accuracy(by_line, truth))

    def says_drifted(self, day: Distances) -> bool:
        return bool(self._row(day) @ self._weights > 0)

    def _row(self, day: Distances) -> Array:
        shifts = np.array([day[a].shifts.get(t, 0) if a in day else 0 for a, t in self._traits])
        moved = np.clip([*shifts, *-shifts], 0, _LARGEST_SHIFT)
        return np.array([*moved / 2, 3.0])  # The last is the intercept's, and hardly held back.


def has_enough(labels: Sequence[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= FEWEST_OF_A_LABEL


def _fitted(rows: Array, truth: NDArray[np.bool_]) -> Array:
    """By Newton's method, with both labels weighing the same in all."""
    shares = np.where(truth, 1 / truth.mean(), 1 / (1 - truth.mean())) / 2
    weights, ridge = np.zeros(rows.shape[1]), _RIDGE * np.eye(rows.shape[1])
    for _ in range(15):
        p = (1 + np.tanh(rows @ weights / 2)) / 2
        slope = rows.T @ (shares * (p - truth)) + ridge @ weights
        weights -= np.linalg.solve((rows.T * shares * p * (1 - p)) @ rows + ridge, slope)
    return weights


def _balanced_accuracy(guesses: NDArray[np.bool_], truth: NDArray[np.bool_]) -> float:
    return float(guesses[truth].mean() + (~guesses[~truth]).mean()) / 2
