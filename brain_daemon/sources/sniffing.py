"""Which kind of source a file is, if it is one and not a document."""

import re
import stat
import zipfile
from contextlib import suppress
from pathlib import Path

from brain_daemon.core import whatsapp
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import UnreadableError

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
    "": ("mail", r"\AFrom \S+ .*\d{4}.*\n[\w-]+: "),
    ".xml": ("feed", r"<(?:rss|feed|rdf:RDF)\b"),
    ".js": ("x", r"\A\s*window\.YTD\.(?:tweets?|note_tweet)\."),
    ".jsonl": ("claude-code", r'"(?:sessionId|parentUuid|leafUuid)"'),
}
_START_BYTES = 8000


def kind_of(path: Path) -> str | None:
    suffix, mode = path.suffix.lower(), path.stat().st_mode
    if not stat.S_ISREG(mode):
        return _of_folder(path) if stat.S_ISDIR(mode) else None
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix == ".zip":
        return _of_archive(path)
    if suffix not in (".txt", ".db", *_BY_CONTENT):
        return None
    with path.open("rb") as stream:
        data = stream.read(_START_BYTES)
    if suffix == ".db":
        return "imessage" if data.startswith(b"SQLite format 3") else None
    try:
        start = decode(data).text
    except UnreadableError:
        return None
    if suffix == ".txt":
        return "whatsapp" if whatsapp.is_an_export(start, path.name) else None
    kind, sign = _BY_CONTENT[suffix]
    return kind if re.search(sign, start) else None


def _of_folder(path: Path) -> str | None:
    signs = {"cur": "mail", "mbox": "mail", ".git": "git", "data/tweets.js": "x"}
    return next((kind for name, kind in signs.items() if (path / name).exists()), None)


def _of_archive(path: Path) -> str | None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        names = "\n".join(archive.namelist())
        if re.search(r"(?im)data/tweets?\.js$", names):
            return "x"
        if re.search(r"(?im)(?:^_chat|WhatsApp.*)\.txt$", names):
            return "whatsapp"
    return None
