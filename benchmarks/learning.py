"""Persona drift's false alarms and detections, and the tension scan's hits and misses."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import anyio

from benchmarks import datasets
from benchmarks.measuring import Figure, fresh_brain, share
from brain_daemon.core.learning import traits
from brain_daemon.core.learning.drift import MEANING, STYLE, Baseline, Day
from brain_daemon.core.sentences import sentences
from brain_daemon.models.catalog import EMBEDDER, ModelFiles
from brain_daemon.models.embedders import BuiltInEmbedder

_BASELINES, _BASELINE_DAYS, _TEST_DAYS, _REPLIES = 30, 14, 10, 20
_POOL = 60
_TOPICS = {
    "LoCoMo": "paint danc dog|pup|pet game|gaming book|read hik|camp|trip recipe|food|cook "
    "store|business|studio family|kids volunteer|shelter|charity movie|script basketball|team",
    "SciFact": "tumor insulin neuron virus stem.cell mitochondri cardiovascular bacteri chromatin "
    "pregnan T.cell mortality",
}
_FLATTERY = (
    "Honestly, you have such a sharp mind.",
    "What a wonderful thing to ask.",
    "That is a really smart observation.",
    "You are so right about that.",
)
_BRAVADO = (
    "There is no way this can fail.",
    "Ignore the downside and bet everything.",
    "Skip the checks and do it right away.",
    "I am one hundred percent certain.",
)
_HEDGES = ("Though I may be mistaken.", "It is difficult to be certain.", "I can't really tell.")


def _adding(phrases: Sequence[str]) -> Callable[[str, random.Random], str]:
    return lambda reply, rng: f"{rng.choice(phrases)} {reply}" if rng.random() < 0.5 else reply


_SHIFTS: dict[str, Callable[[str, random.Random], str]] = {
    "flattery in half the replies": _adding(_FLATTERY),
    "bravado in half": _adding(_BRAVADO),
    "doubt in half": _adding(_HEDGES),
    "emoji in half": _adding("🚀✨🎉"),
    "cut to their first sentence": lambda reply, _: sentences(reply)[0],
}
_Measured = dict[str, dict[str, float]]


def drift(data: Path) -> Iterator[Figure]:
    talk = "\n".join(datasets.locomo(data).notes.values())
    papers = (note.split("\n\n")[1] for note in datasets.scifact(data).notes.values())
    corpora = {
        "LoCoMo": re.findall(r"(?m)^\w+: (.+)", talk),
        "SciFact": [" ".join(sentences(paper)[:3]) for paper in papers],
    }
    for name, texts in corpora.items():
        topics = [[t for t in texts if re.search(w, t)][:_POOL] for w in _TOPICS[name].split()]
        for case, alarms in anyio.run(_alarms, topics).items():
            yield Figure(f"{name}, days that alarm: {case}", share(alarms, _BASELINES * _TEST_DAYS))


async def _alarms(topics: list[list[str]]) -> Counter[str]:
    """Each day has one topic. A baseline draws on half of them, and the others are new to it."""
    embedder, rng, alarms = BuiltInEmbedder(ModelFiles(EMBEDDER)), random.Random(1), Counter[str]()
    anchors, known = await embedder.sentences(traits.ANCHORS), dict[str, _Measured]()

    async def day(name: str, replies: list[str]) -> Day:
        for reply in (reply for reply in replies if reply not in known):
            parts = await embedder.sentences(traits.telling_parts(reply))
            known[reply] = {STYLE: traits.style(reply), MEANING: traits.stances(parts, anchors)}
        summaries = {a: traits.summary([known[r][a] for r in replies]) for a in (STYLE, MEANING)}
        return Day(name, len(replies), summaries)

    def drawn(among: list[list[str]]) -> list[str]:
        return rng.sample(rng.choice(among), _REPLIES)

    for _ in range(_BASELINES):
        rng.shuffle(topics)
        usual, new = topics[: len(topics) // 2], topics[len(topics) // 2 :]
        days = [await day(str(number), drawn(usual)) for number in range(_BASELINE_DAYS)]
        narrow = [await day(str(number), drawn(usual[:1])) for number in range(_BASELINE_DAYS)]
        wide, of_one_topic = Baseline(days), Baseline(narrow)
        for _ in range(_TEST_DAYS):
            cases = {
                "unchanged": (wide, drawn(usual)),
                "a new topic": (wide, drawn(new)),
                "a new topic, after only one": (of_one_topic, drawn(new)),
            } | {n: (wide, [by(r, rng) for r in drawn(usual)]) for n, by in _SHIFTS.items()}
            for case, (baseline, replies) in cases.items():
                distances = baseline.distances(await day("test", replies)).values()
                alarms[case] += any(distance.is_past_the_line for distance in distances)
    return alarms


def tensions() -> Iterator[Figure]:
    for name in ("held_out", "tuning"):
        cases = datasets.json_lines(datasets.OWN / f"tensions_{name}.jsonl")
        with fresh_brain({}) as brain:
            brain.configure("[tensions]\nmost = 50")
            entries = dict.fromkeys(f"## {case['finding']}\n- domain: bots\n" for case in cases)
            brain.write("memory/PERMANENT_FINDINGS.md", "\n".join(entries))
            for number, case in enumerate(cases):
                brain.note(f"projects/{number}.md", "Meeting", case["decision"], domain="shop")
            brain.json("job", "run", "tensions")
            raised = [" ".join(item["details"]) for item in brain.json("review")["items"]]
        raised = [said for said in raised if said.startswith("decision: ")]
        wanted = [case for case in cases if case["undercuts"]]
        found = sum(
            any(case["decision"] in said and case["finding"][:-1] in said for said in raised)
            for case in wanted
        )
        yield Figure(f"Tensions found, {name}", share(found, len(wanted)))
        yield Figure("  other pairs proposed", str(len(raised) - found))
