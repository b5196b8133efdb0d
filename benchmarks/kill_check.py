"""How many rewordings of a killed belief are caught, and how much else is flagged."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.datasets import OWN, json_lines
from benchmarks.measuring import Figure, fresh_brain, share
from brain_daemon.core.words import is_negated

_EVERY_SICK_PAIR = 12
_KINDS = {
    "rewordings": "rewordings caught",
    "opposites": "opposites flagged",
    "different": "other claims flagged",
}


def run(data: Path | None) -> Iterator[Figure]:
    sets = {"held out": OWN / "killed_held_out.jsonl", "tuning": OWN / "killed_tuning.jsonl"}
    if data:
        sets = {"outside set": data / "killed-beliefs.jsonl"} | sets
    for name, path in sets.items():
        yield from _measure(name, path)


def sick(data: Path) -> Iterator[Figure]:
    """Each pair's second sentence is killed, and its first is checked."""
    pairs = json_lines(data / "sick" / "train.jsonl.gz")[::_EVERY_SICK_PAIR]
    flagged = defaultdict[str, list[bool]](list)
    with fresh_brain({}) as brain:
        brain.start()
        for pair in pairs:
            kill_id = brain.call("kill", claim=pair["sentence_B"], why="disproven")["id"]
            is_flagged = bool(brain.call("check", text=pair["sentence_A"])["matches"])
            brain.call("revive", claim=kill_id)
            label, texts = (
                pair["entailment_label"].lower(),
                (pair["sentence_A"], pair["sentence_B"]),
            )
            flagged[label].append(is_flagged)
            if label == "contradiction" and not any(map(is_negated, texts)):
                flagged["contradiction with no negation"].append(is_flagged)
    for label, flags in sorted(flagged.items()):
        yield Figure(f"Kill check, SICK: {label} flagged", share(sum(flags), len(flags)))


def _measure(name: str, path: Path) -> Iterator[Figure]:
    """All of a set's beliefs are on the list at once, so flagging the wrong one counts too."""
    beliefs = json_lines(path)
    asked, flagged, timings = Counter[str](), Counter[str](), []
    with fresh_brain({}) as brain:
        brain.start()
        ids = [
            brain.call("kill", claim=belief["killed"], why="disproven")["id"] for belief in beliefs
        ]
        for belief, kill_id in zip(beliefs, ids, strict=True):
            for kind, text in ((key, text) for key in _KINDS for text in belief[key]):
                began = time.perf_counter()
                reply = brain.call("check", text=text)
                timings.append((time.perf_counter() - began) * 1000)
                assert reply["method"] == "judge", reply["notices"]
                matched = [match["id"] for match in reply["matches"]]
                asked[kind] += 1
                flagged[kind] += kill_id in matched if kind == "rewordings" else bool(matched)
    for kind, label in _KINDS.items():
        rate = flagged[kind] / asked[kind]
        target, met = ("≥ 90%", rate >= 0.9) if kind == "rewordings" else ("≤ 5%", rate <= 0.05)
        yield Figure(
            f"Kill check, {name}: {label}",
            share(flagged[kind], asked[kind]),
            target,
            met,
        )
    yield Figure(f"  warm check against {len(beliefs)} kills, p50", f"{median(timings):.0f} ms")
