"""One writer for each home. The system drops the lock when its holder dies, so none goes stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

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
        os.ftruncate(descriptor, 0)
        os.write(descriptor, f"{_DAEMON if as_daemon else 'command'} {os.getpid()}\n".encode())
        try:
            yield True
        finally:
            os.ftruncate(descriptor, 0)
    finally:
        os.close(descriptor)


def daemon_pid(home: Home) -> int | None:
    """The live process that holds the lock as the daemon, if there is one."""
    try:
        role, pid = home.lock.read_text().split()
        os.kill(int(pid), 0)
    except (OSError, ValueError):
        return None
    return int(pid) if role == _DAEMON else None
