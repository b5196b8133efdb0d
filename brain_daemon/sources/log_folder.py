"""The folder that a bot logs in, on this machine. `ssh_folder.py` does the same for a server."""

import glob
import gzip
import os
import stat
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from brain_daemon.core import log_cursor
from brain_daemon.core.errors import UnavailableError, UnreadableError

_LOOK_EVERY_SECONDS = 0.1
_SUMMED_AT_ONCE = 1 << 18


class LogFile(NamedTuple):
    name: str
    inode: int
    size: int
    modified: float
    signature: str  # Starts with the inode and a space. A rename leaves it as it is.

    @property
    def is_compressed(self) -> bool:
        return self.name.endswith(".gz")


class LogFolder(Protocol):
    """Every method blocks. Names are relative to the folder, and a `.gz` file reads as its text."""

    def listing(self, *patterns: str) -> list[LogFile]:
        """In a pattern, only `*` is special."""

    def read(self, name: str, offset: int, size: int) -> bytes: ...

    def cksum(self, name: str, length: int) -> int:
        """Of the file's first bytes."""

    def append(self, name: str, data: bytes) -> None: ...

    def wait(self, name: str, signature: str, seconds: float) -> None:
        """Until the file has another signature. That of a missing one is empty."""

    def close(self) -> None: ...


class LocalFolder:
    def __init__(self, folder: str) -> None:
        self._root = Path(folder)
        self._closed = threading.Event()

    def listing(self, *patterns: str) -> list[LogFile]:
        with _failing_as_unavailable(self._root), suppress(FileNotFoundError):
            os.scandir(self._root).close()  # A glob would take a forbidden folder for an empty one.
        names = {
            name
            for pattern in patterns
            for name in glob.iglob(  # noqa: PTH207
                "*".join(map(glob.escape, pattern.split("*"))), root_dir=self._root
            )
        }
        return [file for name in sorted(names) if (file := self._about(name))]

    def read(self, name: str, offset: int, size: int) -> bytes:
        with self._opened(name) as stream:
            stream.seek(offset)
            return stream.read(size)

    def cksum(self, name: str, length: int) -> int:
        total, done = log_cursor.START[0].running_sum, 0
        with self._opened(name) as stream:
            while data := stream.read(min(_SUMMED_AT_ONCE, length - done)):
                total, done = log_cursor.summed(total, data), done + len(data)
        return log_cursor.cksum(total, done)

    def append(self, name: str, data: bytes) -> None:
        with _failing_as_unavailable(self._root / name), (self._root / name).open("ab") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())

    def wait(self, name: str, signature: str, seconds: float) -> None:
        """By polling, because macOS tells nothing of writes to a file that stays open."""
        path = str(self._root / name)
        for _ in range(1 + round(seconds / _LOOK_EVERY_SECONDS)):
            if self._closed.wait(_LOOK_EVERY_SECONDS):
                return
            try:
                found = os.stat(path)  # noqa: PTH116 - this is most of an idle daemon's work
            except OSError:
                found = None
            if (_signature(found) if found and stat.S_ISREG(found.st_mode) else "") != signature:
                return

    def close(self) -> None:
        self._closed.set()

    def _about(self, name: str) -> LogFile | None:
        path = self._root / name
        with _failing_as_unavailable(path):
            try:
                found = path.stat()
            except FileNotFoundError:
                return None
        file = LogFile(name, found.st_ino, found.st_size, found.st_mtime, _signature(found))
        return file if stat.S_ISREG(found.st_mode) else None

    @contextmanager
    def _opened(self, name: str) -> Iterator[IO[bytes] | gzip.GzipFile]:
        path = self._root / name
        with _failing_as_unavailable(path):
            try:
                with gzip.open(path) if name.endswith(".gz") else path.open("rb") as stream:
                    yield stream
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise UnreadableError(f"{path} is not a whole gzip file") from error


def _signature(found: os.stat_result) -> str:
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns}"


@contextmanager
def _failing_as_unavailable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"{path}: {error.strerror}") from error
