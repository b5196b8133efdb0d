import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from brain_daemon.core import liveness, moment_format, note
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.liveness import Sighting
from brain_daemon.core.world import statements
from brain_daemon.runtime.lock import try_lock
from brain_daemon.runtime.watchdog import bundle, options
from brain_daemon.settings.schema import Settings
from brain_daemon.vault import daily_note
from tests.support import bots
from tests.support.sandbox import eventually
from tests.support.service import fake_program

NOW = datetime(2026, 1, 2, 15, 4, tzinfo=UTC)
BEAT = {"pid": 7, "state": "running", "workers": []}
SEEN = Sighting(BEAT, pid=7, running_for=9999, age=3, awake_age=3, is_disk_full=False)


def with_worker(state):
    return {"beat": BEAT | {"workers": [{"name": "inbox", "state": state}]}}


@pytest.mark.parametrize(
    ("change", "state", "restarts_at_once", "restarts_in_the_end"),
    [
        ({}, "ok", False, False),
        ({"age": 30_000}, "woken", False, False),
        ({"age": -30_000}, "woken", False, False),
        ({"age": 60, "awake_age": 60}, "stuck", True, True),
        ({"age": -30_000, "awake_age": 60}, "stuck", True, True),
        ({"pid": None}, "dead", True, True),
        ({"pid": None, "beat": BEAT | {"state": "stopped"}}, "stopped", False, False),
        ({"pid": 8, "running_for": 2}, "starting", False, False),
        ({"pid": 8}, "stuck", True, True),
        ({"awake_age": 60, "is_disk_full": True}, "disk_full", False, False),
        (with_worker("stuck"), "stuck", False, True),
        (with_worker("parked"), "ailing", False, False),
        ({"beat": BEAT | {"alarms": {"vault": "It is away."}}}, "ailing", False, False),
        ({"pid": None, "beat": {"state": "stopped"}, "last_words": "Oh"}, "dead", True, True),
        ({"beat": BEAT | {"summary": {"verdict": "unhealthy"}}}, "ailing", False, False),
    ],
)
def test_dead_stuck_and_just_woken_are_told_apart(
    change, state, restarts_at_once, restarts_in_the_end
):
    found = liveness.diagnose(SEEN._replace(**change))
    assert (found.state, liveness.wants_restart(found, 0), liveness.wants_restart(found, 600)) == (
        state,
        restarts_at_once,
        restarts_in_the_end,
    )


@pytest.fixture
def told(box):
    """The title and text of each notification so far."""
    calls = fake_program(box, "tell")
    box.configure(f'[notify]\ncommand = ["{box.root / "bin" / "tell"}"]')
    return calls


def todays_note(box):
    return box.read(f"{datetime.now(UTC):%Y-%m-%d}.md")


def test_each_change_of_state_is_told_once_and_the_daily_note_follows(box, told, no_models):
    daemon = box.start()
    eventually(lambda: box.call("status")["health"])
    eventually(lambda: json.loads(box.home.heartbeat.read_text())["summary"])
    assert (box.json("watchdog")["state"], told()) == ("ok", [])
    assert todays_note(box).startswith("brain: 0 captured yesterday, 0 wait for review, running")

    daemon.kill()
    daemon.wait()
    assert [box.json("watchdog", exit_code=1)["notified"] for _ in range(2)] == [True, False]
    assert todays_note(box).startswith("brain: the daemon is down")
    box.start()
    box.json("watchdog")
    assert [title for title, _ in told()] == ["Brain: down", "Brain: running again"]
    assert todays_note(box).count("brain: ") == 1
    assert "down" not in todays_note(box)


