"""Fit the weights in `leaning_weights.tsv`, by logistic regression on model-labelled cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.datasets import OWN, json_lines
from brain_daemon.core.world import cues, endings, messages, statements
from brain_daemon.core.world.exchange import exchanges
from brain_daemon.core.world.material import MAIL, MESSAGE, Material
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.ties import Ties
from brain_daemon.models.leaning import FILE

Case = dict[str, Any]
Example = tuple[dict[str, float], bool]
_CASES = Path(__file__).with_name("leaning_cases.jsonl.gz")
_OWNER = ("me@home.example", "Me")
_FEWEST_USES = 3
_PENALTY = 1 / 1.5  # Chosen by leaving out one author's cases at a time.
_SMALLEST_WEIGHT = 0.02
_STEPS, _STEP_SIZE = 1500, 0.002


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _material(number: int, said: Case) -> Material:
    is_own, kind = said["from"] in _OWNER, MAIL if said["kind"] == "mail" else MESSAGE
    other = said.get("with") or (said["to"] if is_own else said["from"].replace(">", ""))
    told = said.get("subject", ""), said["text"], said["from"], other
    return Material(number, kind, _moment(said["at"]), *told, is_own, fields={"with": other})


def _examples(cases: Sequence[Case]) -> Iterator[Example]:
    """Of one author, whose cases share a world. Word of another case is never evidence."""
    said = [(case, source) for case in cases for source in case["sources"] if "text" in source]
    materials = sorted(
        (_material(n, source) for n, (_, source) in enumerate(said)), key=lambda m: m.at
    )
    for case in cases:
        note, written = case["note"], _moment(case["note"]["date"])
        for statement in statements.of_a_note(
            f"# {note['heading'] or note['title']}\n{note['line']}"
        ):
            matter = Matter(statement, note["title"], written)
            newer = [one for one in materials if one.at >= written]
            if about := list(exchanges(matter, newer, Ties(matter, newer))):
                reading = messages.read(about, list(messages.by_the_rules(about)))
                is_its_own = any(said[one.material.id][0] is case for one in reading.exchanges[-3:])
                yield reading.features, case["label"] == "stale" and is_its_own


def _says_so_outright(term: str) -> bool:
    """The cases' authors use "done" mostly as a decoy. That must not teach it to doubt the word."""
    word = term.removeprefix("it ").removeprefix("last ")
    listed = [*(ending.ends for ending in endings.ENDINGS), endings.FINISHES, cues.CANCELS]
    return any(cue.fullmatch(word) for cue in listed)


def _fit(examples: Sequence[Example]) -> dict[str, float]:
    uses = Counter(term for features, _ in examples for term in features)
    terms = sorted(term for term, count in uses.items() if count >= _FEWEST_USES)
    rows = np.array([[features.get(term, 0) for term in terms] for features, _ in examples])
    labels = np.array([is_stale for _, is_stale in examples], float)
    weights, velocity = np.zeros(len(terms)), np.zeros(len(terms))
    floors = np.array([0 if _says_so_outright(term) else -np.inf for term in terms])
    for _ in range(_STEPS):
        slope = rows.T @ (1 / (1 + np.exp(-rows @ weights)) - labels) + _PENALTY * weights
        velocity = 0.9 * velocity - _STEP_SIZE * slope
        weights = np.maximum(weights + velocity, floors)
    return dict(zip(terms, weights.tolist(), strict=True))


def main() -> None:
    cases = json_lines(_CASES)
    worlds = [
        [c for c in cases if c["id"][0] == mark] for mark in sorted({c["id"][0] for c in cases})
    ]
    worlds += map(json_lines, sorted(OWN.glob("truth_tuning_*.jsonl")))
    weights = _fit([example for world in worlds for example in _examples(world)])
    kept = (f"{w:.2f}\t{term}\n" for term, w in weights.items() if abs(w) >= _SMALLEST_WEIGHT)
    FILE.write_text("".join(kept), "utf-8")


if __name__ == "__main__":
    main()
