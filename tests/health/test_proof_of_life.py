import json
import shutil

import anyio
import pytest

from brain_daemon import waiting
from brain_daemon.core.backoff import RestartPolicy
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Channel, NewEvent
from brain_daemon.runtime import supervisor
from brain_daemon.services import jobs
from brain_daemon.services.health import canary, permissions, sentry
from brain_daemon.services.signals import unreported
from tests.support.sandbox import eventually
from workers import inbox


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_canary_goes_through_the_real_daemon_and_leaves_no_trace(box):
    box.write("mine.md", "The canary in the coal mine sings.")
    box.start()
    before = box.call("sync")["counts"], contents(box.vault), contents(box.home.originals)
    stages = {row["stage"]: row for row in box.json("job", "run", "canary")["stages"]}
    assert stages["vectors"]["done"] == before[0]["chunks"]
    after = box.call("sync")["counts"] | {"events": before[0]["events"]}
    assert (after, contents(box.vault), contents(box.home.originals)) == before
    assert not contents(box.inbox)
    found = box.call("ask", query="small yellow bird coal mine canary")
    assert (found["hits"][0]["path"], found["events"]) == ("mine.md", [])
    assert "canary" not in json.dumps(found["hits"][1:])

    checks = {check["name"]: check for check in box.json("doctor")["checks"]}
    assert checks["permissions"]["detail"].endswith("from the daemon")
    assert {name for name, check in checks.items() if check["fix"]} == {
        "ollama",
        "backups",
        "service",
    }


async def test_the_canary_notices_an_inbox_worker_that_does_nothing(
    box, do, no_models, monkeypatch
):
    monkeypatch.setattr(canary, "_PATIENCE_SECONDS", 0.3)
    await do("sync")
    do.brain.workers = list
    with pytest.raises(BrainError, match=r"through capture.*did not take it"):
        await do.job("canary")
    assert (await do("health"))["verdict"] == "unhealthy"
    do.brain.workers = None
    monkeypatch.undo()
    (box.inbox / "other.txt").write_text("Not the canary's to take.")
    for _ in range(2):  # The first only notes when each job's wait began.
        await jobs.run_due(do.brain, unreported)
    assert (await do("health"))["verdict"] == "unknown"
    assert [path.name for path in box.inbox.iterdir()] == ["other.txt"]


@pytest.mark.parametrize(
    ("harm", "stage"),
    [
        ("DELETE FROM chunk_words WHERE rowid = 1", "keywords"),
        ("DELETE FROM chunk_vectors WHERE rowid = 1", "vectors"),
        ("DELETE FROM sources", "ledger"),
        ("DELETE FROM records", "events"),
    ],
)
async def test_a_stage_that_has_lost_rows_is_named_with_a_fix_that_works(box, do, harm, stage):
    await do("record_event", source="s", type="t", payload={"summary": "a"})
    await do("sync")
    await do.brain.index.write(lambda db: db.execute(harm))
    with pytest.raises(BrainError, match=f"The {stage} stage lacks .* `brainctl rebuild`"):
        await do.job("canary")
    await do("rebuild")
    await do.job("canary")


async def test_a_backlog_that_does_not_move_is_a_failure(box, do, clock):
    await do("sync")
    await do.brain.index.write(lambda db: db.execute("UPDATE notes SET heard = 0"))
    await do.job("canary")
    clock.advance(hours=1)
    async with anyio.create_task_group() as group:
        do.brain.workers = list
        group.start_soon(inbox.run, supervisor.Worker("inbox", do.brain))
        with pytest.raises(BrainError, match="The ledger stage has stopped"):
            await do.job("canary")
        group.cancel_scope.cancel()


async def test_a_job_that_crashes_is_shown_and_stops_no_other(do, clock, no_models, monkeypatch):
    monkeypatch.setitem(jobs.JOBS, "backup", lambda _: 1 / 0)
    await jobs.run_due(await do.open(), unreported)
    clock.advance(days=1)
    await jobs.run_due(do.brain, unreported)
    assert "The backup job crashed (ZeroDivisionError)" in (await do("status"))["problems"][0]
    assert await jobs.overdue(do.brain) == ["backup"]


