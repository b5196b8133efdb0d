"""The real daemon, through the installed command and its socket."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

from brain_daemon.core.errors import BrainError
from brain_daemon.runtime.lock import try_lock
from tests.support import documents
from tests.support.sandbox import Sandbox, eventually

CROWD = "Betting against the crowd on BTC 5-minute markets is profitable"


def paths(box, query):
    return [hit["path"] for hit in box.call("ask", query=query)["hits"]]


def test_the_main_job_from_init_to_sigterm(tmp_path):
    """In a home whose path is too long for a socket, and with no Ollama."""
    root = tmp_path / ("long" * 25)
    root.mkdir()
    box = Sandbox(root)
    try:
        box.init()
        daemon = box.start()
        (box.inbox / "paper.pdf").write_bytes(
            documents.pdf("The capybara is the largest living rodent.")
        )
        eventually(lambda: paths(box, "capybara"))
        assert box.json("ask", "capybara")["hits"][0]["path"].startswith("learning/general/")

        box.json(
            "kill", CROWD, "--why", "312 trades lost", "--cost", "$1,840", "--rule", "price < 0.3"
        )
        caught = box.run("check", "let's fade the majority on five-minute Bitcoin, it makes money")
        assert caught.returncode == 1
        assert all(part in caught.stdout for part in (CROWD, "312 trades lost", "$1,840.00"))

        log = root / "history.jsonl"
        box.configure(f'[bots.sniper]\nlog = "{log}"')
        log.write_text('{"id": "t1", "market": "btc", "side": "up", "price": 0.2, "stake": 5}\n')
        [verdict] = eventually(lambda: box.call("verdicts")["verdicts"])
        assert (verdict["verdict"], verdict["mode"]) == ("veto", "paper")

        box.json("sync")
        status = box.json("status")
        assert (status["running"], status["pid"], status["problems"]) == (True, daemon.pid, [])
        assert status["counts"]["embedded"] == status["counts"]["chunks"] > 0
        assert {(worker["state"], worker["restarts"]) for worker in status["workers"]} == {
            ("running", 0)
        }
        shown = box.run("status").stdout
        assert all(
            part in shown
            for part in ("paper.pdf", "1 kill", "sniper: paper, 1 verdict", "not reachable")
        )
        assert box.home.socket.stat().st_mode & 0o077 == 0
        beat = json.loads(box.home.heartbeat.read_text())
        assert beat["pid"] == daemon.pid
        assert {"state", "last_progress", "backlog"} <= beat["workers"][0].keys()

        children = psutil.Process(daemon.pid).children()
        box.stop()
        assert daemon.returncode == 0
        assert json.loads(box.home.log.read_text().splitlines()[-1])["event"] == "daemon.stopped"
        assert not any(child.is_running() for child in children)
        assert not box.home.socket.exists()
        stopped = box.json("status", exit_code=1)
        assert (stopped["running"], stopped["counts"]) == (False, status["counts"])
    finally:
        box.close()


@pytest.mark.long
def test_edits_are_followed_even_after_the_vault_or_the_index_is_replaced(box, no_models):
    box.start()
    note = box.write("a/note.md", "aardvark")
    eventually(lambda: paths(box, "aardvark") == ["a/note.md"])
    note.parent.rename(box.vault / "b")
    eventually(lambda: paths(box, "aardvark") == ["b/note.md"])

    box.vault.rename(box.root / "away")
    eventually(lambda: any("unavailable" in problem for problem in box.call("status")["problems"]))
    assert paths(box, "aardvark") == ["b/note.md"]
    shutil.copytree(box.root / "away", box.vault)
    eventually(lambda: not box.call("status")["problems"])
    box.write("new.md", "badger")
    eventually(lambda: paths(box, "badger") == ["new.md"])

    box.home.index_db.unlink()
    eventually(box.home.index_db.exists)
    eventually(lambda: paths(box, "aardvark") == ["b/note.md"])
    assert not any(worker["restarts"] for worker in box.call("status")["workers"])


def test_a_hung_language_model_holds_up_neither_a_drop_nor_a_stop(box, ollama, no_models):
    daemon = box.start()
    (box.inbox / "long.txt").write_text("A sentence that is long enough to be summarised. " * 20)
    eventually(lambda: ollama.chats)
    (box.inbox / "jot.txt").write_text("aardvark")
    eventually(lambda: paths(box, "aardvark"))
    assert "summaries" in box.json("sync")["waiting"][0]["what"]
    box.stop()
    assert daemon.returncode == 0
    assert "daemon.stopped" in box.home.log.read_text()


def test_run_waits_for_a_command_and_refuses_a_second_daemon(box, no_models):
    with try_lock(box.home) as locked:
        assert locked
        daemon = box.launch()
        with suppress(subprocess.TimeoutExpired):
            daemon.wait(2)
        assert (daemon.poll(), box.home.socket.exists()) == (None, False)
    eventually(box.home.socket.exists)
    second = box.run("run")
    assert second.returncode == 1
    assert f"already running for {box.home.root} (pid {daemon.pid})" in second.stderr
    assert box.call("status")["pid"] == daemon.pid


@pytest.mark.long
def test_kill_9_loses_no_acknowledged_event_dropped_file_or_trade(box, no_models):
    log = box.root / "history.jsonl"
    box.configure(f'[bots.sniper]\nlog = "{log}"')
    acknowledged = []

    def record_until_it_dies():
        with suppress(BrainError):
            while True:
                acknowledged.append(
                    box.call("record_event", source="s", type="t", payload={"summary": "s"})[
                        "event_id"
                    ]
                )

    for life in range(4):
        daemon = box.start()
        recorder = threading.Thread(target=record_until_it_dies)
        recorder.start()
        for number in range(3):
            (box.inbox / f"{life}-{number}.txt").write_text(f"Thought {life} {number}")
        with log.open("a") as stream:
            stream.writelines(f'{{"id": "{life}-{n}", "price": 0.5}}\n' for n in range(1200))
        eventually(lambda life=life: len(acknowledged) > 40 * (life + 1) ** 2, every=0.005)
        daemon.kill()
        daemon.wait()
        recorder.join()
    counts = box.json("sync")["counts"]
    stored = box.json("event", "query", "--source", "s", "--limit", "100000")["events"]
    assert set(acknowledged) <= {event["id"] for event in stored}
    assert (counts["verdicts"], counts["captures"]) == (4800, 12)
    assert len(list((box.vault / "learning").rglob("*.md"))) == 12


def test_the_socket_speaks_json_rpc_however_the_bytes_arrive(box, no_models):
    box.start()

    def request(call_id, method, params=None):
        return json.dumps({"jsonrpc": "2.0", "id": call_id, "method": method, "params": params})

    lines = [
        "not json",
        "[]",
        request("a", "staus"),
        request(2, "ask", {"limit": 0}),
        '{"jsonrpc": "2.0", "method": "status"}',
        request(3, "revive", {"claim": "nothing"}),
        f"[{request(4, 'check', {'text': 'é'})}]",
    ]
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(box.home.socket))
        for byte in "\n".join([*lines, ""]).encode():
            connection.sendall(bytes([byte]))
        connection.shutdown(socket.SHUT_WR)
        *errors, [batched] = map(json.loads, connection.makefile())
    assert [(e["id"], e["error"]["code"]) for e in errors] == [
        (None, -32700),
        (None, -32600),
        ("a", -32601),
        (2, -32602),
        (3, -32000),
    ]
    assert "Did you mean status?" in errors[2]["error"]["message"]
    assert (batched["id"], batched["result"]["matches"]) == (4, [])


@pytest.mark.long
def test_a_bad_config_edit_is_shown_and_stops_only_the_next_start(box, no_models):
    box.start()
    box.configure("[olama]")
    [problem] = eventually(lambda: box.call("status")["problems"])
    assert "Did you mean ollama?" in problem
    box.stop()
    refused = box.run("run")
    assert refused.returncode == 1
    assert "Did you mean ollama?" in refused.stderr
    assert "Traceback" not in refused.stderr


def test_the_log_rotates(box, no_models):
    box.set(log__max_mb=0.0005, log__keep=2)
    box.start()
    for _ in range(20):
        box.call("run_job", name="maintain")
    assert sorted(path.name for path in box.home.log.parent.iterdir()) == [
        "brain.log",
        "brain.log.1",
        "brain.log.2",
    ]


def test_commands_exit_and_print_as_scripts_expect(box, no_models):
    assert box.json("check", "anything")["matches"] == []
    assert box.json("ask", " ", exit_code=2)["error"]["kind"] == "usage"
    assert "--why" in box.json("kill", "no reason given", exit_code=2)["error"]["message"]
    assert "no file" in box.json("capture", "./missing.pdf", exit_code=1)["error"]["message"]
    box.write("odd.md", "walrus \x1b]0;title\x07 end")
    assert "\x1b" not in box.run("ask", "-", stdin="walrus").stdout
    recorded = box.json(
        "event", "record", "--source", "s", "--type", "t", "--payload", '{"summary": "a"}'
    )
    [event] = box.json("event", "query", "--source", "s")["events"]
    assert (event["id"], event["payload"]) == (recorded["event_id"], {"summary": "a"})


def test_the_command_imports_nothing_heavy_on_its_way_to_the_socket():
    probe = "import sys, brain_daemon.interfaces.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", probe], capture_output=True, text=True, check=True
    )
    assert not {"anyio", "asyncio", "numpy", "pydantic", "structlog"} & set(loaded.stdout.split())


def test_the_demo_shows_a_recall_a_catch_and_a_veto_and_touches_no_real_home(box):
    tour = box.json("demo")
    assert tour["recall"]["hits"][0]["title"] == "Fee review"
    assert (len(tour["check"]["matches"]), tour["opposite"]["matches"]) == (1, [])
    assert [row["verdict"] for row in tour["verdicts"]["verdicts"]] == ["veto", "approve"]
    assert not box.home.events_db.exists()


def test_the_models_runtime_starts_no_telemetry(tmp_path):
    """Its uploader keeps a session file in the temporary folder."""
    bare = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    probe = "import brain_daemon.models.onnx as onnx; onnx.session_options()"
    subprocess.run([sys.executable, "-c", probe], env=bare, check=True)
    assert list(tmp_path.iterdir()) == []
