"""Speed at 500, 6,571 and 50,000 notes, and with a million events."""

import random
import shutil
import tarfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import cast

import anyio
import psutil
import pysqlite3

from benchmarks import datasets, peer
from benchmarks.datasets import Collection
from benchmarks.footprint import megabytes
from benchmarks.measuring import Figure, fresh_brain, seconds
from brain_daemon.core.chunking import Chunk
from brain_daemon.core.events import Channel, NewEvent
from brain_daemon.core.sentences import sentences
from brain_daemon.models.catalog import EMBEDDER, ModelFiles
from brain_daemon.models.minilm import MiniLm
from brain_daemon.store import event_log, vector_scan
from brain_daemon.store.database import Connection
from brain_daemon.store.index import Index
from tests.support.sandbox import Sandbox, eventually

_SMALL, _LARGE, _CHUNKS, _EVENTS = 500, 50_000, 100_000, 1_000_000
_SAVES = 20
_WHILE_INDEXING_SECONDS = 60
_EVENTS_AT_ONCE = 20_000


def questions(data: Path) -> list[str]:
    """About the Hub, in its commonest words, and about the papers that fill the largest vault."""
    own = datasets.hub_questions()
    return [*own, *(claim for claim, _ in datasets.scifact(data).questions[: len(own) * 8 : 8])]


def small(data: Path, peer_python: Path | None) -> Iterator[Figure]:
    texts = random.Random(1).sample(list(datasets.hub_notes(data)), _SMALL)
    notes, asked = {f"{number}.md": text for number, text in enumerate(texts)}, questions(data)
    with fresh_brain(notes) as brain:
        whole = seconds(lambda: (brain.start(), brain.call("sync")))
        yield from _serving(brain, "500 notes", asked)
        brain.stop()
        with closing(_connect(brain.home.index_db)) as db:
            chunks = [
                Chunk(*row) for row in db.execute("SELECT heading, text, context FROM chunks")
            ]
    embedder = MiniLm(ModelFiles(EMBEDDER).folder)
    own = seconds(lambda: embedder.embed_in_bulk([chunk.passage for chunk in chunks]))
    yield Figure("500 notes from nothing", f"{whole:.1f} s", "≤ 60 s", whole <= 60)
    ratio = f"{whole / own:.2f} × {own:.1f} s"
    yield Figure("  against the embedder's own time", ratio, "≤ 1.2 ×", whole <= 1.2 * own)
    if peer_python:
        theirs = peer.measure(peer_python, Collection(notes, [(query, set()) for query in asked]))
        value = f"{theirs.index_seconds:.0f} s; {theirs.search_ms:.0f} ms"
        yield Figure("  basic-memory: from nothing; warm search, p50", value)


def while_indexing(data: Path) -> Iterator[Figure]:
    with fresh_brain({}) as brain:
        _unpack_hub(data, brain)
        asked, waits, saves = cycle(questions(data)), [], []
        brain.start()
        ends = time.monotonic() + _WHILE_INDEXING_SECONDS
        while time.monotonic() < ends:
            waits.append(1000 * seconds(partial(brain.call, "ask", query=next(asked))))
            saves += [_save(brain)] if len(waits) % 25 == 0 else []
            time.sleep(0.1)
        counts = brain.call("status")["counts"]
        assert counts["embedded"] < counts["chunks"]
    yield _spread("Ask while 6,571 notes are indexed", waits, 100)
    yield _saves("  a saved note meanwhile", saves)


@contextmanager
def hub(data: Path, keep: Path) -> Iterator[Sandbox]:
    """The real vault, indexed and stopped. In a folder that is kept, that is done only once."""
    with closing(Sandbox(keep / "hub")) as brain:
        if not brain.vault.exists():
            brain.root.mkdir(parents=True, exist_ok=True)
            _unpack_hub(data, brain)
        brain.init()
        brain.start()
        brain.call("sync")
        brain.stop()
        yield brain


@contextmanager
def copy_of_hub(data: Path, keep: Path, name: str) -> Iterator[Sandbox]:
    with closing(Sandbox(keep / name)) as brain:
        if not brain.root.exists():
            with hub(data, keep) as original:
                shutil.copytree(original.root, brain.root)
            config = brain.home.config.read_text().replace(str(original.root), str(brain.root))
            brain.home.config.write_text(config)
        yield brain


def real(data: Path, keep: Path) -> Iterator[Figure]:
    with hub(data, keep) as brain:
        starts, pending = [], 0
        for _ in range(5):
            starts.append(seconds(lambda: (brain.start(), brain.call("ask", query="themes"))))
            for _ in range(20):
                counts = brain.call("status")["counts"]
                pending = max(pending, counts["chunks"] - counts["embedded"])
                time.sleep(0.1)
            brain.stop()
        value = f"{median(starts):.2f} s ({max(starts):.2f})"
        yield Figure("Restart to a first answer, p50 (worst)", value, "≤ 2 s", max(starts) <= 2)
        yield Figure("  chunks that were to be embedded again", str(pending), "0", not pending)
        brain.start()
        brain.call("sync")
        yield from _serving(brain, "6,571 notes", questions(data))