@pytest.mark.skipif(sys.platform != "linux", reason="it drives systemctl")
def test_its_own_copy_works_with_nothing_installed_and_restarts_only_so_often(box, told):
    restarts = fake_program(box, "systemctl")
    bots.install_service(box)
    box.home.watchdog_program.write_bytes(bundle.content())
    box.home.heartbeat.write_text('{"state": "running", "pid": 1}')
    box.home.service_log.write_text(
        "x" * 2_000_000 + "\nTraceback (most recent call last):\n  File\nImportError: no numpy\n"
    )
    (left := box.home.hooks / "spool" / ".123.tmp").parent.mkdir(parents=True)
    left.touch()
    os.utime(left, (time.time() - 3600,) * 2)

    def watch():
        # With -S there is no site-packages, and so no brain_daemon but the copy.
        command = [sys.executable, "-I", "-S", box.home.watchdog_program]
        done = subprocess.run(command, env=box.env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")

    watch()
    box.configure("[broken")
    for _ in range(5):
        watch()
    assert restarts() == [["--user", "restart", "brain.service"]] * 3
    first, last = (text for _, text in told())
    assert first == "The daemon cannot run. It says: ImportError: no numpy It is being restarted."
    assert "3 restarts within the hour have not helped" in last
    assert "down" in todays_note(box)
    assert (left.exists(), box.home.service_log.stat().st_size) == (False, 100_000)


def test_it_leaves_another_homes_service_alone_and_survives_a_garbled_heartbeat(box):
    restarts = fake_program(box, "systemctl")
    bots.install_service(box, BRAIN_HOME="/elsewhere")
    for garbled in ('{"state": "running", "ts": 5}', "[", '{"workers": 3, "summary": 1}'):
        box.home.heartbeat.write_text(garbled)
        assert box.json("watchdog", exit_code=1)["stale"]
    assert restarts() == []


def test_a_fault_that_lasts_does_not_hide_the_next(box, told):
    with try_lock(box.home, as_daemon=True):
        for subjects in ("inbox", "inbox", "inbox events", "inbox", "inbox events"):
            beat = {"pid": os.getpid(), "state": "running", "monotonic": time.monotonic()}
            beat |= {"ts": str(datetime.now(UTC)), "alarms": {s: s for s in subjects.split()}}
            box.home.heartbeat.write_text(json.dumps(beat))
            box.json("watchdog")
    assert [text.partition(" Run")[0] for _, text in told()] == ["inbox", "inbox events"]


def test_the_watchdog_and_the_doctor_both_speak_when_a_library_is_broken(box):
    (box.root / "anyio.py").write_text("raise ImportError('half upgraded')")
    box.env["PYTHONPATH"] = str(box.root)
    assert box.json("watchdog", exit_code=1)["state"] == "stopped"
    assert "half upgraded" in box.json("doctor", exit_code=1)["checks"][0]["detail"]


def test_no_note_is_made_with_the_plugin_off_or_by_a_format_that_is_not_understood(box):
    obsidian(box, format="LLLL")
    with pytest.raises(UnreadableError, match="has LLLL"):
        daily_note.put(box.vault, NOW, "brain: down", is_urgent=True)
    for off in ('{"daily-notes": false}', '["graph"]'):
        box.write(".obsidian/core-plugins.json", off)
        assert daily_note.put(box.vault, NOW, "brain: down", is_urgent=True) is None
    assert moment_format.written("LL Mo e", NOW) == "January 2, 2026 1st 5"


def test_its_defaults_are_the_daemons(tmp_path):
    (config := tmp_path / "config.toml").touch()
    ours, theirs = options.read(config, {}), Settings()
    assert (ours.vault, ours.command) == (theirs.vault.path, theirs.notify.command)
    for key in ("notify.desktop", "watchdog.restart", "watchdog.daily_note"):
        table, name = key.split(".")
        assert ours.is_on(key) == getattr(getattr(theirs, table), name)


def obsidian(box, **given):
    box.write(".obsidian/daily-notes.json", json.dumps(given))


def test_the_note_is_where_obsidian_expects_it_and_starts_from_its_template(box):
    obsidian(box, folder="Journal/", format="YYYY/MMMM/[Day] Do ddd", template="T/Daily")
    box.write("T/Daily.md", "# {{title}}\nOn {{date:D.M.YY}} at {{ time }}\n")
    daily_note.put(box.vault, NOW, "brain: healthy", is_urgent=False)
    assert box.read("Journal/2026/January/Day 2nd Fri.md") == (
        "# Day 2nd Fri\nOn 2.1.26 at 15:04\n\nbrain: healthy <!-- brain:today -->\n"
    )


def test_a_scripted_template_is_left_to_obsidian_unless_the_daemon_is_down(box):
    obsidian(box, template="Daily")
    box.write("Daily.md", "<% tp.date.now() %>")
    assert daily_note.put(box.vault, NOW, "brain: healthy", is_urgent=False) is None
    assert (
        "tp.date" not in daily_note.put(box.vault, NOW, "brain: down", is_urgent=True).read_text()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_only_the_line_changes_in_the_owners_note(box, encoding):
    path, mine = box.vault / "2026-01-02.md", "Café at nine\r\nbrain: is my own word\r\n"
    path.write_bytes(mine.encode(encoding))
    daily_note.put(box.vault, NOW, "brain: down", is_urgent=True)
    path.write_bytes((path.read_bytes().decode(encoding) + "More\r\n").encode(encoding))
    daily_note.put(box.vault, NOW, "brain: healthy", is_urgent=False)
    expected = f"{mine}\r\nbrain: healthy <!-- brain:today -->\r\nMore\r\n"
    assert path.read_bytes() == expected.encode(encoding)


def test_the_line_is_never_written_outside_the_vault_nor_read_as_the_owners(box):
    obsidian(box, folder="../outside")
    with pytest.raises(UnreadableError, match="outside the vault"):
        daily_note.put(box.vault, NOW, "brain: healthy", is_urgent=True)
    text = "brain: 4 captured yesterday, 2 wait for review, healthy <!-- brain:today -->\n"
    assert (note.parse(text).chunks, statements.of_a_note(text)) == ([], [])


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("2027-01-02", "2027-01 2026-53 2nd Sa"),
        ("2027-01-03", "2027-02 2026-53 3rd Su"),
        ("2026-12-31", "2027-01 2026-53 31st Th"),
        ("2026-05-11", "2026-20 2026-20 11th Mo"),
        ("2026-05-30", "2026-22 2026-22 30th Sa"),
    ],
)
def test_weeks_and_ordinals_are_moments(day, expected):
    assert moment_format.written("gggg-ww GGGG-WW Do dd", datetime.fromisoformat(day)) == expected
