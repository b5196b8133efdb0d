"""The real daemon, with a bot on the other end of its trade socket."""

import json
import socket
import subprocess
import sys
import time

import pytest

from brain_daemon.bot_client import check_trade
from tests.support.bots import add_bot, append, good_record, switch_on
from tests.support.sandbox import eventually

pytestmark = pytest.mark.usefixtures("no_models")
BOT = """
import json, sys, time
from brain_client import check_trade
trade = {"id": sys.argv[1], "ts": time.time(), "price": 0.9, "stake": 4}
print(json.dumps(check_trade("sniper", trade, timeout=30, socket_path=sys.argv[2])))
"""


@pytest.mark.long
def test_a_bot_earns_its_way_to_live_and_is_blocked_through_the_copied_client(box, told):
    log = add_bot(box, settings="deadline_seconds = 600")
    switch_on(box, "sniper")
    box.set(oversight__audit_seconds=0.2)
    box.start()
    box.call("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
    entries, outcomes = good_record(time.time())
    append(log, *entries)
    eventually(lambda: len(box.call("verdicts")["verdicts"]) == 50)
    append(log, *outcomes)
    eventually(lambda: "sniper is live" in told())

    (box.root / "brain_client.py").write_text(box.run("oversight", "client").stdout)
    path = box.call("status")["trade_socket"]
    command = [sys.executable, "-S", "-c", BOT, "asked", path]
    assert json.loads(subprocess.check_output(command, cwd=box.root))["block"] is True
    append(log, {"id": "logged", "ts": time.time(), "price": 0.9, "stake": 4})
    vetoes = log.with_name("history.vetoes.jsonl")
    assert '"logged"' in eventually(lambda: vetoes.exists() and vetoes.read_text())

    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        connection.sendall(b'{"jsonrpc": "2.0", "id": 1, "method": "kills"}\n')
        assert json.loads(connection.recv(999))["error"]["code"] == -32601
    assert "no bot 'x'" in check_trade("x", {"price": 1}, socket_path=path)["reason"]

    for words, says in [
        (["gates"], "sniper: live"),
        (["report"], "$100.00 ($100.00 to $100.00, N=25)"),
        (["replay", "sniper/history.jsonl", "--rule", "price > 0.8"], "vetoed 26 of 51"),
        (["suggest"], "too few trades"),
        (["audit"], "every trade has a verdict"),
    ]:
        assert says in box.run("oversight", *words).stdout

    append(log, *({"new_format": n} for n in range(10)))
    eventually(lambda: "gap in oversight" in told())
    assert box.call("status")["bots"][0]["mode"] == "paper"
    assert box.run("oversight", "audit").returncode == 1


@pytest.mark.long
def test_the_audit_sees_a_tailer_that_has_stopped(box, told):
    log = add_bot(box)
    plugin = box.root / "plugins" / "stall-1.dist-info"
    plugin.mkdir(parents=True)
    (plugin / "METADATA").write_text("Name: stall\nVersion: 1\n")
    (plugin / "entry_points.txt").write_text("[brain_daemon.workers]\nstall = stall:run\n")
    (plugin.parent / "stall.py").write_text(
        "async def run(worker):\n"
        "    async with worker.brain.locks['bot sniper']:\n"
        "        worker.progress('stalled', 0, 1)\n"
        "        await worker.rest(999)\n"
    )
    box.env["PYTHONPATH"] = str(plugin.parent)
    box.set(oversight__audit_seconds=0.2)
    box.start()
    eventually(lambda: any(w["doing"] == "stalled" for w in box.call("status")["workers"]))
    append(log, {"id": "unseen", "price": 0.5})
    assert "1 of its trades got no verdict (unseen" in eventually(told)


@pytest.mark.parametrize("fault", ["absent", "silent", "rubbish"])
def test_the_client_gives_its_stated_answer_when_the_brain_does_not(box, fault):
    path = str(box.home.trade_socket)
    script = (
        "import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); "
        "s.listen(); print(flush=True)\n"
        "while sys.argv[2] == 'rubbish': c = s.accept()[0]; c.sendall(b'{\"result\": {}}\\n')\n"
        "time.sleep(99)"
    )
    where = f"{path}.not" if fault == "absent" else path
    with subprocess.Popen([sys.executable, "-c", script, where, fault], stdout=-1) as server:
        server.stdout.readline()
        answers = [
            check_trade("sniper", {"price": 1}, socket_path=path, timeout=0.1, **choice)
            for choice in ({}, {"if_unreachable": "block"})
        ]
        server.kill()
    assert [(a["verdict"], a["block"]) for a in answers] == [
        ("unavailable", b) for b in (False, True)
    ]
