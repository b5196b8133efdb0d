"""What a source's reader is given and what it yields. This is all that a plug-in imports."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from brain_daemon import files
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import text_hash

__all__ = ["Item", "Source", "UnreadableError"]
GROUP = "brain_daemon.sources"
MAX_TEXT_CHARS = 12_000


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

    def part(self, number: int) -> "Item":
        summary = f"{self.summary[:400]} (part {number + 1})"
        return replace(self, key=f"{self.key} {number}", summary=summary) if number else self

    def in_parts(self) -> Iterator["Item"]:
        """For a text that may be longer than one event holds."""
        # Before the cut, as the scan would not know half a secret.
        rest, number = redacted(self.text), 0
        while rest or not number:
            cut = len(rest)
            if cut > MAX_TEXT_CHARS:
                breaks = (rest.rfind(mark, MAX_TEXT_CHARS // 2, MAX_TEXT_CHARS) for mark in "\n ")
                cut = next((at for at in breaks if at > 0), MAX_TEXT_CHARS)
            yield replace(self.part(number), text=rest[:cut])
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

    def changed_files(self, *patterns: str) -> Iterator[Path]:
        """The file itself, or those below the folder that match, if changed since the last run."""
        root, before = self.path, self.cursor.get("files", {})
        now = self.cursor["files"] = {}
        for path in self._below(root, patterns) if root.is_dir() else [root]:
            name, signature = text_hash(str(path))[:12], text_hash(repr(files.signature(path)))[:8]
            faults = len(self.faults)
            if before.get(name) != signature:
                self.keep_alive()
                yield path
            if len(self.faults) == faults:  # One at fault is tried again, so that it stays on show.
                now[name] = signature

    def _below(self, folder: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
        """In any letter case, and without hidden files or links."""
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
                fnmatch(entry.name.lower(), pattern) for pattern in patterns
            ):
                yield Path(entry)

    def each_file(
        self, read: "Callable[[Source, Path], Iterator[Item]]", *patterns: str
    ) -> Iterator[Item]:
        """In a folder, one file that cannot be read stops no other."""
        for path in self.changed_files(*patterns):
            try:
                if files.is_evicted(path.stat()):
                    raise UnreadableError("it is in the cloud only; have it kept on this machine")
                yield from read(self, path)
            except (UnreadableError, OSError) as error:
                if path == self.path:
                    raise
                self.faults.append(f"{path.name}: {error}")

    def is_me(self, name: str | None) -> bool:
        me = self.options.get("me", [])
        return (name or "").casefold() in map(str.casefold, [me] if isinstance(me, str) else me)
