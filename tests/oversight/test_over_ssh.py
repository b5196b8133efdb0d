"""A bot on a server, through a real sshd."""

import gzip
import json
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from brain_daemon.bot_client import check_trade
from brain_daemon.sources.log_folder import LocalFolder
from brain_daemon.sources.ssh_folder import SshFolder
from tests.support.bots import add_bot, append, good_record, lines, switch_on
from tests.support.sandbox import eventually
from tests.support.sshd import Sshd

pytestmark = [pytest.mark.ssh, pytest.mark.usefixtures("no_models")]


@pytest.fixture
def sshd(box):
    server = Sshd(box.root / "sshd")
    server.start()
    yield server
    server.stop()


@pytest.fixture
def remote(box, sshd):
    log = box.root / "the bot's $(folder)" / "history.jsonl"
    log.parent.mkdir()
    box.configure(
        f'[bots.sniper]\nlog = "{sshd.address}:{log}"\nssh_options = {json.dumps(sshd.options)}\n'
        "deadline_seconds = 600\nquiet_minutes = 0.05"
    )
    return log


def verdicts(box):
    return {row["trade_id"]: row for row in box.call("verdicts", limit=99999)["verdicts"]}


def state(box):
    return box.call("status")["bots"][0]["state"]


def trade(name, **fields):
    return {"id": name, "ts": time.time(), "price": 0.9, "stake": 4, **fields}


def test_a_servers_files_read_as_local_ones_do(sshd, remote):
    remote.write_bytes(bytes(range(256)) * 5000)
    remote.with_suffix(".gz").write_bytes(gzip.compress(remote.read_bytes()))
    here, there = (
        LocalFolder(str(remote.parent)),
        SshFolder(sshd.address, str(remote.parent), sshd.options),
    )
    assert [file[:3] for file in there.listing("hist*")] == [
        file[:3] for file in here.listing("hist*")
    ]
    for name in ("history.jsonl", "history.gz"):
        assert there.read(name, 1001, 1 << 20) == here.read(name, 1001, 1 << 20)
        for length in (1, 256, 70_000):
            assert there.cksum(name, length) == here.cksum(name, length)
    there.close()


def test_a_remote_log_is_followed_through_outages_rotation_and_edits(box, sshd, remote):
    box.start()
    eventually(lambda: state(box) == "missing")
    append(remote, trade("a", won=None), *(trade(n) for n in range(20)))
    eventually(lambda: "a" in verdicts(box))
    remote.write_text(remote.read_text().replace("null", "true"))
    eventually(lambda: verdicts(box)["a"]["outcome"])
    eventually(lambda: state(box) == "quiet")

    sshd.stop()
    eventually(lambda: state(box) == "unreachable")
    assert "is unreachable" in box.call("status")["problems"][0]
    assert box.json("oversight", "audit", exit_code=1)["bots"][0]["lines"] is None
    append(remote, trade("rotated away"))
    Path(f"{remote}.1.gz").write_bytes(gzip.compress(remote.read_bytes()))
    remote.write_text(lines(trade("b")))
    sshd.start()
    eventually(lambda: "b" in verdicts(box))
    assert len(box.call("verdicts")["verdicts"]) == 23
    assert box.json("oversight", "audit")["bots"][0]["trades"] == 23
    assert box.json("oversight", "replay", "sniper", "--rule", "price > 0.8")["vetoes"] == 23

    connections = psutil.Process(box.daemon.pid).children()
    box.daemon.kill()
    assert connections
    eventually(lambda: not any(c.is_running() and c.status() != "zombie" for c in connections))


def test_a_remote_bot_is_vetoed_through_its_file_and_a_forwarded_socket(box, sshd, remote):
    switch_on(box, "sniper")
    entries, outcomes = good_record(time.time())
    remote.touch()
    box.start()
    box.call("kill", claim="Dear entries pay", why="it's $(false) `all` lost", rule="price > 0.8")
    for rows in (entries, outcomes, [trade("logged")]):
        append(remote, *rows)
        box.call("sync")
    veto = json.loads(remote.with_name("history.vetoes.jsonl").read_text())
    assert (veto["trade_id"], veto["reason"]) == ("logged", "price > 0.8: it's $(false) `all` lost")

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        forward = ["-N", "-R", f"{short}/brain.sock:{box.home.trade_socket}", sshd.address]
        with subprocess.Popen(["ssh", *sshd.options, *forward]) as tunnel:
            eventually(Path(short, "brain.sock").exists)
            verdict = check_trade(
                "sniper", trade("x"), socket_path=f"{short}/brain.sock", timeout=30
            )
            tunnel.kill()
    assert (verdict["verdict"], verdict["block"]) == ("veto", True)


def test_a_log_that_rsync_replaces_whole(box, sshd):
    log, original = add_bot(box), box.root / "original.jsonl"
    box.start()
    for rows in (
        [trade("a", won=None)],
        [trade("a", won=True), trade("b")],
        [trade("b", won=False), trade("c")],
    ):
        original.write_text(lines(*rows))
        shell = " ".join(["ssh", *sshd.options])
        subprocess.run(["rsync", "-aI", "-e", shell, f"{sshd.address}:{original}", log], check=True)
        eventually(lambda rows=rows: rows[-1]["id"] in verdicts(box))
    found = [(r["trade_id"], r["outcome"] and r["outcome"]["won"]) for r in verdicts(box).values()]
    assert found == [("c", None), ("b", False), ("a", True)]
