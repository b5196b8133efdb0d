"""Recall's quality and speed, through the real daemon's socket."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path
from statistics import median, quantiles

import pysqlite3

from benchmarks import datasets, peer
from benchmarks.datasets import Collection, ndcg_at_10
from benchmarks.measuring import Figure, fresh_brain, share, today
from brain_daemon.core.errors import UsageError
from brain_daemon.core.words import content_words, stem, stems
from tests.support.sandbox import Sandbox, eventually


def locomo(data: Path, peer_python: Path | None) -> Iterator[Figure]:
    collection = datasets.locomo(data)
    with fresh_brain(collection.notes) as brain:
        keywords_after, embedded_after = _index(brain, len(collection.notes))
        found, timings = _ask_all(brain, collection)
    reported, tuning = collection.questions[::2], collection.questions[1::2]
    score, p50 = ndcg_at_10(reported, found), median(timings)
    yield Figure(
        f"LoCoMo nDCG@10, {len(reported)} questions", f"{score:.3f}", "≥ 0.84", score >= 0.84
    )
    yield Figure(f"  the other {len(tuning)}, used for tuning", f"{ndcg_at_10(tuning, found):.3f}")
    yield Figure("  BM25", f"{ndcg_at_10(reported, _bm25(collection)):.3f}")
    p95 = quantiles(timings, n=20)[-1]
    yield Figure("Warm ask, p50 (p95)", f"{p50:.1f} ms ({p95:.1f})", "≤ 15 ms", p50 <= 15)
    yield Figure(
        "Launch to keywords ready", f"{keywords_after:.2f} s", "≤ 2 s", keywords_after <= 2
    )
    yield Figure("Launch to fully embedded", f"{embedded_after:.1f} s")
    if peer_python is None:
        yield Figure("Beside basic-memory", "skipped: no PEER")
        return
    theirs = peer.measure(peer_python, Collection(collection.notes, reported))
    yield Figure("basic-memory nDCG@10", f"{ndcg_at_10(reported, theirs.found):.3f}")
    for what, ours, other, unit, limit in (
        ("warm search p50", p50, theirs.search_ms, "ms", 0.1),
        ("full index", embedded_after, theirs.index_seconds, "s", 0.4),
    ):
        value = f"{other:.1f} {unit} ({ours / other:.3f} ×)"
        yield Figure(
            f"basic-memory's {what} (ours, as a share)",
            value,
            f"≤ {limit} ×",
            ours <= limit * other,
        )


def scifact(data: Path) -> Iterator[Figure]:
    collection = datasets.scifact(data)
    with fresh_brain(collection.notes) as brain:
        _index(brain, len(collection.notes))
        found, _ = _ask_all(brain, collection)
    ours, bm25 = (ndcg_at_10(collection.questions, hits) for hits in (found, _bm25(collection)))
    name = f"SciFact nDCG@10, {len(collection.questions)} claims"
    yield Figure(name, f"{ours:.3f}", f"≥ BM25's {bm25:.3f}", ours >= bm25)


def reranked(data: Path) -> Iterator[Figure]:
    for name, whole in (("LoCoMo", datasets.locomo(data)), ("SciFact", datasets.scifact(data))):
        reported = Collection(whole.notes, whole.questions[::2])
        with fresh_brain(whole.notes) as brain:
            _index(brain, len(whole.notes))
            yield from with_and_without_reranking(brain, name, reported)


def with_and_without_reranking(brain: Sandbox, name: str, asked: Collection) -> Iterator[Figure]:
    plain = ndcg_at_10(asked.questions, _ask_all(brain, asked)[0])
    brain.stop()
    brain.set(retrieval__rerank=True)
    brain.start()
    brain.call("sync")
    found, timings = _ask_all(brain, asked)
    score = f"{plain:.3f} → {ndcg_at_10(asked.questions, found):.3f}"
    yield Figure(f"{name} nDCG@10 with the reranker, {len(asked.questions)} questions", score)
    yield Figure("  ask, p50", f"{median(timings):.0f} ms")


def twins(data: Path | None) -> Iterator[Figure]:
    """Two notes that disagree, asked for by the words they share. Each is the fresh one once."""
    pairs = datasets.json_lines(datasets.OWN / "claim_pairs_held_out.jsonl")
    pairs = [(pair["a"], pair["b"]) for pair in pairs if pair["label"] == "contradict"]
    for loser in ("stale", "superseded"):
        wins = [won for side in (1, -1) for won in _twin_run([p[::side] for p in pairs], loser)]
        yield Figure(f"A fresh, supported note over its {loser} twin", share(sum(wins), len(wins)))
    if data:
        dated = datasets.locomo(data, ending=today())
        with fresh_brain(dated.notes) as brain:
            _index(brain, len(dated.notes))
            found, _ = _ask_all(brain, dated)
        score = ndcg_at_10(dated.questions[::2], found)
        yield Figure(
            "LoCoMo nDCG@10, with each session dated", f"{score:.3f}", "≥ 0.84", score >= 0.84
        )


def _twin_run(pairs: list[tuple[str, ...]], loser: str) -> Iterator[bool]:
    then = today() - timedelta(365 if loser == "stale" else 0)
    with fresh_brain({}) as brain:
        for number, (fresh, twin) in enumerate(pairs):
            brain.note(f"{number}/a.md", "Note", "", claim=fresh, date=today())
            brain.note(f"{number}/b.md", "Note", "", claim=twin, date=then)
        brain.start()
        brain.call("sync")
        for fresh, twin in pairs:
            brain.call("verify", claim=fresh)
            if loser == "superseded":
                with suppress(UsageError):  # The two were merged, which is a loss here.
                    brain.call("supersede", claim=twin, by=fresh)
        for number, (fresh, twin) in enumerate(pairs):
            query = " ".join(word for word in content_words(fresh) if stem(word) in stems(twin))
            paths = [hit["path"] for hit in brain.call("ask", query=query or fresh)["hits"]]
            yield [path for path in paths if path.startswith(f"{number}/")][:1] == [
                f"{number}/a.md"
            ]


def _index(brain: Sandbox, notes: int) -> tuple[float, float]:
    """Seconds from launching the process until keywords, and until vectors, are all there."""
    began = time.perf_counter()
    brain.start()

    def keywords_ready() -> bool:
        status = brain.call("status")
        indexing = any(item["what"] == "notes to index" for item in status["waiting"])
        return status["counts"]["notes"] >= notes and not indexing

    eventually(keywords_ready, 600)
    keywords = time.perf_counter() - began
    counts = brain.call("sync")["counts"]
    assert counts["embedded"] == counts["chunks"], counts
    return keywords, time.perf_counter() - began


def _ask_all(brain: Sandbox, collection: Collection) -> tuple[dict[str, list[str]], list[float]]:
    found, timings = {}, []
    for question in dict(collection.questions):
        began = time.perf_counter()
        reply = brain.call("ask", query=question, limit=10)
        timings.append((time.perf_counter() - began) * 1000)
        assert reply["mode"] == "hybrid", reply["notices"]
        found[question] = [hit["path"] for hit in reply["hits"]]
    return found, timings


def _bm25(collection: Collection) -> dict[str, list[str]]:
    """The baseline: whole notes in FTS5 with the Porter stemmer, and the terms ORed."""
    with closing(pysqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE notes USING fts5 (path UNINDEXED, text, tokenize = porter)"
        )
        db.executemany("INSERT INTO notes VALUES (?, ?)", collection.notes.items())
        sql = "SELECT path FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        terms = {
            q: " OR ".join(f'"{t}"' for t in re.findall(r"\w+", q)) for q, _ in collection.questions
        }
        return {q: [path for [path] in db.execute(sql, [match])] for q, match in terms.items()}
