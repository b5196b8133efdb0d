"""One writer for each home. The system drops the lock when its holder dies, so none goes stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from brain_daemon.home import Home

_DAEMON = "daemon"


@contextmanager
def try_lock(home: Home, *, as_daemon: bool = False) -> Iterator[bool]:
    """Yields whether the lock was got. It never waits."""
    descriptor = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
            return
        _sign(descriptor, f"{_DAEMON if as_daemon else 'command'} {os.getpid()}")
        try:
            yield True
        finally:
            _sign(descriptor, "")
    finally:
        os.close(descriptor)


def _sign(descriptor: int, holder: str) -> None:
    """In place and padded, so that it needs no room on a full disk."""
    with suppress(OSError):
        os.pwrite(descriptor, f"{holder:<31}\n".encode(), 0)


def daemon_pid(home: Home) -> int | None:
    """The live process that holds the lock as the daemon, if there is one."""
    with suppress(OSError, ValueError), home.lock.open() as stream:
        role, pid = stream.read().split()
        if role == _DAEMON:
            try:
                # A killed daemon leaves its pid behind, and another process may have it by now.
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(pid)
    return None
