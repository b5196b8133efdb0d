"""WhatsApp exports, as text or zipped."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from brain_daemon.core import whatsapp
from brain_daemon.core.encoding import decode
from brain_daemon.sources import whole_files
from brain_daemon.sources.items import Item, Source, UnreadableError

_TITLE = re.compile(r"WhatsApp[ -]Chat (?:with|mit|-) (.+?)(?: ?\(\d+\))?", re.I)


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.txt", "*.zip")


def _text(path: Path) -> str:
    if path.suffix.lower() != ".zip":
        return decode(whole_files.read(path)).text
    if not zipfile.is_zipfile(path):
        raise UnreadableError("the archive is damaged or cut short")
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            # The Finder packs a binary twin of each file.
            if name.lower().endswith(".txt") and not name.startswith("__MACOSX/"):
                text = decode(whole_files.unpacked(archive, name)).text
                if whatsapp.is_an_export(text[:8000], name):
                    return text
    raise UnreadableError("the archive holds no chat")


def _file(source: Source, path: Path) -> Iterator[Item]:
    repeats = Counter[str]()
    messages = list(whatsapp.messages(_text(path), source.options.get("date_order")))
    others = sorted({author for _, author, _ in messages if not source.is_me(author)})
    named = _TITLE.fullmatch(unicodedata.normalize("NFC", path.stem))
    # By which a reply is told from a message in another chat.
    chat = named[1] if named else ", ".join(others[:10])
    for at, author, text in messages:
        # By the minute, as Android gives no seconds, and not by the file, whose name changes.
        key = f"{at:%Y-%m-%d %H:%M} {author} {text}"
        repeats[key] += 1
        # None is vouched for as the owner's: a message can hold a line that looks like the next.
        long = text if len(text) > 400 else ""
        fields = {"with": others[0]} if len(others) == 1 and source.options.get("me") else {}
        fields |= {"chat": chat}
        who = "me" if source.is_me(author) else author
        yield from Item(
            f"{key} {repeats[key]}", "message", f"{author}: {text}", at, long, who, fields=fields
        ).in_parts()
