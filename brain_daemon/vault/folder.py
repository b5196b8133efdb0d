"""The vault on disk: whether it is there, which notes it holds, and reading one."""

import hashlib
import os
import stat
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from brain_daemon.core import note
from brain_daemon.core.encoding import decode, valid_unicode
from brain_daemon.core.errors import UnavailableError, UnreadableError
from brain_daemon.files import is_evicted
from brain_daemon.urgency import give_way

_MAX_LIST_MB = 50
_SUFFIXES = (".md", ".markdown")


class Listed(NamedTuple):
    location: str  # Not a Path: making those is most of a large vault's listing.
    size: int
    signature: str
    modified: float
    changed: float = 0.0  # Unlike `modified`, no program can set it back.

    @property
    def on_disk(self) -> Path:
        return Path(self.location)


@dataclass
class Listing:
    notes: dict[str, Listed] = field(default_factory=dict)
    # Files and folders that could not be looked at. What the index has of them stays.
    unreadable: dict[str, str] = field(default_factory=dict)


def key_of(relative: str) -> str:
    """macOS reports one name in two Unicode forms."""
    return unicodedata.normalize("NFC", valid_unicode(relative))


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def require(root: Path) -> None:
    """An empty folder counts as gone: it is what an unmounted drive leaves behind."""
    try:
        with os.scandir(root) as entries:
            if any(not entry.name.startswith(".") for entry in entries):
                return
        reason = "it is empty"
    except OSError as error:
        reason = error.strerror or str(error)
    raise UnavailableError(
        f"The vault at {root} is unavailable ({reason}). The index is kept as it was. "
        "Bring the folder back, or start one with `brainctl init --vault DIR`."
    )


class VaultFolder:
    def __init__(
        self, root: Path, ignore: Sequence[str], max_bytes: int, skip: Sequence[Path]
    ) -> None:
        """`skip` names folders that may lie in the vault and are no part of it."""
        self.root = root.resolve()
        self._ignore = [pattern.strip("/") for pattern in ignore]
        self._max_bytes = max_bytes
        self._skip = {str(folder.resolve()) for folder in skip}

    def require(self) -> None:
        require(self.root)

    def list(self, under: str = "") -> Listing:
        """The notes at or below this relative path, as it is spelled on disk."""
        self.require()
        listing = Listing()
        above = [*PurePosixPath(under).parents][:-1]
        if not any(
            self._is_left_out(str(folder)) or (self.root / folder).is_symlink() for folder in above
        ):
            self._visit(under, listing)
        self.require()  # It may have gone while it was being listed.
        return listing

    def note_at(self, path: str) -> Listed | None:
        """For a path from outside. It must name a note that a scan of the vault would find."""
        parts = path.split("/")
        if not all(parts) or "\0" in path or not path.lower().endswith(_SUFFIXES):
            return None
        for spelling in dict.fromkeys([path, unicodedata.normalize("NFD", path)]):
            with suppress(OSError):  # A name that is too long.
                if listed := self.list(spelling).notes.get(key_of(path)):
                    return listed if listed.size <= self._max_bytes else None
        return None

    def read(
        self, path: str, listed: Listed, known_hash: str | None
    ) -> tuple[str, note.Note | None]:
        """The content's hash, and the note unless that hash is the known one."""
        if listed.size > self._max_bytes:
            return "", note.Note(problem="it is larger than vault.max_note_mb, and is not indexed")
        data = listed.on_disk.read_bytes()
        content = hashlib.sha256(data).hexdigest()
        if content == known_hash:
            return content, None
        try:
            return content, note.parse(decode(data).text, path)
        except UnreadableError as error:
            return content, note.Note(problem=str(error))

    def bytes_of(self, path: str) -> bytes | None:
        """None when the vault is there and this file is not."""
        self.require()
        try:
            if is_evicted(found := (self.root / path).stat()):
                raise UnavailableError(f"iCloud has not downloaded {path}; its last state holds")
            if found.st_size > max(self._max_bytes, _MAX_LIST_MB * 10**6):
                raise UnavailableError(
                    f"{path} is over {_MAX_LIST_MB} MB, and is not read. Trim it."
                )
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            return None

    def _is_left_out(self, relative: str) -> bool:
        name = relative.rpartition("/")[2]
        return (
            name.startswith(".")
            or name == "node_modules"
            or f"{self.root}/{relative}" in self._skip
            or any(fnmatch(relative, glob) or fnmatch(name, glob) for glob in self._ignore)
        )

    def _visit(self, relative: str, listing: Listing) -> None:
        if relative and self._is_left_out(relative):
            return
        give_way()
        path = f"{self.root}/{relative}"
        try:
            found = os.lstat(path)
            if stat.S_ISDIR(found.st_mode):
                for name in os.listdir(path):  # noqa: PTH208 - only the names are needed
                    self._visit(f"{relative}/{name}" if relative else name, listing)
            elif stat.S_ISLNK(found.st_mode):
                outside = not Path(os.path.realpath(path)).is_relative_to(self.root)
                if outside and (Path(path).is_dir() or relative.lower().endswith(_SUFFIXES)):
                    listing.unreadable[key_of(relative)] = (
                        "it links out of the vault, so is not read"
                    )
            elif stat.S_ISREG(found.st_mode) and relative.lower().endswith(_SUFFIXES):
                if is_evicted(found):
                    listing.unreadable[key_of(relative)] = "iCloud has not downloaded it"
                else:
                    signature = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
                    listing.notes[key_of(relative)] = Listed(
                        path, found.st_size, signature, found.st_mtime, found.st_ctime
                    )
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            listing.unreadable[key_of(relative)] = error.strerror or str(error)
