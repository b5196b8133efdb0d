"""Write files so that a crash leaves the old content or the new, never a part."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brain_daemon.core.errors import UnavailableError

_ICLOUD_EVICTED = 0x40000000


def create(path: Path, data: bytes) -> None:
    """Raises FileExistsError rather than overwrite."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _staged(path, data) as staged:
        try:
            os.link(staged, path)
        except FileExistsError:
            raise
        except OSError:  # A file system without hard links.
            if path.exists():
                raise FileExistsError(path) from None
            staged.replace(path)
    _sync(path.parent)


def replace(path: Path, data: bytes, *, expected: bytes | None = None) -> None:
    """With `expected`, refuses to write over a file that has changed since it was read."""
    path = path.resolve()  # A link stays a link.
    with _staged(path, data) as staged:
        if path.exists():
            staged.chmod(stat.S_IMODE(path.stat().st_mode))
        if expected is not None and path.read_bytes() != expected:
            raise UnavailableError(f"{path.name} was edited meanwhile; the write will be redone")
        staged.replace(path)
    _sync(path.parent)


def move(source: Path, target: Path) -> None:
    """Across file systems, the copy is on disk before the source goes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        target.unlink(missing_ok=True)
        shutil.copy2(source, target, follow_symlinks=False)
        if not target.is_symlink():
            _sync(target)
        _sync(target.parent)
        source.unlink()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def signature(path: Path) -> tuple[int, ...]:
    """Differs once the file has changed. Empty when there is none."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def is_evicted(found: os.stat_result) -> bool:
    """iCloud keeps such a file's name and size, and reading it can hang."""
    return bool(getattr(found, "st_flags", 0) & _ICLOUD_EVICTED)


@contextmanager
def _staged(path: Path, data: bytes) -> Iterator[Path]:
    staged = path.with_name(f".brain-{os.urandom(6).hex()}.tmp")
    try:
        with staged.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield staged
    finally:
        staged.unlink(missing_ok=True)
