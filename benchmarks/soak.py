"""Twenty minutes of mixed load: do memory, descriptors or the write-ahead logs grow?"""

import time
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from statistics import median

import psutil

from benchmarks import datasets, sizes
from benchmarks.footprint import megabytes
from benchmarks.measuring import Figure
from brain_daemon import files
from brain_daemon.core.sentences import sentences
from tests.support.bots import add_bot, append
from tests.support.sandbox import Sandbox

_MINUTES = 20
_NOTES_EDITED = 50
# The last quarter against the second, since the first is warming up. This much is noise.
_ALLOWED = {"memory, MB": 10, "descriptors": 2, "threads": 2, "write-ahead logs, MB": 2}


def run(data: Path, keep: Path) -> Iterator[Figure]:
    with sizes.copy_of_hub(data, keep, f"soak-{time.time_ns()}") as brain:
        log = add_bot(brain)
        daemon = psutil.Process(brain.start().pid)
        brain.call("kill", claim="Entries above 80 cents pay", why="fees", rule="price > 0.8")
        brain.call("sync")
        said = cycle(s for note in datasets.locomo(data).notes.values() for s in sentences(note))
        asked, samples = cycle(sizes.questions(data)), []
        ends = time.monotonic() + 60 * _MINUTES
        for number in count():
            if time.monotonic() > ends:
                break
            _one_round(brain, log, number, next(asked), next(said))
            logged = sum(files.size(path) for path in brain.home.root.glob("*.db-wal")) / 1e6
            samples.append((megabytes(daemon), daemon.num_fds(), daemon.num_threads(), logged))
            time.sleep(0.2)
        status = brain.call("status")
    restarts = sum(worker["restarts"] for worker in status["workers"])
    yield Figure(
        f"{_MINUTES} minutes of mixed load: rounds; restarts", f"{len(samples):,}; {restarts}"
    )
    quarter = len(samples) // 4
    for (name, allowed), column in zip(_ALLOWED.items(), zip(*samples, strict=True), strict=True):
        early, late = median(column[quarter : 2 * quarter]), median(column[-quarter:])
        value = f"{early:.1f} → {late:.1f}"
        yield Figure(f"  {name}: minutes 5-10 → 15-20", value, "no growth", late - early <= allowed)


def _one_round(brain: Sandbox, log: Path, number: int, question: str, sentence: str) -> None:
    trade = {"id": str(number), "ts": time.time(), "price": number % 10 / 10 + 0.05, "stake": 2}
    brain.call("ask", query=question)
    brain.call("record_event", source="soak", type="note", payload={"summary": sentence})
    brain.call("check_trade", bot="sniper", trade=trade)
    append(log, trade, {"id": str(number - 1), "pnl": 1 - number % 3})
    if number % 3 == 0:
        brain.write(f"edited/{number // 3 % _NOTES_EDITED}.md", f"# Edited\n\n{sentence}\n")
    if number % 10 == 0:
        brain.call("check", text="Buying at more than 80 cents is worth it")
        brain.call("status")
    if number % 40 == 0:
        (brain.inbox / f"{number}.html").write_text(f"<p>Drop {number}. {sentence}</p>")
