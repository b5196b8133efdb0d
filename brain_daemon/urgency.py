"""Lets a bot that is waiting for its verdict go before bulk work on other threads.

Threads share one interpreter lock. A request gives it up at each system call, and then waits for
whoever is parsing notes to hand it back, dozens of times over.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# So that a stream of requests slows the bulk work, and cannot stop it.
_LONGEST_PAUSE_SECONDS = 0.02
_clear = threading.Event()
_clear.set()
_urgent: set[object] = set()


@contextmanager
def right_of_way() -> Iterator[None]:
    """Enter it on the event loop, and only for a few milliseconds."""
    _urgent.add(token := object())
    _clear.clear()
    try:
        yield
    finally:
        _urgent.remove(token)
        if not _urgent:
            _clear.set()


def give_way() -> None:
    """For a thread to call between two items of bulk work."""
    if not _clear.is_set():
        _clear.wait(_LONGEST_PAUSE_SECONDS)
