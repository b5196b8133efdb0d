import io
import os
import tarfile
from contextlib import closing
from datetime import date, timedelta

import pytest

from brain_daemon.core import relocation, retention
from brain_daemon.core.errors import BrainError, StoreError
from brain_daemon.services.health import sentry
from tests.support import bots
from tests.support.sandbox import Sandbox


def test_retention_keeps_days_weeks_and_months_and_never_goes_by_age():
    days = [date(2026, 4, 22) - timedelta(n) for n in range(200)]
    kept = [str(days[at])[5:] for at in sorted(retention.kept(days, retention.Keep(3, 2, 3)))]
    assert kept == ["04-22", "04-21", "04-20", "04-19", "03-31", "02-28"]
    assert retention.kept([date(2099, 1, 1), *days[:2]], retention.Keep(3, 0, 0)) == {0, 1, 2}


def test_paths_follow_the_deepest_folder_that_moved():
    config = {"bots": {"a": {"log": "/u/me/v/a.jsonl"}, "b": {"log": "me@host:b"}}}
    config |= {"mirror": {"path": "/u/me/m"}, "backup": {"path": "/u/mes"}}
    assert relocation.relocate(config, {"/u/me": "/h/i", "/u/me/v": "/vault"}) == {
        "mirror.path": "/h/i/m",
        "backup.path": "/u/mes",
        "bots.a.log": "/vault/a.jsonl",
    }
    assert config["bots"]["a"]["log"] == "/vault/a.jsonl"


async def record(do, count, text="a reading"):
    for number in range(count):
        payload = {"summary": f"{text} {number}", "filler": "lorem ipsum " * 80}
        last = await do("record_event", source="s", type="t", payload=payload)
    return last["event_id"]


def readings(box):
    return len(box.json("event", "query", "--source", "s", "--limit", "1000")["events"])


async def test_old_backups_go_only_for_a_sound_new_one(box, do, clock, no_models):
    await do.open(backup__keep_days=2, backup__keep_weeks=0, backup__keep_months=0)
    for _ in range(4):
        clock.advance(days=1)
        await record(do, 20)
        await do.job("backup")
    sound = sorted(box.home.backups.iterdir())
    assert [path.name[7:15] for path in sound] == ["20260425", "20260426"]

    await do.brain.journal.log.write(
        lambda db: db.executescript(
            "DROP TRIGGER events_no_delete; DELETE FROM events WHERE id = 5"
        )
    )
    clock.advance(days=1)
    with pytest.raises(StoreError, match="whole events, of"):
        await do.job("backup")
    assert sorted(box.home.backups.iterdir()) == sound


async def test_a_damaged_log_is_never_written_and_its_tail_is_saved(box, do, no_models):
    await record(do, 60, "early")
    await do.job("backup")
    await record(do, 10, "late")
    await do.close()
    data = bytearray(box.home.events_db.read_bytes())
    page = data.index(b"early 20") // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    box.home.events_db.write_bytes(data)

    for command in ("sync", "run"):
        assert "brainctl restore" in box.json(command, exit_code=1)["error"]["message"]
    assert box.home.events_db.read_bytes() == data
    restored = box.json("restore")
    assert (restored["events"] - restored["salvaged"], readings(box)) == (60, 70)
    assert next(box.home.root.glob("replaced/*/events.db")).read_bytes() == data
    assert "--force" in box.json("restore", exit_code=1)["error"]["message"]


@pytest.mark.long
async def test_a_log_that_is_deleted_under_the_daemon_is_saved_and_takes_no_more(
    box, do, no_models
):
    await record(do, 3)
    box.home.events_db.unlink()
    with pytest.raises(StoreError, match="was deleted or replaced"):
        await record(do, 1)
    await sentry.look(do.brain)
    await do.close()
    [problem] = box.json("sync")["problems"]
    box.json("job", "run", "backup")
    box.json(*problem.split("`")[1].split()[1:])
    assert readings(box) == 3


@pytest.mark.long
async def test_a_damaged_backup_is_passed_over(box, do, clock, no_models):
    for _ in range(2):
        clock.advance(days=1)
        await record(do, 2)
        newest = (await do.job("backup"))["path"]
    await do.close()
    os.truncate(newest, 5000)
    box.home.events_db.unlink()
    assert newest in box.json("restore")["notices"][0]
    assert readings(box) == 2


@pytest.mark.long
async def test_after_a_step_back_the_abandoned_history_is_not_restored(box, do, clock, no_models):
    made = []
    for count in (1, 7):
        clock.advance(days=1)
        await record(do, count)
        made.append((await do.job("backup"))["path"])
    await do.close()
    assert "abandoned" in box.json("restore", made[0], "--force")["notices"][0]
    await record(do, 2)
    await do.job("backup")
    await do.close()
    box.home.events_db.write_bytes(b"")
    assert "has been emptied" in box.json("sync", exit_code=1)["error"]["message"]
    box.json("restore")
    assert (readings(box), len(list(box.home.backups.glob("abandoned/*")))) == (3, 1)

    (box.home.backups / "events-20260101T000000Z-0000aaaa-999.db").touch()
    box.home.events_db.unlink()
    assert "more than one log" in box.json("restore", exit_code=1)["error"]["message"]


async def test_backups_that_are_kept_in_the_vault_cost_the_archive_no_note(box, do, no_models):
    await do.open(backup__path=box.vault / "memory")
    await do.job("backup")
    with tarfile.open((await do("backup", path=str(box.root)))["path"]) as archive:
        held = [name for name in archive.getnames() if name.startswith("vault/memory/")]
    assert ("vault/memory/KILL_LIST.md" in held, any(".db" in name for name in held)) == (
        True,
        False,
    )