async def test_waiting_in_line_is_not_being_stuck(do, no_models, monkeypatch):
    monkeypatch.setattr(supervisor, "STUCK_AFTER_SECONDS", 0)
    brain = await do.open()

    async def holder(_):
        async with brain.locks["work"]:
            await anyio.sleep_forever()

    async def overstaying(_):
        with waiting.excused(0):
            await anyio.sleep_forever()

    loops = {"holds": holder, "queues": holder, "overstays": overstaying}
    running = supervisor.Supervisor(brain, loops, RestartPolicy())
    async with anyio.create_task_group() as group:
        group.start_soon(running.run)
        await anyio.wait_all_tasks_blocked()
        assert [worker["state"] for worker in running.describe()] == ["stuck", "running", "stuck"]
        group.cancel_scope.cancel()


async def test_the_sentry_notices_a_clock_jump_and_a_corrupt_index(box, do, clock, no_models):
    box.write("a.md", "aardvark")
    await do("sync")
    await do.open()
    await sentry.look(do.brain)
    assert (await do("status"))["incidents"] == []
    clock.advance(days=-3)
    await sentry.look(do.brain)
    assert (await do("status"))["incidents"][0]["what"] == "The clock jumped 3 days back."

    await do.close()
    data = box.home.index_db.read_bytes()
    box.home.index_db.write_bytes(data[:-8192] + b"\xff" * 8192)
    await sentry.look(await do.open())
    assert (await do("status"))["incidents"][0]["kind"] == "index_rebuilt"
    assert await do.paths("aardvark") == ["a.md"]


async def test_status_answers_when_the_index_cannot_grow(do, no_models):
    await do("sync")
    await do.brain.index.write(lambda db: db.execute("PRAGMA max_page_count = 1"))
    words = " ".join(f"word{n}" for n in range(900))
    await do.brain.journal.commit(*[NewEvent("t", {"summary": words}, Channel.RECORDED)] * 50)
    do.brain.workers = list
    status = await do("status")
    assert (status["running"], "disk is full" in status["problems"][0]) == (True, True)


def faults(box):
    checks = box.json("doctor", exit_code=1)["checks"]
    return {check["name"]: check["fix"] for check in checks if check["state"] == "fail"}


@pytest.mark.long
def test_the_doctor_gives_the_command_that_fixes_each_fault(box, no_models):
    box.json("hooks", "install")
    box.json("job", "run", "backup")
    settings = box.root / "claude" / "settings.json"
    settings.write_text(settings.read_text().replace("brain-hook Stop", "true"))
    shutil.rmtree(box.inbox)
    found = faults(box)
    assert (found["hooks"], found["permissions"]) == ("brainctl hooks install", "brainctl init")
    for name in ("hooks", "permissions"):
        box.json(*found[name].split()[1:])
    assert box.json("doctor")["ok"]

    next(box.home.backups.iterdir()).write_bytes(b"")
    assert faults(box)["backups"].endswith("brainctl job run backup")
    box.home.events_db.write_bytes(b"rubbish" * 1000)
    assert faults(box) == {"databases": "brainctl service stop; brainctl restore"}
    box.configure("[olama]")
    assert faults(box) == {"config": f"$EDITOR {box.home.config}"}


def test_a_refusal_by_macos_names_the_binary_to_grant(tmp_path):
    assert "Full Disk Access" in permissions.remedy(PermissionError(1, ""), tmp_path, "darwin")
    assert permissions.remedy(PermissionError(13, ""), tmp_path, "darwin").startswith("chmod")


@pytest.mark.long
def test_status_tells_of_a_crash_and_of_a_second_daemon(box, no_models):
    daemon = box.start()
    eventually(box.home.heartbeat.exists)
    box.run("run")
    daemon.kill()
    daemon.wait()
    box.start()
    assert [row["kind"] for row in box.json("status")["incidents"]] == ["crash", "second_daemon"]
