"""Which kind of source a file is, if it is one and not a document."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from brain_daemon.core import whatsapp

AUDIO = ".m4a .mp3 .wav .ogg .opus .oga .flac .aac .amr .caf .aiff".split()
_BY_SUFFIX = {
    **dict.fromkeys(AUDIO, "voice"),
    ".eml": "mail",
    ".mbox": "mail",
    ".ics": "calendar",
    ".rss": "feed",
    ".atom": "feed",
    ".csv": "bank",
    ".tsv": "bank",
}
# By suffix, each kind with what its first bytes hold.
_BY_CONTENT = {
    "": ("mail", r"\AFrom \S+ .*\d{4}\s*\n[\w-]+: "),
    ".xml": ("feed", r"<(?:rss|feed|rdf:RDF)\b"),
    ".js": ("x", r"\Awindow\.YTD\.(?:tweets?|note_tweet)\."),
    ".db": ("imessage", r"\ASQLite format 3"),
    ".jsonl": ("claude-code", r'"(?:sessionId|parentUuid|leafUuid)"'),
}
_START_BYTES = 8000


def kind_of(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix == ".zip":
        return _of_archive(path)
    if suffix not in (".txt", *_BY_CONTENT):
        return None
    with path.open("rb") as stream:
        data = stream.read(_START_BYTES)
    start = data.decode(
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
    )
    if suffix == ".txt":
        return "whatsapp" if whatsapp.is_an_export(start) else None
    kind, sign = _BY_CONTENT[suffix]
    return kind if re.search(sign, start) else None


def _of_archive(path: Path) -> str | None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = "\n".join(archive.namelist())
        if re.search(r"(?m)data/tweets?\.js$", names):
            return "x"
        if re.search(r"(?m)(?:^_chat|WhatsApp.*)\.txt$", names):
            return "whatsapp"
    return None
