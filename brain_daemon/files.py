"""Write files so that a crash leaves the old content or the new, never a part."""

import errno
import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from brain_daemon.core.errors import UnavailableError

_ICLOUD_EVICTED = 0x40000000
_SCRATCH = ".brain-*.tmp"
_SCRATCH_SECONDS = 3600


def create(path: Path, data: bytes) -> None:
    """Raises FileExistsError rather than overwrite."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path, data) as ready:
        try:
            os.link(ready, path)
        except FileExistsError:
            raise
        except OSError:  # A file system without hard links.
            if path.exists():
                raise FileExistsError(path) from None
            ready.replace(path)
    sync(path.parent)


def replace(path: Path, data: bytes, *, expected: bytes | None = None) -> None:
    """With `expected`, refuses to write over a file that has changed since it was read."""
    path = path.resolve()  # A link stays a link.
    with staged(path, data) as ready:
        if path.exists():
            ready.chmod(stat.S_IMODE(path.stat().st_mode))
        if expected is not None and path.read_bytes() != expected:
            raise UnavailableError(f"{path.name} was edited meanwhile; the write will be redone")
        ready.replace(path)
    sync(path.parent)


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
            sync(target)
        sync(target.parent)
        source.unlink()


def sync(path: Path) -> None:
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


def size(path: Path) -> int:
    """Nought when there is no file."""
    found = signature(path)
    return found[1] if found else 0


def is_evicted(found: os.stat_result) -> bool:
    """iCloud keeps such a file's name and size, and reading it can hang."""
    return bool(getattr(found, "st_flags", 0) & _ICLOUD_EVICTED)


def free_bytes(path: Path) -> int | None:
    try:
        return shutil.disk_usage(path).free
    except OSError:
        return None


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """A hidden name in the same folder, for a file that is gone again afterwards."""
    path = beside.with_name(_SCRATCH.replace("*", os.urandom(6).hex()))
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def staged(beside: Path, data: bytes) -> Iterator[Path]:
    with scratch(beside) as path:
        with path.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield path


def is_scratch(name: str) -> bool:
    return fnmatch(name, f"{_SCRATCH}*")  # SQLite puts its journal beside one.


def sweep(folder: Path) -> int:
    """Remove the scratch files that a crash has left at or below a folder."""
    removed = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if is_scratch(name)):
            with suppress(OSError):
                if abs(time.time() - path.stat().st_mtime) > _SCRATCH_SECONDS:
                    path.unlink()
                    removed += 1
    return removed
