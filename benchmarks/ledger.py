"""The ledger on public data: false contradictions, the forecast arithmetic, and 25,000 claims."""

import csv
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import datasets
from benchmarks.measuring import Figure, fresh_brain, seconds, share, today
from brain_daemon.core import scoring
from brain_daemon.core.grammar import is_statement
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import claim_id
from tests.support.sandbox import Sandbox, eventually

_CLAIMS = 25_000
_NEW_NOTES = 20
_PUBLISHED_BRIER = 0.220106


def _is_claim_sized(sentence: str) -> bool:
    return 5 <= len(sentence.split()) <= 30 and sentence.endswith(".")


def real_vault(data: Path) -> Iterator[Figure]:
    """It has no `claim:` fields, so each statement that only one of its notes makes gets one."""
    said = Counter(
        sentence
        for text in datasets.hub_notes(data)
        for sentence in set(sentences(split_frontmatter(text)[1]))
        if _is_claim_sized(sentence) and is_statement(sentence) and "http" not in sentence
    )
    with fresh_brain({}) as brain:
        for number, claim in enumerate(sorted(s for s in said if said[s] == 1)):
            brain.note(f"{number}.md", "Note", claim=claim)
        brain.start()
        counts = brain.call("sync")["counts"]
        flagged = brain.call("review", kind="contradiction")["items"]
        beliefs = brain.call("claims", all=True)["claims"]
    claims = counts["claims"]
    yield Figure("Real vault: contradictions raised, for each claim", share(len(flagged), claims))
    yield Figure("  claims merged into another", share(claims - len(beliefs), claims))
    narration = sum(belief["durability"] == "session" for belief in beliefs)
    yield Figure("  marked as narration", share(narration, len(beliefs)))
    yield from (Figure(f"    {item['summary']}", "") for item in flagged)


def forecasts(data: Path) -> Iterator[Figure]:
    with (data / "forecasts-538" / "nfl_games.csv").open() as file:
        rows = csv.DictReader(file)
        record = [scoring.Graded(float(row["prob1"]), float(row["prob1_outcome"])) for row in rows]
    brier = scoring.brier(record) or 0
    name = f"Brier of {len(record)} published forecasts, a tie as 0.5"
    yield Figure(name, f"{brier:.6f}", f"= {_PUBLISHED_BRIER}", round(brier, 6) == _PUBLISHED_BRIER)

    with fresh_brain({}) as brain:
        brain.start()
        for number, (p, outcome) in enumerate(record):
            made = brain.call("predict", claim=f"Side 1 wins game {number}", p=p, by=str(today()))
            brain.call(
                "resolve", id=made["id"], outcome={1.0: "yes", 0.0: "no"}.get(outcome, "void")
            )
        ours = brain.call("calibration")
    decided = [(p, outcome) for p, outcome in record if outcome != 0.5]
    expected = _by_numpy(decided)
    for key, value in expected.items():
        name = f"  through the socket, {ours['n']} graded, {ours['void']} void: {key}"
        yield Figure(
            name, f"{ours[key]:.6f}", f"= NumPy's {value:.6f}", abs(ours[key] - value) < 1e-9
        )


def _by_numpy(record: list[tuple[float, float]]) -> dict[str, float]:
    p, outcome = np.array(record).T
    brier, edges = float(np.mean((p - outcome) ** 2)), np.linspace(0, 1, 11)
    gaps, _ = np.histogram(p, edges, weights=p - outcome)
    return {"brier": brier, "skill": 1 - brier / outcome.var(), "ece": np.abs(gaps).sum() / len(p)}


def _write_claims(brain: Sandbox, data: Path) -> None:
    """One note for each of 25,000 sentences of SciFact's abstracts, dated over two years."""
    papers = datasets.json_lines(data / "scifact" / "corpus.jsonl.gz")
    said = (sentence.strip() for paper in papers for sentence in paper["abstract"])
    claims = list({claim_id(s): s for s in said if _is_claim_sized(s)}.values())
    assert len(claims) >= _CLAIMS, len(claims)
    for number, claim in enumerate(claims[:_CLAIMS]):
        day = today() - timedelta(number % 730)
        brain.note(f"learning/d{number % 20}/{number}.md", "Note", "", claim=claim, date=day)


def vitals(data: Path) -> Iterator[Figure]:
    """With no model, since the vitals use none."""
    with fresh_brain({}) as brain:
        _write_claims(brain, data)
        brain.set(retrieval__mode="keyword")
        brain.start()
        count = brain.call("sync")["counts"]["claims"]
        for word in ("cells", "patients", "protein", "risk", "mice"):
            brain.call("ask", query=word, limit=1000)
        brain.call("sync")
        times = [seconds(partial(brain.call, "health")) for _ in range(10)]
        in_use = brain.call("health")["beliefs"]["in_use"]
        name = f"Vitals of {count:,} claims, {in_use:,} in use: worst of 10 (p50)"
        yield Figure(name, f"{max(times):.2f} s ({median(times):.2f})", "≤ 1 s", max(times) <= 1)
        for job in ("canary", "backup"):
            took = seconds(partial(brain.call, "run_job", name=job))
            yield Figure(f"  the {job} job", f"{took:.1f} s")


def scale(data: Path) -> Iterator[Figure]:
    with fresh_brain({}) as brain:
        _write_claims(brain, data)
        brain.start()
        took = seconds(lambda: brain.call("sync"))
        count = brain.call("status")["counts"]["claims"]
        yield Figure(f"{count:,} claims from nothing: indexed and compared", f"{took:.0f} s")
        decay = max(seconds(lambda: brain.call("run_job", name="decay")) for _ in range(5))
        yield Figure("  the decay job, worst of 5", f"{decay:.2f} s", "≤ 2 s", decay <= 2)

        # SciFact's claims are written about these abstracts, so each has close neighbours.
        new = datasets.json_lines(data / "scifact" / "claims_train.jsonl.gz")
        brain.call("kill", claim="Vitamin C cures the common cold", why="trials")
        brain.call("check", text="Colds are cured by vitamin C")
        brain.call("sync")
        fresh = (row["claim"] for row in new[::8])
        waits = [seconds(partial(_process, brain, claim)) for claim in islice(fresh, _NEW_NOTES)]
        name = f"  one new note, fully processed, worst of {_NEW_NOTES} (p50)"
        yield Figure(name, f"{max(waits):.2f} s ({median(waits):.2f})", "≤ 2 s", max(waits) <= 2)
        asks = [seconds(partial(brain.call, "ask", query=row["claim"])) for row in new[:100]]
        yield Figure("  warm ask, p50", f"{median(asks) * 1000:.0f} ms")
        for method in ("status", "claims"):
            yield Figure(f"  {method}", f"{seconds(partial(brain.call, method)):.2f} s")
        for job in ("backfill", "promote"):
            took = seconds(partial(brain.call, "run_job", name=job))
            yield Figure(f"  the {job} job", f"{took:.1f} s")


def _process(brain: Sandbox, claim: str) -> None:
    """Until it is in the ledger, compared, embedded and screened: nothing at all waits."""
    brain.note(f"learning/new/{claim_id(claim)[:8]}.md", "Note", claim=claim)

    def is_compared() -> bool:
        last = brain.call("query_events", type="claims.compared", limit=1)["events"]
        return claim_id(claim) in last[0]["payload"]["claims"]

    eventually(is_compared)
    eventually(lambda: not brain.call("status")["waiting"])
