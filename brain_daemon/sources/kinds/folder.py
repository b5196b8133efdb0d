"""A synced folder, such as Google Drive's: its documents, and any mail or calendars in it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import entry_points
from pathlib import Path

from brain_daemon.core.encoding import decode
from brain_daemon.core.note import says_private
from brain_daemon.core.places import is_conflict_copy
from brain_daemon.core.words import text_hash
from brain_daemon.sources import sniffing
from brain_daemon.sources.document import Origin
from brain_daemon.sources.items import GROUP, Item, Source, UnreadableError
from brain_daemon.sources.kinds.documents import parsed

_DOCUMENTS = ".pdf .docx .html .htm .txt .md .markdown .rst .org".split()
_NOTES = (".md", ".markdown")
_OF_SOURCES = ".eml .mbox .ics".split()
_MAX_BYTES = 50_000_000


def read(source: Source) -> Iterator[Item]:
    if not source.path.is_dir():
        raise UnreadableError("it is no folder")
    return source.each_file(_file, *(f"*{suffix}" for suffix in [*_DOCUMENTS, *_OF_SOURCES]))


def _file(source: Source, path: Path) -> Iterator[Item]:
    name, found = str(path.relative_to(source.path)), path.stat()
    if is_conflict_copy(name) or not found.st_size:
        return
    if kind := sniffing.kind_of(path):
        inner = replace(source, location=str(path), cursor={})
        for item in entry_points(group=GROUP)[kind].load()(inner):
            yield replace(item, is_own=False)  # Others may write in a shared folder.
        return
    if found.st_size > _MAX_BYTES:
        raise UnreadableError(f"it is larger than {_MAX_BYTES // 10**6} MB")
    data = path.read_bytes()
    document = parsed(data, Origin(path.name))
    is_private = path.suffix.lower() in _NOTES and says_private(decode(data).text)
    changed = datetime.fromtimestamp(found.st_mtime, UTC)
    whole = Item(
        str(path),
        "document",
        document.title,
        changed,
        document.text,
        fields={"file": name, "private": is_private},
    )
    parts = list(whole.in_parts())
    yield from parts
    # A document that has shrunk must not leave its old end standing.
    counts, mark = source.cursor.setdefault("parts", {}), text_hash(name)[:12]
    for number in range(len(parts), counts.pop(mark, 0)):
        yield replace(whole.part(number), text="")
    counts |= {mark: len(parts)} if len(parts) > 1 else {}
