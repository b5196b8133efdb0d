"""Word documents, with their headings, tables and footnotes."""

import io
import zipfile

import mammoth

from brain_daemon.core.errors import UnreadableError
from brain_daemon.sources.document import Document
from brain_daemon.sources.markup import to_markdown
from brain_daemon.sources.whole_files import unpacked

_MAX_UNPACKED_XML_BYTES = 100_000_000
_MAX_TAGS = 4_000_000
_XML = (".xml", ".rels")


def read(data: bytes) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check(archive)
        converted = mammoth.convert_to_html(
            io.BytesIO(data), style_map="p.Title => h1:fresh", convert_image=lambda _: []
        )
    except (UnreadableError, MemoryError, RecursionError):
        raise
    except Exception as error:  # Zip, XML and mammoth each raise their own.
        raise UnreadableError("the Word document is damaged, or only partly downloaded") from error
    return Document("docx", to_markdown(converted.value))


def _check(archive: zipfile.ZipFile) -> None:
    """Before the converter, which takes minutes over what a small archive can unpack to."""
    parts = [part for part in archive.infolist() if part.filename.endswith(_XML)]
    if not any(part.filename.startswith("word/") for part in parts):
        raise UnreadableError("unknown format: an archive, and not a Word document")
    if sum(part.file_size for part in parts) > _MAX_UNPACKED_XML_BYTES:
        raise UnreadableError("the document unpacks to more than 100 MB of text")
    if sum(unpacked(archive, part.filename).count(b"<") for part in parts) > _MAX_TAGS:
        raise UnreadableError(f"the document has more than {_MAX_TAGS:,} tags; split it")
