"""Go through a file of JSON lines in bounded memory, whatever its encoding and line ends."""

from collections.abc import Iterator
from pathlib import Path

from brain_daemon.core.encoding import wide_encoding

MAX_LINE_BYTES = 32_000_000
TOO_LONG = f"is longer than {MAX_LINE_BYTES // 10**6} MB"
_START_BYTES = 4096


def lines(path: Path, most: int = MAX_LINE_BYTES) -> Iterator[bytes | None]:
    """Each line, as `encoding.line_text` takes it, or None in place of one that is too long."""
    with path.open("rb") as stream:
        wide = wide_encoding(stream.read(_START_BYTES))
    # Latin-1 hands the bytes on as they are, since two programs may have written one file.
    with path.open(encoding=wide or "latin-1", errors="replace") as text:
        while line := text.readline(most + 1):
            if len(line) <= most:
                yield line.encode("utf-8" if wide else "latin-1")
                continue
            while line and not line.endswith("\n"):
                line = text.readline(most)
            yield None
