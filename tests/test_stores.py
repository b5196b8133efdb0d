import shutil
import sqlite3
from contextlib import closing

import pytest

from brain_daemon.core.errors import BrainError, StoreError, UsageError
from brain_daemon.services.operation import Caller
from brain_daemon.store import event_log

pytestmark = pytest.mark.usefixtures("no_models")


async def record(do, **fields):
    return await do(
        "record_event", **{"source": "s", "type": "t", "payload": {"summary": "one"}} | fields
    )


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET source = 'x'",
        "UPDATE events SET payload_json = '{}'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events SELECT * FROM events",
    ],
)
async def test_the_log_cannot_be_changed_even_by_sql(do, box, statement):
    await record(do)
    await do.close()
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        run_sql(box.home.events_db, statement)


async def test_a_dedupe_key_gives_the_old_event_or_refuses_other_content(do):
    first, again = await record(do, dedupe_key="k"), await record(do, dedupe_key="k")
    assert (again["event_id"], again["deduped"]) == (first["event_id"], True)
    with pytest.raises(BrainError, match="other content"):
        await record(do, dedupe_key="k", payload={"summary": "two"})


async def test_events_are_filtered_by_time_whatever_its_spelling_and_hold_no_secret(do):
    await record(do, ts="2026-01-01 23:30:00-02:00", payload={"summary": "s", "password": "hunter"})
    await record(do, ts="2026-01-03")
    [event] = (await do("query_events", since="2026-01-02", until="2026-01-02"))["events"]
    assert (event["ts"], event["payload"]) == (
        "2026-01-02T01:30:00.000Z",
        {"summary": "s", "password": "[redacted secret]"},
    )
    with pytest.raises(UsageError, match="limit is 65536"):
        await record(do, payload={"text": "x" * 70_000})


async def test_a_recorded_event_can_pose_as_nothing_and_an_agent_cannot_kill(do):
    kill = await do("kill", claim="Grids always pay", why="no")
    await record(
        do,
        source="brain",
        type="kill.revived",
        payload={"summary": "s", "id": kill["id"], "note": "x"},
    )
    await record(do, source="brain", type="trade.verdict", actor="sniper")
    with pytest.raises(BrainError, match="Only the owner"):
        await do("revive", Caller.AGENT, claim="Grids always pay")
    await do.open()
    counts = (await do("rebuild"))["counts"]
    assert (counts["kills"], counts["verdicts"]) == (1, 0)


@pytest.mark.parametrize("name", ["events.db", "index.db"])
async def test_a_newer_format_is_refused_untouched(do, box, name):
    await record(do)
    await do.close()
    path = box.home.root / name
    run_sql(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="format 99, which is newer"):
        await do.open()
    assert path.read_bytes() == before


async def test_a_damaged_log_is_never_overwritten(do, box):
    box.home.events_db.write_bytes(b"not a database at all" * 100)
    with pytest.raises(StoreError, match="left untouched"):
        await do.open()
    assert box.home.events_db.read_bytes() == b"not a database at all" * 100


async def test_a_migration_keeps_the_rows_and_a_failed_one_leaves_no_trace(do, box, monkeypatch):
    await record(do)
    released = list(event_log.MIGRATIONS)
    monkeypatch.setattr(event_log, "MIGRATIONS", [*released, "CREATE TABLE extra (a); SELEKT"])
    with pytest.raises(StoreError, match="syntax"):
        await do.open()
    monkeypatch.setattr(event_log, "MIGRATIONS", [*released, "CREATE TABLE extra (a)"])
    assert len((await do("query_events"))["events"]) == 1
    await do.close()
    assert run_sql(box.home.events_db, "PRAGMA user_version") == [(len(released) + 1,)]


def scribble_over_the_middle(path):
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"rubbish" * 999),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        scribble_over_the_middle,
    ],
)
async def test_a_lost_index_comes_back_whole_by_itself(do, box, harm):
    log = box.root / "trades.jsonl"
    log.write_text('{"id": 1, "price": 0.9}\n{"id": 1, "pnl": -1}\n')
    box.configure(f'[bots.sniper]\nlog = "{log}"')
    box.write("fees.md", "Fees eat the edge.")
    (box.inbox / "odd.xyz").write_text("?")
    await do("kill", claim="High entries pay", why="no", rule="price > 0.8")
    before = await do("sync"), await do("verdicts")
    await do.close()
    harm(box.home.index_db)
    assert await do.paths("edge") == ["fees.md"]
    assert (await do("sync"), await do("verdicts")) == before


async def test_an_index_that_is_ahead_of_a_restored_log_is_rebuilt(do, box):
    await record(do)
    await do.close()
    shutil.copy(box.home.events_db, box.root / "backup")
    assert (await do("capture", text="After the backup."))["outcome"] == "captured"
    await do.close()
    shutil.copy(box.root / "backup", box.home.events_db)
    assert (await do("sync"))["counts"]["captures"] == 0
