"""The faults. Each is caused, holds while the block runs, and is then mended as an owner would."""

import os
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from chaos.rig import SUMMARY, Rig
from tests.support.servers import HANG

Reply = dict[str, Any]
_PAGE = 4096


class Fault(NamedTuple):
    cause: Callable[[Rig, Random], AbstractContextManager[None]]
    shown_by: str  # The command.
    shows: Callable[[Reply, Reply], bool]  # Given its reply now, and from before the fault.
    is_slow: bool = False  # Left out of the short form.


def libfaketime() -> Path | None:
    return next(Path("/usr/lib").glob("**/faketime/libfaketimeMT.so.1"), None)


@contextmanager
def _full_disk(rig: Rig, _: Random) -> Iterator[None]:
    ballast = rig.disk / "ballast"
    with ballast.open("wb", buffering=0) as stream, suppress(OSError):
        while True:
            stream.write(bytes(16 * _PAGE))
    yield
    rig.kill()  # And it has to start on that disk, too.
    rig.box.launch()
    time.sleep(8)
    ballast.unlink()


@contextmanager
def _unreadable_vault(rig: Rig, _: Random) -> Iterator[None]:
    rig.box.vault.chmod(0)
    yield
    rig.box.vault.chmod(0o755)


@contextmanager
def _vanished_vault(rig: Rig, _: Random) -> Iterator[None]:
    away = rig.box.vault.rename(rig.disk / "away")
    yield
    away.rename(rig.box.vault)


@contextmanager
def _deleted_index(rig: Rig, _: Random) -> Iterator[None]:
    rig.box.home.index_db.unlink()
    yield


@contextmanager
def _corrupt_index(rig: Rig, random: Random) -> Iterator[None]:
    with rig.box.home.index_db.open("r+b") as stream:
        pages = range(os.fstat(stream.fileno()).st_size // _PAGE)
        for page in random.sample(pages, (len(pages) + 1) // 2):
            os.pwrite(stream.fileno(), random.randbytes(_PAGE), page * _PAGE)
    yield


@contextmanager
def _deleted_log(rig: Rig, _: Random) -> Iterator[None]:
    rig.box.home.events_db.unlink()
    yield
    rig.box.stop()
    rig.box.json("restore")
    shutil.rmtree(rig.box.home.root / "replaced", ignore_errors=True)


@contextmanager
def _ollama_down(rig: Rig, _: Random) -> Iterator[None]:
    rig.ollama.close()
    yield
    rig.start_ollama(rig.ollama.port)


@contextmanager
def _ollama_answers(reply: object, rig: Rig, _: Random) -> Iterator[None]:
    """It still lists its models, so only the work itself can show the fault."""
    rig.ollama.released.clear()
    rig.ollama.script = [reply]
    yield
    rig.ollama.script = [SUMMARY]
    rig.ollama.released.set()


@contextmanager
def _sabotaged(order: str, rig: Rig, _: Random) -> Iterator[None]:
    (rig.orders / order).touch()
    yield
    (rig.orders / order).unlink()
    rig.box.stop()


@contextmanager
def _frozen(rig: Rig, _: Random) -> Iterator[None]:
    assert rig.box.daemon
    rig.box.daemon.send_signal(signal.SIGSTOP)
    yield
    rig.box.daemon.send_signal(signal.SIGCONT)


@contextmanager
def _second_daemon(rig: Rig, _: Random) -> Iterator[None]:
    refused = rig.box.run("run")
    assert "already running" in refused.stderr, refused
    yield


@contextmanager
def _clock_jump(offset: str, rig: Rig, _: Random) -> Iterator[None]:
    """The daemon's wall clock really moves, which brings every night's job due at once."""
    clock, box, usual = rig.orders / "clock", rig.box, rig.box.launcher
    clock.write_text("+0")
    box.stop()
    box.launcher = [
        *usual,
        "env",
        f"LD_PRELOAD={libfaketime()}",
        f"FAKETIME_TIMESTAMP_FILE={clock}",
        "FAKETIME_CACHE_DURATION=1",
        "FAKETIME_DONT_FAKE_MONOTONIC=1",
        "FAKETIME_FORCE_MONOTONIC_FIX=0",
        "NO_FAKE_STAT=1",
    ]
    rig.keep_running()
    time.sleep(3)
    clock.write_text(offset)
    yield
    time.sleep(35)  # For the scheduler's next look.
    box.stop()
    box.launcher = usual


def _problem(words: str) -> Callable[[Reply, Reply], bool]:
    return lambda now, _: any(words in problem for problem in now.get("problems", []))


def _incident(kind: str) -> Callable[[Reply, Reply], bool]:
    def times(status: Reply) -> int:
        return sum(row["times"] for row in status.get("incidents", []) if row["kind"] == kind)

    return lambda now, before: times(now) > times(before)


def _of_ollama(words: str) -> Callable[[Reply, Reply], bool]:
    return lambda now, _: words in now.get("models", {}).get("ollama", "")


def _state(state: str, words: str) -> Callable[[Reply, Reply], bool]:
    return lambda now, _: now.get("state") == state and words in now["why"]


FAULTS = {
    "full-disk": Fault(_full_disk, "status", _problem("is full")),
    "unreadable-vault": Fault(_unreadable_vault, "status", _problem("Permission denied")),
    "vanished-vault": Fault(_vanished_vault, "status", _problem("is unavailable")),
    "deleted-index": Fault(_deleted_index, "status", _incident("index_rebuilt")),
    "corrupt-index": Fault(_corrupt_index, "status", _incident("index_rebuilt")),
    "deleted-log": Fault(_deleted_log, "status", _problem("was deleted or replaced")),
    "ollama-down": Fault(_ollama_down, "status", _of_ollama("not reachable")),
    "ollama-hanging": Fault(partial(_ollama_answers, HANG), "status", _of_ollama("no answer")),
    "ollama-rubbish": Fault(
        partial(_ollama_answers, b"\x00<html>"), "status", _problem("does not answer as Ollama")
    ),
    "ollama-nonsense": Fault(
        partial(_ollama_answers, "Lorem ipsum"), "status", _problem("no usable summary"), True
    ),
    "crashing-worker": Fault(
        partial(_sabotaged, "crash"), "watchdog", _state("ailing", "sabotage")
    ),
    "hanging-worker": Fault(partial(_sabotaged, "hang"), "watchdog", _state("stuck", "inbox")),
    "frozen-daemon": Fault(_frozen, "watchdog", _state("stuck", "no heartbeat"), True),
    "second-daemon": Fault(_second_daemon, "status", _incident("second_daemon")),
    "clock-forward": Fault(partial(_clock_jump, "+400d"), "status", _incident("clock_jump")),
    "clock-back": Fault(partial(_clock_jump, "-3d"), "status", _incident("clock_jump"), True),
}
