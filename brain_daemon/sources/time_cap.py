"""Cap the processor time of a library call that may never return. For a reader's main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def capped(seconds: float, reason: str) -> Iterator[None]:
    """Raises TimeoutError. Time spent waiting does not count, so a busy machine causes none."""

    def stop(*_: object) -> None:
        raise TimeoutError(reason)

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
