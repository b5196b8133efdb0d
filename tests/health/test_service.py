import os
import plistlib
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from brain_daemon.runtime.service import control, managers
from brain_daemon.sources import service_files
from tests.support.sandbox import Sandbox, eventually
from tests.support.service import fake_program, user_manager

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it writes systemd's units")


@pytest.fixture
def odd(tmp_path):
    """A home whose path has what XML and unit files must escape."""
    (root := tmp_path / "a b&%h$x<é").mkdir()
    with closing(Sandbox(root)) as box:
        box.set(retrieval__mode="keyword")
        box.init()
        box.configure(
            f'[ollama]\nurl = "{box.env["BRAIN_OLLAMA__URL"]}"\n[retrieval]\nmode = "keyword"\n'
            "[notify]\ndesktop = false"
        )
        yield box


def run_as_defined(box, daemon, watchdog):
    """Each is a command line and an environment, which is all that the job gets."""

    def watch():
        command, variables = watchdog
        done = subprocess.run(command, env=variables, cwd=box.home.root, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return "".join(path.read_text() for path in box.vault.glob("20*.md"))

    assert "down" in watch()
    box.daemon = subprocess.Popen(daemon[0], env=daemon[1], cwd=box.home.root)
    eventually(lambda: box.run("status").returncode == 0)
    (box.inbox / "jot.txt").write_text("aardvark")
    eventually(lambda: box.call("ask", query="aardvark")["hits"])
    assert "running" in watch()


def test_the_plists_hold_a_command_and_an_environment_that_work(odd):
    shown = odd.json("service", "show", "--manager", "launchd")["files"]
    daemon, watchdog = (plistlib.loads(text.encode()) for text in shown.values())
    assert [Path(path).stem for path in shown] == [daemon["Label"], watchdog["Label"]]
    assert (daemon["KeepAlive"], watchdog["StartInterval"]) == (True, 30)
    assert daemon["StandardErrorPath"] == str(odd.home.service_log)
    odd.home.watchdog_program.write_bytes(control.bundle.content())
    jobs = ((job["ProgramArguments"], job["EnvironmentVariables"]) for job in (daemon, watchdog))
    run_as_defined(odd, *jobs)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it needs systemd's tools")
@pytest.mark.long
def test_the_units_verify_and_hold_a_command_and_an_environment_that_work(odd):
    units = list(map(Path, odd.json("service", "install", "--no-start")["files"]))
    Path(odd.env["XDG_RUNTIME_DIR"]).mkdir()
    verify = ["systemd-analyze", "--user", "verify", *units]
    done = subprocess.run(verify, env=odd.env, capture_output=True, text=True)
    assert (done.returncode, "brain" in done.stderr) == (0, False), done.stderr

    def job(unit):
        line = unit.read_text().partition("ExecStart=")[2].partition("\n")[0]
        words = shlex.split(line.replace("%%", "%").replace("$$", "$"))
        return words, service_files.environment(unit)

    run_as_defined(odd, *map(job, units[:2]))


@on_linux
def test_installing_again_keeps_the_owners_variables_and_takes_none_from_the_shell(box):
    box.env["BRAIN_OVERSIGHT_LIVE"] = "1"
    first = box.json("service", "install", "--no-start", "--env", 'MAIL_KEY=a "b" \\ %h')
    unit = Path(first["files"][0])
    assert "BRAIN_OVERSIGHT_LIVE" not in unit.read_text()
    assert any("BRAIN_OLLAMA__URL is set in this shell" in notice for notice in first["notices"])
    assert (first["changed"], box.json("service", "install", "--no-start")["changed"]) == (
        True,
        False,
    )
    unit.write_text(
        unit.read_text().replace("Restart=", "Environment=BRAIN_OVERSIGHT_LIVE=1\nRestart=")
    )
    box.json("service", "install", "--no-start")
    kept = service_files.environment(unit)
    assert (kept["MAIL_KEY"], kept["BRAIN_OVERSIGHT_LIVE"]) == ('a "b" \\ %h', "1")
    assert unit.stat().st_mode & 0o077 == 0

    shutil.copytree(box.home.root, box.root / "other")
    box.env["BRAIN_HOME"] = str(box.root / "other")
    for command in ("install", "uninstall", "stop"):
        assert str(box.home.root) in box.json("service", command, exit_code=1)["error"]["message"]
    box.json("service", "install", "--no-start", "--force")
    assert "BRAIN_OVERSIGHT_LIVE" not in unit.read_text()


@on_linux
@pytest.mark.long
def test_with_no_manager_to_reach_it_says_so_and_uninstalling_keeps_the_data(box, no_models):
    box.json("kill", "Tea is bad", "--why", "it is not")
    assert "has not loaded them" in box.json("service", "install", exit_code=1)["error"]["message"]
    assert box.json("service", "status", exit_code=1)["installed"]
    assert [box.json("service", "uninstall")["changed"] for _ in range(2)] == [True, False]
    assert not list((box.root / "xdg").rglob("brain*"))
    assert len(box.json("kills")["kills"]) == 1
    box.start()
    assert "daemon.started" in box.run("service", "logs").stdout


def test_launchd_is_driven_as_its_exit_codes_demand(box, monkeypatch):
    calls = fake_program(
        box,
        "launchctl",
        "tries = sum(call[0] == 'bootstrap' for call in earlier)\n"
        "sys.exit({'bootout': 3, 'kickstart': 113, 'print': 113, 'bootstrap': 5 * (tries < 2)}"
        ".get(words[0], 0))",
    )
    monkeypatch.setenv("PATH", box.env["PATH"])
    monkeypatch.setenv("HOME", str(box.root))
    launchd, domain = managers.Launchd(), f"gui/{os.getuid()}"
    launchd.load()
    daemon, watchdog = (["bootstrap", domain, str(plist)] for plist in launchd.paths)
    assert [call for call in calls() if call[0] == "bootstrap"] == [*[daemon] * 3, watchdog]
    launchd.restart()
    assert (calls()[-3], calls()[-1]) == (
        ["kickstart", "-k", f"{domain}/local.brain.daemon"],
        daemon,
    )
    assert launchd.standing() == (False, None, False)


@pytest.mark.systemd
def test_under_a_real_systemd_it_comes_back_from_a_kill_and_from_a_freeze(odd):
    def pid():
        return odd.run("status").returncode == 0 and odd.call("status")["pid"]

    with user_manager(odd):
        first = odd.json("service", "install")
        assert (first["running"], first["watchdog"], first["pid"]) == (True, True, pid())
        assert odd.json("service", "install")["pid"] == first["pid"]
        assert {c["name"]: c["state"] for c in odd.json("doctor")["checks"]}["service"] == "ok"

        os.kill(first["pid"], signal.SIGKILL)
        second = eventually(pid, every=1)
        eventually(lambda: str(second) in odd.home.heartbeat.read_text())
        os.kill(second, signal.SIGSTOP)
        eventually(lambda: not Path(f"/proc/{second}").exists(), 180, every=1)
        eventually(pid, every=1)
        assert "no heartbeat" in str(odd.json("status")["incidents"])

        assert not odd.json("service", "stop")["running"]
        stopped = odd.json("watchdog", exit_code=1)
        assert (stopped["state"], stopped["restarted"]) == ("stopped", False)
        started = odd.json("service", "start")["pid"]
        assert odd.json("service", "restart")["pid"] not in (None, started)
        odd.json("service", "uninstall")
        assert (pid(), odd.home.events_db.exists()) == (False, True)
        assert not list((odd.root / "xdg").rglob("brain*"))
