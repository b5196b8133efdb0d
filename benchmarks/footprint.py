"""What the daemon costs to have around, and how soon a dropped file is found."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from statistics import median

import psutil

from benchmarks.measuring import Figure, fresh_brain, seconds
from tests.support.sandbox import Sandbox, eventually
from tests.support.servers import ScriptedOllama

_IDLE_SECONDS = 60
_JUDGE_IDLE_SECONDS = 20  # Shorter than the default, only to shorten the run.
_DROPS = 10
_FILLER = "The spread on the weekend book was wide again, and two of the orders never filled. "
_PAGE = "<html><body><article>" + f"<p>{_FILLER * 8}</p>" * 200 + "</article></body></html>"


def run(notes: Mapping[str, str]) -> Iterator[Figure]:
    with fresh_brain(notes) as brain, closing(ScriptedOllama("slow")) as ollama:
        brain.set(ollama__url=ollama.url, models__distil="slow", ollama__generate_on_battery=True)
        brain.set(models__judge_idle_seconds=_JUDGE_IDLE_SECONDS)
        log = brain.root / "bot" / "trades.jsonl"
        log.parent.mkdir()
        log.touch()
        brain.configure(f'[bots.sniper]\nlog = "{log}"')
        daemon = psutil.Process(brain.start().pid)

        peak = _peak_megabytes(daemon, lambda: _work(brain))
        yield Figure(
            "Memory at work, peak of all processes", f"{peak:.0f} MB", "≤ 900 MB", peak <= 900
        )

        eventually(lambda: ollama.chats and not daemon.children(), 120, every=1)
        cold = seconds(lambda: _drop_and_find(brain, "yak"))
        yield Figure("Drop to a checked hit, near a kill, judge cold", f"{cold:.2f} s")
        waits = [seconds(lambda n=n: _drop_and_find(brain, f"zebra{n}")) for n in range(_DROPS)]  # type: ignore[misc]
        value = f"{max(waits):.2f} s ({median(waits):.2f})"
        yield Figure(
            f"Drop to searchable, model hung, worst of {_DROPS} (p50)",
            value,
            "≤ 2 s",
            max(waits) <= 2,
        )

        status = median(seconds(lambda: brain.json("status")) for _ in range(20)) * 1000
        yield Figure(
            "brainctl status, whole process, p50", f"{status:.0f} ms", "≤ 200 ms", status <= 200
        )

        eventually(lambda: not daemon.children(), 120, every=1)
        daemon.cpu_percent()
        time.sleep(_IDLE_SECONDS)
        cpu, idle = daemon.cpu_percent(), megabytes(daemon)
        yield Figure("Memory when idle, after that work", f"{idle:.0f} MB", "≤ 300 MB", idle <= 300)
        yield Figure(
            f"CPU when idle, of one core, over {_IDLE_SECONDS} s", f"{cpu:.1f}%", "≤ 1%", cpu <= 1
        )

        stop = seconds(brain.stop)
        yield Figure("SIGTERM to exit, model hung", f"{stop:.2f} s", "≤ 3 s", stop <= 3)
        stopped = (
            median(seconds(lambda: brain.json("status", exit_code=1)) for _ in range(10)) * 1000
        )
        yield Figure("brainctl status with no daemon, p50", f"{stopped:.0f} ms")


def _work(brain: Sandbox) -> None:
    """The judge loads while the vault is being embedded and web pages are being parsed."""
    brain.call("kill", claim="Weekend spreads are tight enough for market making", why="too wide")
    for number in range(4):
        (brain.inbox / f"page{number}.html").write_text(_PAGE.replace("two", str(number)))
    time.sleep(1)
    for _ in range(20):
        assert (
            brain.call("check", text="Spreads stay narrow at weekends, so we can make markets")[
                "method"
            ]
            == "judge"
        )
    brain.call("sync")


def _drop_and_find(brain: Sandbox, word: str) -> None:
    (brain.inbox / f"{word}.txt").write_text(f"A note about {word}. {_FILLER * 10}")
    eventually(lambda: any(word in hit["path"] for hit in brain.call("ask", query=word)["hits"]))


def megabytes(daemon: psutil.Process) -> float:
    total = 0
    for process in [daemon, *daemon.children(recursive=True)]:
        with suppress(psutil.Error):
            # Between fork and exec a child shows its parent's pages as its own.
            if process is daemon or process.cmdline() != daemon.cmdline():
                total += process.memory_info().rss
    return total / 1e6


def _peak_megabytes(daemon: psutil.Process, work: Callable[[], None]) -> float:
    samples, finished = [], threading.Event()

    def sample() -> None:
        while not finished.wait(0.02):
            samples.append(megabytes(daemon))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        finished.set()
        sampler.join()
    return max(samples)
