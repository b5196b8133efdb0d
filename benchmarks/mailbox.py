"""Import a large mailbox, while recall is asked and memory is watched."""

import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks import datasets
from benchmarks.footprint import megabytes
from benchmarks.measuring import Figure, fresh_brain, seconds
from brain_daemon.core.sentences import sentences

_MESSAGES = 50_000
_TASKS = 500
_QUERIES = ["when was the camping trip", "adoption agency interview", "pottery class", "new job"]


def _write(path: Path, said: list[str]) -> None:
    pick, now = random.Random(0), datetime.now(UTC)
    with path.open("w", encoding="utf-8") as mbox:
        for number in range(_MESSAGES):
            sent, who = now - timedelta(minutes=10 * (_MESSAGES - number)), pick.randrange(300)
            mbox.write(
                f"From p{who}@firm.example {sent:%a %b %d %H:%M:%S %Y}\n"
                f"From: Person{who} <p{who}@firm.example>\nTo: me@home.example\n"
                f"Subject: {pick.choice(said)[:60]}\nDate: {format_datetime(sent)}\n"
                f"Message-ID: <{number}@firm.example>\nContent-Type: text/plain; charset=utf-8\n\n"
                f"Hello,\n\n {' '.join(pick.choices(said, k=12))}\n\n"
            )


def run(data: Path) -> Iterator[Figure]:
    notes = datasets.locomo(data).notes
    said = [sentence for text in notes.values() for sentence in sentences(text)]
    with fresh_brain(notes) as brain:
        _write(mbox := brain.root / "all.mbox", said)
        daemon = psutil.Process(brain.start().pid)
        brain.call("sync")
        brain.configure(f'[sources.mail]\nkind = "mail"\nlocation = "{mbox}"')
        began, sizes, waits = time.perf_counter(), [megabytes(daemon)], list[float]()
        while not any(row["last_success"] for row in brain.call("sources")["sources"]):
            query = _QUERIES[len(waits) % len(_QUERIES)]
            waits.append(1000 * seconds(lambda query=query: brain.call("ask", query=query)))  # type: ignore[misc]
            sizes.append(megabytes(daemon))
            time.sleep(0.2)
        took, [row] = time.perf_counter() - began, brain.call("sources")["sources"]
        assert row["events"] == _MESSAGES, row
        yield Figure(
            f"An mbox of {_MESSAGES:,} ({mbox.stat().st_size / 1e6:.0f} MB)", f"{took:.0f} s"
        )
        first, second = max(sizes[: len(sizes) // 2]), max(sizes[len(sizes) // 2 :])
        peaks = f"{sizes[0]:.0f}, {first:.0f}, {second:.0f} MB"
        yield Figure(
            "  memory at the start, and each half's peak", peaks, "flat", second < 1.1 * first
        )
        slow = f"{median(waits):.0f}; {quantiles(waits, n=20)[-1]:.0f}; {max(waits):.0f} ms"
        yield Figure("  ask meanwhile: p50; p95; worst", slow)
        yield Figure("  reading it again", f"{seconds(lambda: brain.call('run_sources')):.1f} s")
        tasks = random.Random(1).sample([one for one in said if 40 < len(one) < 90], _TASKS)
        for at in range(0, _TASKS, 100):
            brain.write(
                f"tasks-{at}.md", "".join(f"- [ ] {task}\n" for task in tasks[at : at + 100])
            )
        brain.call("brief")
        night = seconds(lambda: brain.call("run_job", name="truth-check"))
        checked = sum(brain.call("truth")["counts"].values())
        yield Figure(f"  then a truth check of {checked:,} statements", f"{night:.0f} s")
        yield Figure("  then the briefing", f"{seconds(lambda: brain.call('brief')):.1f} s")
