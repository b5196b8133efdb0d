"""Follow a log through rotation, truncation, replacement and edits in place."""

import math
import time
from bisect import bisect_left
from collections.abc import Generator, Iterator, Mapping
from typing import NamedTuple

from brain_daemon.core import log_cursor
from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.core.log_cursor import START, Batch, Cursor, Mark
from brain_daemon.sources.log_files import Found, Log
from brain_daemon.sources.log_folder import LogFile
from brain_daemon.sources.ssh_folder import UnreachableError

# Looking for edits reads the whole log, so a large one is looked through less often.
_VERIFIED_BYTES_A_SECOND = 20e6
_VERIFIED_BEFORE_READING_BYTES = 4e6
# A second write may leave a file's time as it is, if it comes within this long.
_SETTLE_SECONDS = 2


class Step(NamedTuple):
    """Lines, and what to remember once they are dealt with."""

    lines: list[bytes]
    cursor: Cursor | None = None
    rotated: dict[str, Cursor] | None = None
    bytes_left: int = 0

    @property
    def is_the_last(self) -> bool:
        return self.cursor is not None and not self.bytes_left


class Tail:
    def __init__(self, log: Log, cursor: Cursor, rotated: Mapping[str, Cursor]) -> None:
        self.log = log
        self.found = Found([], None)
        self.faults: list[str] = []
        self._cursor = cursor
        self._rotated = dict(rotated)  # By signature.
        self._changed_at = self._verified_at = -math.inf

    @property
    def signature(self) -> str:
        return self.found.current.signature if self.found.current else ""

    def start_over(self) -> None:
        self._cursor, self._rotated, self.found = START, {}, Found([], None)

    def steps(self, *, thorough: bool) -> Iterator[Step]:
        """All that is new. A step counts as dealt with when the next one is asked for."""
        while True:
            found, self.faults = self.log.find(), []
            for file in [*self._renamed(found), *found.rotated]:
                try:
                    yield from self._finish(file, found)
                except UnreachableError:
                    raise
                except BrainError as error:  # It may be half compressed, or root's.
                    self.faults.append(str(error))
            if found.current is None or (yield from self._follow(found, thorough=thorough)):
                self.found = found
                return

    def _renamed(self, found: Found) -> list[LogFile]:
        """The file that was the log a moment ago, under a name that no pattern foresaw."""
        last = self.found.current
        if not last or any(file.inode == last.inode for file in found.in_order):
            return []
        moved = [file for file in self.log.folder.listing("*") if file.inode == last.inode]
        # Inodes are used again, so it must also hold what was read.
        is_begun = self._cursor[-1].offset > 0
        return [file for file in moved if is_begun and self._holds(file, self._cursor[-1])]

    def _finish(self, file: LogFile, found: Found) -> Iterator[Step]:
        if file.signature in self._rotated:
            return
        same_inode = (c for s, c in self._rotated.items() if s.startswith(f"{file.inode} "))
        cursor = self._verified(file, next(same_inode, self._cursor))
        for batch in self._batches(file, cursor):
            cursor = batch.cursor
            yield Step(batch.lines)
        # Another rotation meanwhile would have put another file under this name.
        if file in self.log.find().rotated:
            present = {one.signature for one in found.rotated}
            rotated = {s: kept for s, kept in self._rotated.items() if s in present}
            rotated[file.signature] = (*START, cursor[-1])
            yield Step([], rotated=rotated)
            self._rotated = rotated

    def _follow(self, found: Found, *, thorough: bool) -> Generator[Step, None, bool]:
        """False when the log was rotated under it, so that the older lines can come first."""
        file, last, now = found.current, self.found.current, time.monotonic()
        assert file
        if file != last:
            self._changed_at = now
        is_unsettled = self._verified_at < self._changed_at + _SETTLE_SECONDS
        is_affordable = now - self._verified_at >= file.size / _VERIFIED_BYTES_A_SECOND
        is_due = thorough or (is_unsettled and is_affordable)
        if file == last and not is_due:
            return True
        is_grown = last is not None and last.inode == file.inode and last.size <= file.size
        if is_grown and (not is_due or file.size > _VERIFIED_BEFORE_READING_BYTES):
            is_due = not (yield from self._read_on(file)) or is_due
            if not is_due:
                return True
        cursor = self._verified(file, self._cursor)
        if cursor != self._cursor and self.log.find().rotated != found.rotated:
            return False
        self._cursor, self._verified_at = cursor, now
        yield from self._read_on(file)
        return True

    def _read_on(self, file: LogFile) -> Generator[Step, None, bool]:
        """False when the file no longer fits the cursor."""
        try:
            for lines, cursor in self._batches(file, self._cursor):
                yield Step(lines, cursor, bytes_left=max(0, file.size - cursor[-1].offset))
                self._cursor = cursor
        except _RewrittenError:
            self._verified_at = -math.inf
            return False
        return True

    def _batches(self, file: LogFile, cursor: Cursor) -> Iterator[Batch]:
        has_more = True
        while has_more:
            data, has_more = self.log.chunk(file, cursor[-1].read_from)
            if not cursor[-1].fits(data):
                raise _RewrittenError(f"{file.name} changed while it was being read")
            for batch in log_cursor.batches(cursor, data):
                yield batch
                cursor = batch.cursor

    def _verified(self, file: LogFile, cursor: Cursor) -> Cursor:
        """The cursor, taken back to its last mark before which nothing has changed."""
        if self._holds(file, cursor[-1]):
            return cursor
        return cursor[: bisect_left(cursor[:-1], True, key=lambda m: not self._holds(file, m))]

    def _holds(self, file: LogFile, mark: Mark) -> bool:
        if mark.offset == 0:
            return True
        if mark.offset > file.size and not file.is_compressed:
            return False
        expected = log_cursor.cksum(mark.running_sum, mark.offset)
        return self.log.folder.cksum(file.name, mark.offset) == expected


class _RewrittenError(UnreadableError):
    pass
