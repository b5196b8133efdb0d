"""The short cuts that a large index takes give what the long way would."""

import random
import threading

import anyio
import numpy as np
import pytest

from brain_daemon import urgency
from brain_daemon.services import indexing
from brain_daemon.services.brain import off_loop
from brain_daemon.store import shortlist, vector_scan
from brain_daemon.store.index import Index
from brain_daemon.urgency import right_of_way
from brain_daemon.vault.folder import VaultFolder
from tests.support.sandbox import eventually


@pytest.fixture
async def index(tmp_path):
    opened = Index(tmp_path / "index.db")
    await opened.open()
    yield opened
    await opened.close()


def unit_rows(count, seed):
    rows = np.random.default_rng(seed).normal(size=(count, 384)).astype(np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def put(db, first, rows):
    db.execute(
        "CREATE VIRTUAL TABLE IF NOT EXISTS v USING vec0 (vector float[384] distance_metric=cosine)"
    )
    db.executemany(
        "INSERT INTO v (rowid, vector) VALUES (?, ?)", enumerate(map(bytes, rows), first)
    )


async def test_the_quick_scan_follows_every_change(index):
    async def agrees(embedder="a"):
        for query in map(bytes, unit_rows(20, 9)):
            quick = await index.read(vector_scan.nearest, "v", embedder, query, 10)
            exact = await index.read(vector_scan.exactly, "v", query, 10)
            assert dict(quick) == pytest.approx(dict(exact), abs=4e-3)

    await index.write(put, 1, unit_rows(6000, 1))
    await agrees()
    await index.write(lambda db: db.execute("DELETE FROM v WHERE rowid % 3 = 0 OR rowid <= 1024"))
    await agrees()
    await index.write(put, 7000, unit_rows(2500, 2))  # Into the places that were freed.
    await agrees()
    for seed, embedder in ((3, "b"), (4, "c")):
        await index.write(lambda db: db.execute("DROP TABLE v"))
        await index.write(put, 1, unit_rows(6000, seed))
        await agrees(embedder)
    newest = await index.read(vector_scan.nearest, "v", "c", bytes(unit_rows(1, 9)), 99, 2000)
    assert min(row for row, _ in newest) > 4096


async def test_a_shortlist_keeps_the_best_by_bm25(index):
    rng, words = random.Random(1), [f"w{number}" for number in range(400)]
    often = [1 / (number + 1) for number in range(400)]
    texts = [[" ".join(rng.choices(words, often, k=rng.randint(15, 30)))] for _ in range(12_000)]
    await index.write(lambda db: db.executemany("INSERT INTO chunk_words VALUES (?)", texts))

    def best(db, match):
        sql = (
            f"SELECT bm25(chunk_words) FROM chunk_words WHERE {match.condition} ORDER BY 1 LIMIT 20"
        )
        return [score for (score,) in db.execute(sql, match.values)]

    shortened = 0
    for asked in (
        "w0",
        "w0 w1",
        "w0 absent",
        "w1 w5 w9 w300",
        "w6 w7 w8",
        "w0 w399",
        "w10 w12 w14",
    ):
        terms = [f'"{word}"' for word in asked.split()]
        short = await index.read(shortlist.matching, "chunk_words", terms, 200)
        whole = await index.read(best, shortlist.Match.of_all("chunk_words", terms))
        assert await index.read(best, short) == pytest.approx(whole, abs=1e-4), asked
        shortened += len(short.values) > 1
    assert shortened >= 3


async def test_a_waiting_search_passes_a_workers_long_query(index):
    released = threading.Event()
    async with anyio.create_task_group() as group:
        group.start_soon(index.read, lambda _: released.wait(30))
        await anyio.sleep(0.01)
        with right_of_way(), anyio.fail_after(20):
            assert await index.read(lambda db: db.execute("SELECT 7").fetchone()) == (7,)
        released.set()


async def test_a_scan_spares_a_note_that_came_back_meanwhile(do, box, no_models, monkeypatch):
    note = box.write("a.md", "first")
    await do("sync")
    note.unlink()
    listed, released, listing = threading.Event(), threading.Event(), VaultFolder.list

    def slowly(vault, under=""):
        found = listing(vault, under)
        if not under:
            listed.set()
            released.wait(30)
        return found

    monkeypatch.setattr(VaultFolder, "list", slowly)
    async with anyio.create_task_group() as group:
        group.start_soon(indexing.refresh, do.brain)
        await anyio.to_thread.run_sync(eventually, listed.is_set)
        box.write("a.md", "the second")
        assert await indexing.refresh(do.brain, "a.md") == 1
        released.set()
    assert await do.brain.index.read(
        lambda db: db.execute("SELECT 1 FROM notes WHERE path = 'a.md'").fetchone()
    )


async def test_urgent_work_does_not_give_way_to_itself(monkeypatch):
    waits = []
    monkeypatch.setattr(urgency._clear, "wait", waits.append)
    with right_of_way():
        await off_loop(urgency.give_way)
        assert waits == []
        (bulk := threading.Thread(target=urgency.give_way)).start()
        bulk.join()
    assert len(waits) == 1
