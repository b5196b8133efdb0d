"""Which files hold a bot's log, and a plain reading of them that needs no cursor."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from brain_daemon.core.log_cursor import MAX_LINE_BYTES, is_whole_object
from brain_daemon.core.log_names import LogName
from brain_daemon.sources.log_folder import LocalFolder, LogFile, LogFolder
from brain_daemon.sources.ssh_folder import SshFolder

_READ_BYTES = 1 << 20
# Each read of a compressed file unpacks it from its start.
_COMPRESSED_READ_BYTES = 16 << 20


class Found(NamedTuple):
    rotated: list[LogFile]  # Oldest first.
    current: LogFile | None

    @property
    def in_order(self) -> list[LogFile]:
        return [*self.rotated, self.current] if self.current else self.rotated


@dataclass(frozen=True)
class Log:
    name: LogName
    folder: LogFolder
    rotated: str | None = None  # A pattern of the owner's.
    not_ours: frozenset[str] = frozenset()

    @classmethod
    def at(
        cls,
        log: str,
        ssh_options: Sequence[str] = (),
        rotated: str | None = None,
        other_logs: Sequence[str] = (),
    ) -> "Log":
        name = LogName.of(log)
        folder: LogFolder = (
            SshFolder(name.host, name.folder, ssh_options)
            if name.host
            else LocalFolder(name.folder)
        )
        beside = [other for other in map(LogName.of, [log, *other_logs]) if other[:2] == name[:2]]
        not_ours = frozenset(file for other in beside for file in (other.name, other.veto_file))
        return cls(name, folder, rotated, not_ours)

    def find(self) -> Found:
        files = self.folder.listing(f"{self.name.stem}*", *filter(None, [self.rotated]))
        rotated = [
            file
            for file in files
            if file.name not in self.not_ours
            if self.name.is_rotated_copy(file.name) or fnmatchcase(file.name, self.rotated or "")
        ]
        current = next((file for file in files if file.name == self.name.name), None)
        # Of two with one time, `.2` is older than `.1`.
        rotated.reverse()
        return Found(sorted(rotated, key=lambda file: file.modified), current)

    def chunk(self, file: LogFile, offset: int) -> tuple[bytes, bool]:
        """The next bytes, and whether the file may have more."""
        size = _COMPRESSED_READ_BYTES if file.is_compressed else _READ_BYTES
        data = self.folder.read(file.name, offset, size)
        return data, len(data) == size

    def lines(self, file: LogFile, offset: int = 0) -> Iterator[bytes]:
        """The whole lines from the first that starts past `offset`. An overlong one is cut."""
        rest, is_skipping, has_more = b"", offset > 0, True
        while has_more:
            data, has_more = self.chunk(file, offset)
            offset += len(data)
            pieces, rest = io.BytesIO(rest + data), b""
            for piece in pieces:
                line, is_ended = piece.lstrip(b"\0"), piece.endswith(b"\n")
                if is_skipping:
                    is_skipping = not is_ended
                elif is_ended or len(line) > MAX_LINE_BYTES:
                    is_skipping = not is_ended
                    yield line[: MAX_LINE_BYTES + 1]
                else:
                    rest = line
        if is_whole_object(rest):
            yield rest
