"""Lets whoever waits for a verdict or a search go before bulk work, on threads and in children.

Threads share one interpreter lock. A request gives it up at each system call, and then waits for
whoever is parsing notes to hand it back, dozens of times over.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

# So that a stream of requests slows the bulk work, and cannot stop it.
_LONGEST_PAUSE_SECONDS = 0.04
_clear = threading.Event()
_clear.set()
_urgent: set[object] = set()
is_urgent = ContextVar("is_urgent", default=False)
_bystanders: set[int] = set()
_holds: set[object] = set()


@contextmanager
def right_of_way() -> Iterator[None]:
    """Enter it on the event loop, for work that takes milliseconds as a rule."""
    _urgent.add(token := object())
    _clear.clear()
    before = is_urgent.set(True)
    try:
        with bystanders_held():
            yield
    finally:
        is_urgent.reset(before)
        _urgent.remove(token)
        if not _urgent:
            _clear.set()


def give_way() -> None:
    """For a thread to call between two items of work. Urgent work never waits for itself."""
    if not _clear.is_set() and not is_urgent.get():
        _clear.wait(_LONGEST_PAUSE_SECONDS)


@contextmanager
def as_a_bystander(pid: int) -> Iterator[None]:
    """That child process is frozen whenever something holds the bystanders."""
    _bystanders.add(pid)
    _signal_bystanders()
    try:
        yield
    finally:
        _bystanders.remove(pid)


@contextmanager
def bystanders_held() -> Iterator[None]:
    """Enter it on the event loop. A lower priority would not free the GPU or the memory bus."""
    _holds.add(token := object())
    _signal_bystanders()
    try:
        yield
    finally:
        _holds.remove(token)
        _signal_bystanders()


def _signal_bystanders() -> None:
    for pid in _bystanders:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP if _holds else signal.SIGCONT)
