"""How quickly a trade gets its verdict, and how a backlog is worked through."""

import random
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import psutil

from benchmarks.measuring import Figure, fresh_brain, seconds
from brain_daemon.bot_client import check_trade
from brain_daemon.core.places import FINDINGS
from tests.support import bots
from tests.support.sandbox import Sandbox, eventually
from tests.support.servers import ScriptedOllama

_RULES = 10
_CALLS = 1000
_LINES = 100
_BACKLOG = 100_000
_NOTES = 6000


def _trade(name: object, ts: float | None = None) -> dict[str, Any]:
    """With as many fields as a real bot's, and vetoed by one rule of the ten."""
    signals = {f"signal_{n}": random.random() for n in range(10)}
    market = {"market": f"btc-updown-5m-{random.randrange(10**9)}", "side": "up"}
    return {"id": name, "ts": ts or time.time(), **market, "price": 0.9, "stake": 4, **signals}


def _prepare(brain: Sandbox) -> Path:
    log = bots.add_bot(brain)
    log.touch()
    bots.switch_on(brain, "sniper")
    brain.write(FINDINGS, "## Thin BTC markets lose money\n")
    brain.start()
    brain.call("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
    for n in range(1, _RULES):
        rule = f'signal_{n} > 2 and side == "up"'
        brain.call("kill", claim=f"Signal {n} predicts the close", why="noise", rule=rule)
    entries, outcomes = bots.good_record(time.time())
    for rows in (entries, outcomes):
        bots.append(log, *rows)
        brain.call("sync")
    return log


def _calls(brain: Sandbox, name: str) -> Figure:
    def ask() -> None:
        verdict = check_trade("sniper", _trade(time.time_ns()), socket_path=path)
        assert verdict["block"], verdict

    path, timings = str(brain.home.trade_socket), []
    for _ in range(_CALLS):
        timings.append(seconds(ask) * 1000)
        time.sleep(0.02)
    p99 = quantiles(timings, n=100)[-1]
    return Figure(name, f"{p99:.1f} ms ({median(timings):.1f})", "≤ 10 ms", p99 <= 10)


def _line_to_verdict(log: Path) -> float:
    """Until the veto is in the bot's file, which follows its commit."""
    time.sleep(random.uniform(0.1, 0.3))
    name, vetoes = f"line {time.time_ns()}", log.with_name("history.vetoes.jsonl")
    began = time.perf_counter()
    bots.append(log, _trade(name))
    eventually(lambda: vetoes.exists() and name in vetoes.read_text(), every=0.005)
    return (time.perf_counter() - began) * 1000


def _notes(brain: Sandbox) -> None:
    vocabulary = Path(__file__).parents[1].joinpath("docs", "beliefs.md").read_text().split()
    staged = brain.root / "staged"
    staged.mkdir()
    for n in range(_NOTES):
        paragraphs = (" ".join(random.choices(vocabulary, k=70)) for _ in range(6))
        (staged / f"{n}.md").write_text(f"# Note {n}\n\n" + "\n\n".join(paragraphs))
    staged.rename(brain.vault / "notes")


def _latency() -> Iterator[Figure]:
    with fresh_brain({}) as brain, closing(ScriptedOllama("writer:latest")) as ollama:
        brain.set(ollama__url=ollama.url, models__distil="writer", ollama__generate_on_battery=True)
        log = _prepare(brain)
        yield _calls(brain, "check_trade by rule, p99 (p50)")
        waits = [_line_to_verdict(log) for _ in range(_LINES)]
        p95 = quantiles(waits, n=20)[-1]
        name = "Log line to live veto, p95 (p50)"
        yield Figure(name, f"{p95:.0f} ms ({median(waits):.0f})", "≤ 250 ms", p95 <= 250)

        brain.call("capture", text="Fees took three cents of each dollar in March. " * 40)
        eventually(lambda: ollama.chats)
        _notes(brain)
        eventually(lambda: brain.call("status")["counts"]["notes"] > 100)
        yield _calls(brain, "check_trade while indexing, Ollama busy, p99 (p50)")
        counts = brain.call("status")["counts"]
        assert counts["embedded"] < counts["chunks"], "the indexing ended too soon"


def _backlog() -> Iterator[Figure]:
    with fresh_brain({}) as brain:
        log = _prepare(brain)
        assert brain.daemon
        daemon, staged = psutil.Process(brain.daemon.pid), log.with_name("staged")
        for n in range(_BACKLOG // 2):
            bots.append(staged, _trade(n, time.time() - 3600), {"id": n, "pnl": -4})
        sizes, began = [], time.time()
        staged.replace(log)

        def last_outcome() -> dict[str, Any]:
            newest = brain.call("query_events", type="trade.outcome", since=since, limit=1)[
                "events"
            ]
            return dict(newest[0]) if newest else {"payload": {"trade_id": None}}

        since = datetime.fromtimestamp(began).astimezone().isoformat()
        while (event := last_outcome())["payload"]["trade_id"] != str(_BACKLOG // 2 - 1):
            sizes.append(daemon.memory_info().rss / 1e6)
            time.sleep(1)
        rate = _BACKLOG / (datetime.fromisoformat(event["ts"]).timestamp() - began)
        name = f"A backlog of {_BACKLOG:,} lines"
        yield Figure(name, f"{rate:,.0f} lines/s", "≥ 2,000", rate >= 2000)
        half = len(sizes) // 2
        peaks = f"{sizes[0]:.0f}, {max(sizes[:half]):.0f}, {max(sizes[half:]):.0f} MB"
        yield Figure("  memory at the start, and each half's peak", peaks)
        assert brain.call("status")["counts"]["verdicts"] == _BACKLOG // 2 + 50
        for method in ("oversight_report", "oversight_audit", "oversight_suggest"):
            yield Figure(f"  then {method}", f"{seconds(partial(brain.call, method)):.1f} s")


def run() -> Iterator[Figure]:
    yield from _latency()
    yield from _backlog()
