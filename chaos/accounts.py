"""Look for each input in what the brain holds, and count what is not there exactly once."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from chaos.load import SOURCE, Load
from chaos.rig import Rig

_ALL = "1000000"


class Account(NamedTuple):
    inputs: int
    lost: list[str]
    doubled: list[str]


def settle(rig: Rig, load: Load) -> Account:
    box = rig.box
    box.json("sync")
    events = box.json("event", "query", "--source", SOURCE, "--limit", _ALL)["events"]
    verdicts = box.json("event", "query", "--type", "trade.verdict", "--limit", _ALL)["events"]
    listed = box.json("verdicts", "--limit", _ALL)["verdicts"]
    captured = (note.read_text() for note in (box.vault / "learning").rglob("*.md"))
    claims = [row for row in box.json("claims")["claims"] for _ in range(row["sources"])]
    worded = (text for row in claims for text in [row["text"], *row["rewordings"]])
    found = {
        "event": (load.events, (event["payload"]["number"] for event in events)),
        "event id": (load.events.items(), ((e["payload"]["number"], e["id"]) for e in events)),
        "trade": (load.trades, (event["payload"]["trade_id"] for event in verdicts)),
        "listed trade": (load.trades, (row["trade_id"] for row in listed)),
        "drop": (load.drops, (w for text in captured for w in set(re.findall(r"drop\d+x", text)))),
        # Rewordings share their sources, so a set can show only a loss here.
        "claim": (load.notes, {w for text in worded for w in re.findall(r"note\d+x", text)}),
    }
    lost, doubled = [], []
    for kind, (given, held) in found.items():
        missing, twice = compare(given, held)
        lost += [f"{kind} {item}" for item in missing]
        doubled += [f"{kind} {item}" for item in twice]
    inputs = sum(map(len, (load.events, load.trades, load.drops, load.notes)))
    return Account(inputs, lost, doubled)


def compare(given: Iterable[object], held: Iterable[object]) -> tuple[list[object], list[object]]:
    counts = Counter(held)
    return [item for item in given if not counts[item]], [i for i, n in counts.items() if n > 1]
