"""Decode text files as people save them, and remember how, so that an edit can save them alike."""

import codecs
import re
from dataclasses import dataclass
from itertools import takewhile

from brain_daemon.core.errors import UnreadableError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_BYTES = 4096
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Decoded:
    raw: str  # With the file's own line ends.
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def text(self) -> str:
        return unix_lines(self.raw)

    def with_text(self, text: str) -> bytes:
        """`text` has Unix line ends. The lines before and after the change keep their own."""
        old, new = _LINE.findall(self.raw), _LINE.findall(text)
        before = _alike(old, new)
        after = _alike(old[before:][::-1], new[before:][::-1])
        changed = "".join(new[before : len(new) - after])
        if "\r\n" in self.raw:
            changed = changed.replace("\n", "\r\n")
        return self.encode("".join([*old[:before], changed, *old[len(old) - after :]]))

    def encode(self, raw: str) -> bytes:
        try:
            return self.mark + raw.encode(self.encoding)
        except UnicodeEncodeError:
            return raw.encode("utf-8")


def _alike(raw_lines: list[str], lines: list[str]) -> int:
    pairs = zip(map(unix_lines, raw_lines), lines, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def lines_with_ends(raw: str) -> list[str]:
    return _LINE.findall(raw)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def valid_unicode(text: str) -> str:
    """Replace the lone surrogates of JSON escapes and odd file names, which nothing stores."""
    return text.encode("utf-8", "replace").decode("utf-8")


def marked_encoding(data: bytes) -> tuple[bytes, str] | None:
    return next((pair for pair in _BYTE_ORDER_MARKS if data.startswith(pair[0])), None)


def wide_encoding(start: bytes) -> str | None:
    """UTF-16 or UTF-32, if a file that starts so is in one."""
    if marked := marked_encoding(start):
        return None if marked[1] == "utf-8" else marked[1]
    return _unmarked_utf16(start[:_SAMPLE_BYTES])


def line_text(line: bytes) -> str:
    """One line of a log, in UTF-8 or Windows-1252. It is too short to tell any other by."""
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode(_byte_encoding(line, may_detect=False), "replace")


def decode(data: bytes) -> Decoded:
    """Raises UnreadableError for what is not text."""
    if marked := marked_encoding(data):
        mark, encoding = marked
        return Decoded(data[len(mark) :].decode(encoding, "replace"), encoding, mark)
    encoding = _unmarked_utf16(data[:_SAMPLE_BYTES]) or _byte_encoding(data)
    raw = data.decode(encoding, "replace")
    sample = raw[:_SAMPLE_BYTES]
    if sum(c < " " and c not in "\t\n\r\f\x1b" for c in sample) > max(2, len(sample) // 50):
        raise UnreadableError("it holds binary data, not text")
    return Decoded(raw, encoding)


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _byte_encoding(data: bytes, *, may_detect: bool = True) -> str:
    as_utf8 = data.decode("utf-8", "replace")
    damaged = as_utf8.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if damaged <= beyond_ascii / 2:
        return "utf-8"
    # A detector guesses badly from a few accents, and those nearly always mean Windows-1252.
    if may_detect and beyond_ascii > len(as_utf8) / 5 and len(data) > 40:
        from charset_normalizer import from_bytes

        if guess := from_bytes(data).best():
            return guess.encoding
    return "cp1252"
