"""The archive: a gzipped tar of `brain.json` and then `home/`, `vault/` and `inbox/`."""

import io
import os
import stat
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from gzip import BadGzipFile, GzipFile
from pathlib import Path, PurePosixPath
from shutil import copyfileobj

from pydantic import ValidationError

from brain_daemon import __version__, files
from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError, UnreadableError

FORMAT = 1
HOME, VAULT, INBOX = "home", "vault", "inbox"
_MANIFEST = "brain.json"
_MAX_MANIFEST_BYTES = 100_000
_IN_MEMORY_BYTES = 20_000_000


class Manifest(Data):
    format: int = FORMAT
    version: str = __version__
    made: str
    user_home: Path
    home: Path
    vault: Path
    inbox: Path


class Writer:
    def __init__(self, tar: tarfile.TarFile, leave_out: Collection[Path]) -> None:
        self._tar, self._leave_out = tar, leave_out
        self.count = 0

    def add_bytes(self, name: str, data: bytes) -> None:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(data), 0o600
        self._tar.addfile(entry, io.BytesIO(data))

    def add(self, name: str, path: Path) -> None:
        """With all below it. What vanishes meanwhile is passed over; what is unreadable is not."""
        if path in self._leave_out or files.is_scratch(path.name):
            return
        with suppress(FileNotFoundError):
            found = path.lstat()
            if files.is_evicted(found):
                raise UnavailableError(f"iCloud has not downloaded {path}. Download the folder.")
            if stat.S_ISREG(found.st_mode):
                self._add_file(name, path)
            elif stat.S_ISDIR(found.st_mode) or stat.S_ISLNK(found.st_mode):
                self._tar.addfile(self._tar.gettarinfo(path, name))
            if stat.S_ISDIR(found.st_mode):
                for inner in sorted(path.iterdir()):
                    self.add(f"{name}/{inner.name}", inner)

    def _add_file(self, name: str, path: Path) -> None:
        with path.open("rb") as stream:
            found, entry = os.fstat(stream.fileno()), tarfile.TarInfo(name)
            entry.size, entry.mtime = found.st_size, found.st_mtime
            entry.mode = stat.S_IMODE(found.st_mode)
            if found.st_size > _IN_MEMORY_BYTES:
                self._tar.addfile(entry, stream)
            else:  # An editor may save a note just now, and change its size.
                entry.size = len(data := stream.read())
                self._tar.addfile(entry, io.BytesIO(data))
        self.count += 1


@contextmanager
def writing(path: Path, manifest: Manifest, leave_out: Collection[Path]) -> Iterator[Writer]:
    path.touch(0o600, exist_ok=False)
    with tarfile.open(path, "w:gz", compresslevel=3) as tar:
        writer = Writer(tar, leave_out)
        writer.add_bytes(_MANIFEST, manifest.model_dump_json(indent=1).encode())
        yield writer
    files.sync(path)


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Manifest, tarfile.TarFile, GzipFile]]:
    try:
        with GzipFile(path) as unzipped, tarfile.open(fileobj=unzipped, mode="r|") as tar:
            first = tar.next()
            content = first and first.name == _MANIFEST and tar.extractfile(first)
            manifest = Manifest.model_validate_json(
                content.read(_MAX_MANIFEST_BYTES) if content else ""
            )
            if manifest.format > FORMAT:
                raise UnreadableError(
                    f"{path} is from brain {manifest.version}. Upgrade to read it."
                )
            yield manifest, tar, unzipped
    except ValidationError as error:
        raise UnreadableError(f"{path} was not made by `brainctl backup`.") from error
    except (tarfile.TarError, BadGzipFile, zlib.error, EOFError) as error:
        raise UnreadableError(f"{path} is damaged, or is no backup ({error}).") from error


def manifest_of(path: Path) -> Manifest:
    with _reading(path) as (manifest, _, _):
        return manifest


def unpack(path: Path, place_of: Callable[[str], Path | None]) -> int:
    """Each top folder goes where `place_of` says, or nowhere. Returns how many files there are."""
    count, links = 0, dict[Path, str]()
    with _reading(path) as (_, tar, unzipped):
        while entry := tar.next():
            top, *rest = PurePosixPath(entry.name).parts or [""]
            if top not in (HOME, VAULT, INBOX) or ".." in rest:
                raise UnreadableError(f"{path} holds {entry.name!r}, which no backup does.")
            count += entry.isfile()
            if (place := place_of(top)) is None:
                continue
            target = place.joinpath(*rest)
            (target if entry.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
            if entry.issym():
                links[target] = entry.linkname
            elif entry.isfile() and (content := tar.extractfile(entry)):
                with target.open("xb") as stream:
                    copyfileobj(content, stream)
                target.chmod(entry.mode & 0o777 | 0o600)
                # A note with no date of its own goes by its file's time.
                os.utime(target, (entry.mtime, entry.mtime))
        while unzipped.read(2**20):  # The checksum is at the very end.
            pass
    # Last, so that nothing is ever written through one.
    for link, destination in links.items():
        link.symlink_to(destination)
    return count