async def test_a_redacted_secret_leaves_the_backups_too(box, do, clock, no_models):
    secret = await record(do, 1, "swordfish")
    await do.job("backup")
    clock.advance(days=1)
    await do("redact_event", id=secret)
    [backup] = box.home.backups.iterdir()
    assert b"swordfish" not in backup.read_bytes()


async def test_an_unplugged_drive_is_named_and_not_made(box, do, no_models):
    await do.open(backup__path=box.root / "drive" / "brain")
    with pytest.raises(BrainError, match="Plug its drive in"):
        await do.job("backup")
    assert not (box.root / "drive").exists()


@pytest.fixture
def elsewhere(tmp_path):
    (root := tmp_path / "new machine").mkdir()
    with closing(Sandbox(root)) as other:
        other.set(retrieval__mode="keyword")
        other.env["HOME"] = str(root)
        yield other


@pytest.mark.long
def test_a_running_brain_moves_whole_to_another_user_and_other_paths(box, elsewhere, no_models):
    box.env["HOME"] = str(box.root)
    bots.append(bots.add_bot(box), {"id": "t1", "price": 0.9}, {"id": "t1", "pnl": -3})
    os.utime(box.note("memory/é.md", "Fees are flat at weekends"), (1e9, 1e9 + 0.25))
    box.write(".obsidian/app.json", "{}")
    (box.vault / "link.md").symlink_to("memory/é.md")
    box.start()
    box.call("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
    box.call("predict", claim="It rains", p=0.4, by="2099-01-01")
    box.json("capture", "A thought about aardvarks")
    box.call("sync")
    (box.inbox / "unfinished.part").write_text("half")

    def state(brain):
        said = [brain.json(command) for command in ("claims", "verdicts", "forecasts", "review")]
        return said, [(k["claim"], k["rule"]) for k in brain.json("kills")["kills"]]

    before, archive = state(box), box.json("backup")["path"]
    assert "in use" in box.json("restore", archive, exit_code=1)["error"]["message"]
    box.stop()
    restored = elsewhere.json("restore", archive, "--vault", "notes")
    elsewhere.vault = elsewhere.root / "notes"
    assert restored["inbox"] == str(elsewhere.inbox)
    assert f"bots.sniper.log names {elsewhere.root}/sniper/history.jsonl" in restored["notices"][0]
    (box.root / "sniper").rename(elsewhere.root / "sniper")
    assert elsewhere.json("sync")["problems"] == []
    assert state(elsewhere) == before
    assert (elsewhere.vault / "memory/é.md").stat().st_mtime == 1e9 + 0.25
    assert (elsewhere.vault / "link.md").is_symlink()
    assert elsewhere.read(".obsidian/app.json") == "{}"
    assert (elsewhere.inbox / "unfinished.part").exists()
    assert len(list(elsewhere.home.originals.rglob("*.txt"))) == 1


@pytest.mark.long
def test_restoring_overwrites_no_note_and_may_follow_an_init(box, elsewhere, no_models):
    box.write("a.md", "theirs")
    box.json("kill", "Tea is bad", "--why", "it is not")
    (box.inbox / "jot.part").write_text("theirs")
    archive = box.json("backup")["path"]
    assert "no folder" in box.json("backup", "unplugged/", exit_code=1)["error"]["message"]
    assert "exists" in box.json("backup", archive, exit_code=1)["error"]["message"]
    assert "in the vault" in box.json("backup", "vault", exit_code=1)["error"]["message"]
    elsewhere.init()
    clash = elsewhere.write("a.md", "ours")
    assert "another a.md" in elsewhere.json("restore", archive, exit_code=1)["error"]["message"]
    assert (clash.read_text(), list(elsewhere.root.rglob(".restore-*"))) == ("ours", [])
    clash.unlink()
    (elsewhere.inbox / "jot.part").write_text("ours")
    elsewhere.json("restore", str(box.root))
    assert sorted(path.read_text() for path in elsewhere.inbox.iterdir()) == ["ours", "theirs"]
    assert "Tea is bad" in elsewhere.read("memory/KILL_LIST.md")
    clash.write_text("edited since")
    elsewhere.json("restore", archive, "--keep-vault")
    assert (clash.read_text(), len(elsewhere.json("kills")["kills"])) == ("edited since", 1)


@pytest.mark.long
def test_a_broken_or_crafted_archive_changes_nothing(box, elsewhere, no_models):
    whole = box.root / box.json("backup")["path"]
    data, crafted = whole.read_bytes(), io.BytesIO()
    with tarfile.open(whole) as ours, tarfile.open(fileobj=crafted, mode="w:gz") as theirs:
        theirs.addfile(ours.getmember("brain.json"), ours.extractfile("brain.json"))
        theirs.addfile(tarfile.TarInfo("vault/../../escaped"))
    wrong_sum = data[:-8] + bytes(4) + data[-4:]
    for bad in (data[:-20], wrong_sum, b"", b"just text", crafted.getvalue()):
        whole.write_bytes(bad)
        reply = elsewhere.json("restore", str(whole), "--vault", "v", "--inbox", "i", exit_code=1)
        assert reply["error"]["kind"] == "unreadable"
    assert [path.name for path in elsewhere.root.rglob("*") if path.is_file()] == ["daemon.lock"]
