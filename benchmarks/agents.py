"""The prompt hook's speed and restraint, and how many events the log takes in."""

import json
import multiprocessing
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks import datasets
from benchmarks.datasets import OWN, json_lines
from benchmarks.measuring import Figure, fresh_brain, seconds, share
from brain_daemon.runtime import protocol
from tests.support.sandbox import Sandbox

_KILLS = 50
_CLIENTS, _EVENTS_EACH = 8, 1500


def _timed(brain: Sandbox, name: str, prompts: Sequence[str], target: int) -> Figure:
    waits = [seconds(partial(brain.hook, "UserPromptSubmit", prompt=p)) * 1000 for p in prompts]
    p95 = quantiles(waits, n=20)[-1]
    return Figure(name, f"{p95:.0f} ms ({median(waits):.0f})", f"≤ {target} ms", p95 <= target)


def _answered(brain: Sandbox, prompts: Sequence[str]) -> int:
    return sum(bool(brain.hook("UserPromptSubmit", prompt=prompt)) for prompt in prompts)


def hooks(data: Path | None) -> Iterator[Figure]:
    cases = [
        row for name in ("tuning", "held_out") for row in json_lines(OWN / f"killed_{name}.jsonl")
    ]
    kills = list(dict.fromkeys(row["killed"] for row in cases))
    spare = (pair["a"] for pair in json_lines(OWN / "claim_pairs_tuning.jsonl"))
    kills += [next(spare) for _ in range(_KILLS - len(kills))]
    unrelated = (OWN / "prompts.txt").read_text().splitlines()
    collection = datasets.locomo(data) if data else None
    questions = [question for question, _ in collection.questions[::8]] if collection else []
    with fresh_brain(collection.notes if collection else {}) as brain:
        yield _timed(brain, "Prompt hook with the daemon down, p95 (p50)", unrelated, 100)
        brain.start()
        for claim in kills:
            brain.call("kill", claim=claim, why="it did not hold")
        brain.call("sync")
        brain.hook("SessionStart")
        name = f"Prompt hook, {_KILLS} kills and notes to recall, p95 (p50)"
        yield _timed(brain, name, unrelated + questions, 250)
        sets = {"everyday prompts": unrelated}
        if data:
            claims = json_lines(data / "scifact" / "claims_train.jsonl.gz")
            sets["SciFact claims"] = [row["claim"] for row in claims[::8]]
        for name, prompts in sets.items():
            count = _answered(brain, prompts)
            yield Figure(
                f"Context injected for {name}",
                share(count, len(prompts)),
                "≤ 10%",
                count <= len(prompts) / 10,
            )
        yield Figure(
            "  for LoCoMo's own questions", share(_answered(brain, questions), len(questions))
        )
        assert brain.daemon
        brain.daemon.send_signal(signal.SIGSTOP)
        took = seconds(partial(brain.hook, "UserPromptSubmit", prompt=unrelated[0]))
        brain.daemon.send_signal(signal.SIGCONT)
        yield Figure("Prompt hook with the daemon frozen", f"{took:.2f} s", "≤ 1 s", took <= 1)


def _send(path: str, client: int) -> None:
    """Each waits for its answer, which comes once the event is on disk."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        replies = connection.makefile("rb")
        for n in range(_EVENTS_EACH):
            payload = {"summary": f"Client {client} finished step {n} of the import", "step": n}
            params = {"source": "bench", "type": "step", "payload": payload}
            connection.sendall(
                protocol.line(
                    {"jsonrpc": "2.0", "id": n, "method": "record_event", "params": params}
                )
            )
            assert "result" in json.loads(replies.readline())


def events() -> Iterator[Figure]:
    with fresh_brain({}) as brain, multiprocessing.Pool(_CLIENTS) as pool:
        brain.start()
        brain.call("sync")
        began = time.perf_counter()
        pool.map(partial(_send, str(brain.home.socket)), range(_CLIENTS))
        rate = _CLIENTS * _EVENTS_EACH / (time.perf_counter() - began)
        assert brain.daemon
        brain.daemon.kill()
        brain.daemon.wait()
        kept = brain.json("event", "query", "--source", "bench", "--limit", "999999")["events"]
        assert len(kept) == _CLIENTS * _EVENTS_EACH
    yield Figure(
        f"Durable events from {_CLIENTS} clients", f"{rate:,.0f} a second", "≥ 1,000", rate >= 1000
    )
