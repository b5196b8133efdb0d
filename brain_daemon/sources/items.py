"""What a source's reader is given and what it yields. This is all that a plug-in imports."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TypeVar

from brain_daemon import files
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import fold, text_hash

__all__ = ["Item", "Source", "UnreadableError"]
GROUP = "brain_daemon.sources"
MAX_TEXT_CHARS = 12_000
_FAULTS_KEPT_OF_A_FILE = 5
_T = TypeVar("_T")
_WORDED = {bool: "true or false", int: "a whole number", str: "text", list: "a list of texts"}


@dataclass(frozen=True)
class Item:
    key: str  # The same thing has the same key. If its content changes, the new replaces the old.
    type: str
    summary: str
    ts: datetime | None = None  # With no zone, it is in the source's.
    text: str = ""
    actor: str | None = None
    is_own: bool = False  # The owner wrote it, as far as the source can vouch.
    is_personal: bool = True  # Then it is private, unless the config says otherwise.
    fields: dict[str, Any] = field(default_factory=dict)
    revision: str = ""  # Sorts later for a later version, so that an old file undoes nothing.
    whole: str | None = None  # Set by `in_parts`: the first part has all the text, the rest none.

    def part(self, number: int) -> "Item":
        summary = f"{self.summary[:400]} (part {number + 1})"
        return replace(self, key=f"{self.key} {number}", summary=summary) if number else self

    def in_parts(self) -> Iterator["Item"]:
        """For a text that may be longer than one event holds."""
        if len(self.text) <= MAX_TEXT_CHARS:
            yield self
            return
        # Before the cut, as the scan would not know half a secret.
        rest, number = redacted(self.text), 0
        while rest:
            cut = len(rest)
            if cut > MAX_TEXT_CHARS:
                breaks = (rest.rfind(mark, MAX_TEXT_CHARS // 2, MAX_TEXT_CHARS) for mark in "\n ")
                cut = next((at for at in breaks if at > 0), MAX_TEXT_CHARS)
            yield replace(self.part(number), text=rest[:cut], whole="" if number else rest)
            rest, number = rest[cut:].lstrip(), number + 1


@dataclass
class Source:
    location: str  # For a URL, a file that holds what was fetched.
    options: dict[str, Any]
    zone: tzinfo
    now: datetime
    # The reader's own note of how far it got. It is kept once all that it yielded is logged.
    cursor: dict[str, Any] = field(default_factory=dict)
    url: str | None = None
    media_type: str | None = None
    faults: list[str] = field(default_factory=list)  # Of parts that were passed over.
    keep_alive: Callable[[], None] = lambda: None  # For long work that has nothing to yield yet.

    @property
    def path(self) -> Path:
        path = Path(self.location).expanduser()
        path.stat()  # Missing or forbidden is a failure, and never an empty source.
        return path

    def option(self, name: str, default: _T) -> _T:
        """It must be of the default's type. One text will do for a list."""
        given, wanted = self.options.get(name, default), type(default)
        given = [given] if wanted is list and isinstance(given, str) else given
        is_mixed = isinstance(given, list) and not all(isinstance(one, str) for one in given)
        if type(given) is not wanted or is_mixed:
            raise OptionError(f"the option {name} must be {_WORDED.get(wanted, wanted.__name__)}")
        return given

    def files(self, *patterns: str) -> Iterator[Path]:
        """The file itself, or those below the folder that match."""
        root = self.path
        return self._below(root, patterns) if root.is_dir() else iter([root])

    def changed_files(self, *patterns: str) -> Iterator[Path]:
        """Those changed since the last run. One at fault stays on show, and is tried each day."""
        before, today = self.cursor.get("files", {}), str(self.now.date())
        now = self.cursor["files"] = {}
        for path in self.files(*patterns):
            name, signature = text_hash(str(path))[:12], text_hash(repr(files.signature(path)))[:8]
            known, *tried = before.get(name, [None])
            count = len(self.faults)
            if known == signature and tried[:1] in ([], [today]):
                self.faults += tried[1:]
            else:
                self.keep_alive()
                yield path
            faults = self.faults[count : count + _FAULTS_KEPT_OF_A_FILE]
            now[name] = [signature, today, *map(redacted, faults)] if faults else [signature]

    def _below(self, folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
        """In any letter case, and without hidden files or links. "" matches no suffix."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if entry.name.startswith((".", "~$")):
                continue
            if entry.is_dir(follow_symlinks=False):
                try:
                    yield from self._below(Path(entry), patterns)
                except PermissionError:
                    self.faults.append(f"{entry.name}: the folder may not be read")
            elif entry.is_file(follow_symlinks=False) and any(
                fnmatch(entry.name.lower(), pattern) if pattern else "." not in entry.name
                for pattern in patterns
            ):
                yield Path(entry)

    def each_file(
        self, read: "Callable[[Source, Path], Iterator[Item]]", *patterns: str
    ) -> Iterator[Item]:
        """In a folder, one file that cannot be read stops no other."""
        for path in self.changed_files(*patterns):
            yield from self.one_file(read, path)

    def one_file(
        self, read: "Callable[[Source, Path], Iterator[Item]]", path: Path
    ) -> Iterator[Item]:
        count, is_alone = len(self.faults), path == self.path
        try:
            if files.is_evicted(path.stat()):
                raise UnreadableError("it is in the cloud only; have it kept on this machine")
            yield from read(self, path)
        except Exception as error:  # A library may raise anything on a broken file.
            if is_alone or isinstance(error, UnavailableError | OptionError):
                raise
            self.faults.append(reason_of(error))
        if not is_alone:
            self.faults[count:] = [f"{path.name}: {fault}" for fault in self.faults[count:]]

    def is_me(self, name: str | None) -> bool:
        return bool(name) and fold(str(name)) in map(fold, self.option("me", list[str]()))


class OptionError(UnreadableError):
    """The config is at fault, and no file."""


def reason_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, BrainError | OSError):
        return str(error)
    if isinstance(error, MemoryError | RecursionError):
        return "it is too large or too deeply nested to read"
    return f"the reader failed on it ({type(error).__name__}: {str(error)[:200]})"
