"""The files in a drop folder, and whether each has finished arriving."""

import fcntl
import os
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.errors import UnavailableError, UnreadableError
from brain_daemon.core.words import text_hash
from brain_daemon.files import is_evicted

CANARY = ".brain-canary.txt"
_UNFINISHED = (".crdownload", ".download", ".part", ".partial", ".opdownload", ".tmp")
_LITTER = ("Thumbs.db", "desktop.ini", "Icon\r", "__MACOSX")
_EMPTY_FOLDER_SECONDS = 60


@dataclass(frozen=True)
class Drop:
    path: Path
    name: str  # Relative to the folder.
    found: os.stat_result

    @property
    def key(self) -> str:
        """Names this version of this file."""
        return text_hash(f"{self.path}:{self.found.st_size}:{self.found.st_mtime_ns}")[:12]

    @property
    def quiet_seconds(self) -> float:
        # Not mtime: a copy keeps its source's. A time in the future is a clock that was set back.
        return abs(time.time() - self.found.st_ctime)

    def is_unchanged(self) -> bool:
        try:
            return Drop(self.path, self.name, self.path.lstat()).key == self.key
        except FileNotFoundError:
            return False

    def read(self, max_mb: float) -> bytes:
        if not stat.S_ISREG(self.found.st_mode):
            raise UnreadableError("it is a link or a special file; drop the file itself")
        if is_evicted(self.found):
            raise UnavailableError("iCloud has not downloaded it yet")
        if self.found.st_size > max_mb * 1e6:
            raise UnreadableError(f"it is too large: over {max_mb:g} MB (inbox.max_file_mb)")
        try:
            return self.path.read_bytes()
        except PermissionError as error:
            raise UnreadableError("you do not have permission to read it") from error

    def is_being_written(self) -> bool:
        """A stalled copy looks settled, so ask the system whether a writer still has it open."""
        if not stat.S_ISREG(self.found.st_mode):
            return False
        if any(os.path.lexists(f"{self.path}{suffix}") for suffix in _UNFINISHED):
            return True  # Firefox keeps an empty file under the final name.
        return _is_open_for_writing(self.path)


def list_drops(folder: Path, keep: Collection[str] = ()) -> list[Drop]:
    """The canary, then the newest. Clears away long-empty subfolders, but for those in `keep`."""
    try:
        drops = list(_walk(folder, folder, keep))
    except OSError as error:
        raise UnavailableError(
            f"The inbox at {error.filename} cannot be read ({error.strerror}). "
            "`brainctl init` makes it again if it is gone."
        ) from error
    return sorted(drops, key=lambda d: (d.name != CANARY, -d.found.st_ctime_ns, d.name))


def _walk(root: Path, folder: Path, keep: Collection[str]) -> Iterator[Drop]:
    for path in list(folder.iterdir()):
        name = path.name
        is_hidden = name.startswith((".", "~$")) and path != root / CANARY
        if is_hidden or name in _LITTER or name.lower().endswith(_UNFINISHED):
            continue
        with suppress(FileNotFoundError):
            drop = Drop(path, valid_unicode(str(path.relative_to(root))), path.lstat())
            if not stat.S_ISDIR(drop.found.st_mode) or not os.access(path, os.R_OK | os.X_OK):
                yield drop
                continue
            yield from _walk(root, path, keep)
            # Not at once: a copy that is still running may have more to put there.
            if drop.quiet_seconds > _EMPTY_FOLDER_SECONDS and drop.name.lower() not in keep:
                _remove_if_empty(path)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        if [path.name for path in folder.iterdir()] == [".DS_Store"]:
            (folder / ".DS_Store").unlink()
        folder.rmdir()


def _is_open_for_writing(path: Path) -> bool:
    """False when the system cannot say; the settling time is then the only guard."""
    try:
        if sys.platform != "linux":
            command = ["/usr/sbin/lsof", "-w", "-F", "a", "--", str(path)]
            modes = subprocess.run(command, capture_output=True, timeout=2, check=False).stdout
            return bool({b"aw", b"au"} & set(modes.split()))
        with path.open("rb") as stream:
            # A read lease is refused while there is a writer. Breaking one sends SIGIO, which
            # would end this process, so ask for a signal that is ignored.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except (OSError, subprocess.TimeoutExpired):
        pass
    return False
