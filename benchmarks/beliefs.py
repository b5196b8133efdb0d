"""How well narration is marked, and rewordings and contradictions are told from other pairs."""

from collections import Counter
from collections.abc import Iterator

from benchmarks.datasets import OWN, json_lines
from benchmarks.measuring import Figure, fresh_brain, share
from brain_daemon.core.wording import plain


def run() -> Iterator[Figure]:
    for part in ("held_out", "tuning"):
        yield from _narration(part)
        yield from _pairs(part)


def _narration(part: str) -> Iterator[Figure]:
    labels = {
        plain(row["text"]): row["label"] for row in json_lines(OWN / f"narration_{part}.jsonl")
    }
    with fresh_brain({}) as brain:
        for number, text in enumerate(labels):
            brain.note(f"{number}.md", "Note", claim=text)
        marked = [row["text"] for row in brain.json("claims", "--state", "session")["claims"]]
    rightly = sum(labels[text] == "session" for text in marked)
    met = bool(marked) and rightly >= 0.95 * len(marked)
    yield Figure(f"Narration, {part}: precision", share(rightly, len(marked)), "≥ 95%", met)
    yield Figure("  recall", share(rightly, list(labels.values()).count("session")))


def _pairs(part: str) -> Iterator[Figure]:
    """All of a set's claims are in one ledger, so each must also find its partner."""
    pairs = json_lines(OWN / f"claim_pairs_{part}.jsonl")
    with fresh_brain({}) as brain:
        for number, text in enumerate(pair[side] for pair in pairs for side in "ab"):
            brain.note(f"{number}.md", "Note", claim=text)
        brain.json("sync")
        rows = brain.json("claims", "--all")["claims"]
        opposed = [set(item["claims"]) for item in brain.json("review")["items"]]
    belief = {text: row["id"] for row in rows for text in (row["text"], *row["rewordings"])}
    asked, found = Counter(pair["label"] for pair in pairs), Counter[tuple[str, str]]()
    for pair in pairs:
        both = {belief[plain(pair[side])] for side in "ab"}
        found[pair["label"], "merged" if len(both) == 1 else "flagged" * (both in opposed)] += 1
    for label, name in (
        ("same", "rewordings"),
        ("contradict", "contradictions"),
        ("neither", "other pairs"),
    ):
        for what in ("merged", "flagged"):
            yield Figure(
                f"Claim pairs, {part}: {name} {what}", share(found[label, what], asked[label])
            )