def large(data: Path, keep: Path) -> Iterator[Figure]:
    with copy_of_hub(data, keep, "large") as brain:
        if not (brain.vault / "papers").exists():
            _fill(data, brain)
        brain.start()
        brain.call("sync")
        yield from _serving(brain, "50,000 notes", questions(data))
        brain.stop()
        yield Figure(
            "  restart", f"{seconds(lambda: (brain.start(), brain.call('ask', query='a'))):.2f} s"
        )
        yield _saves("  a saved note, while the vault is scanned", [_save(brain) for _ in range(5)])
        brain.stop()
        recall = anyio.run(_recall_of_the_scan, brain.home.index_db, questions(data))
        yield Figure("  the quick scan's recall@10", f"{recall:.4f}", "≥ 0.99", recall >= 0.99)


def events(data: Path, keep: Path) -> Iterator[Figure]:
    with copy_of_hub(data, keep, "events") as brain:
        with closing(_connect(brain.home.events_db)) as db:
            _record(data, db)
        asked, search = questions(data), partial(brain.call, "search_events", query="filled order")
        applied = seconds(lambda: (brain.start(), search()))
        yield Figure("A million events: launch until all are searchable", f"{applied:.0f} s")
        brain.stop()
        restart = seconds(lambda: (brain.start(), brain.call("ask", query="themes")))
        yield Figure("  restart to a first answer", f"{restart:.2f} s")
        yield from _serving(brain, "  while they are embedded", asked, within=100)
        calls: dict[str, Callable[[], object]] = {
            "status": partial(brain.call, "status"),
            "event query": partial(brain.call, "query_events", source="bot3"),
            "event record": partial(
                brain.call, "record_event", source="a", type="b", payload={"summary": "c"}
            ),
            "event search, for words that half of them have": search,
        }
        for name, call in calls.items():
            yield Figure(
                f"  {name}, p50", f"{1000 * median(seconds(call) for _ in range(5)):.0f} ms"
            )


def _serving(brain: Sandbox, name: str, asked: list[str], within: int = 50) -> Iterator[Figure]:
    assert brain.daemon
    counts = brain.call("status")["counts"]
    brain.call("ask", query="warm up")
    waits = [1000 * seconds(partial(brain.call, "ask", query=query)) for query in asked]
    yield _spread(f"{name}, {counts['chunks']:,} chunks: ask", waits, within)
    yield _saves("  a saved note", [_save(brain) for _ in range(_SAVES)])
    yield Figure("  memory", f"{megabytes(psutil.Process(brain.daemon.pid)):.0f} MB")


def _spread(name: str, waits: list[float], within: int) -> Figure:
    p95 = quantiles(waits, n=20)[-1]
    value = f"{p95:.0f} ms ({median(waits):.0f})"
    return Figure(f"{name}, p95 (p50)", value, f"≤ {within} ms", p95 <= within)


def _save(brain: Sandbox) -> float:
    word = f"zebra{time.time_ns()}"
    brain.write("saved.md", f"# Saved\n\nA note about {word}.\n")
    return seconds(
        lambda: eventually(
            lambda: any(word in hit["snippet"] for hit in brain.call("ask", query=word)["hits"])
        )
    )


def _saves(name: str, waits: list[float]) -> Figure:
    value = f"{max(waits):.2f} s ({median(waits):.2f})"
    return Figure(f"{name}, worst of {len(waits)} (p50)", value, "≤ 1 s", max(waits) <= 1)


def _unpack_hub(data: Path, brain: Sandbox) -> None:
    with tarfile.open(data / "vaults" / "obsidian-hub.tar.gz") as archive:
        archive.extractall(brain.vault, filter="data")


def _fill(data: Path, brain: Sandbox) -> None:
    """Up to 50,000 notes and 100,000 chunks, with short notes of SciFact's sentences."""
    with closing(_connect(brain.home.index_db)) as db:
        notes, chunks = (
            db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("notes", "chunks")
        )
    said = cycle(s[:400] for note in datasets.scifact(data).notes.values() for s in sentences(note))
    for number in range(_LARGE - notes):
        second = (
            f"\n## Also\n\n{next(said)}\n" if number < _CHUNKS - chunks - (_LARGE - notes) else ""
        )
        brain.write(
            f"papers/{number // 500}/{number}.md", f"# Note {number}\n\n{next(said)}\n{second}"
        )


def _record(data: Path, db: Connection) -> None:
    """Straight into the log: half are a bot's fills, and half are sentences."""
    said = cycle(s for note in datasets.locomo(data).notes.values() for s in sentences(note))
    summaries = (f"Filled order {n} at 0.{n % 97}" if n % 2 else next(said) for n in count())
    while (missing := _EVENTS - event_log.count(db)) > 0:
        batch = [
            NewEvent("note", {"summary": summary}, Channel.RECORDED, f"bot{number % 10}")
            for number, summary in enumerate(islice(summaries, min(missing, _EVENTS_AT_ONCE)))
        ]
        with db:
            event_log.append(db, batch, time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime()))


def _connect(path: Path) -> Connection:
    return cast("Connection", pysqlite3.connect(path))


async def _recall_of_the_scan(path: Path, asked: list[str]) -> float:
    index, shares = Index(path, read_only=True), []
    for row in MiniLm(ModelFiles(EMBEDDER).folder).embed(asked):
        exact = await index.read(vector_scan.exactly, "chunk_vectors", row.tobytes(), 50)
        quick = await index.read(vector_scan.nearest, "chunk_vectors", "", row.tobytes(), 200)
        # Copies of one text tie for the tenth place.
        wanted = {chunk for chunk, cosine in exact if cosine >= exact[9][1] - 1e-6}
        shares.append(sum(chunk in wanted for chunk, _ in quick[:10]) / 10)
    await index.close()
    return fmean(shares)
