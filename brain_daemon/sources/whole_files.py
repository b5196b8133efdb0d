"""Read a file that a source's reader needs all at once, unless it is too large for that."""

from pathlib import Path
from zipfile import ZipFile

from brain_daemon.core.errors import UnreadableError

MAX_BYTES = 200_000_000
_PAST_THE_LIMIT = f"more than {MAX_BYTES // 10**6} MB; export a shorter span"


def read(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableError(f"it holds {_PAST_THE_LIMIT}")
    return path.read_bytes()


def unpacked(archive: ZipFile, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    if size > MAX_BYTES:
        raise UnreadableError(f"{name} unpacks to {_PAST_THE_LIMIT}")
    with archive.open(name) as member:
        return member.read(size + 1)  # With no count, a size that lies would be unpacked past.
