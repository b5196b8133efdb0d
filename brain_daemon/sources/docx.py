"""Word documents, with their headings, tables and footnotes."""

import io
import zipfile

import mammoth

from brain_daemon.core.errors import UnreadableError
from brain_daemon.sources.document import Document
from brain_daemon.sources.markup import to_markdown

_MAX_UNPACKED_XML_BYTES = 100_000_000


def read(data: bytes) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if not any(part.filename.startswith("word/") for part in parts):
            raise UnreadableError("unknown format: an archive, and not a Word document")
        if sum(part.file_size for part in parts) > _MAX_UNPACKED_XML_BYTES:
            raise UnreadableError("the document unpacks to more than 100 MB of text")
        converted = mammoth.convert_to_html(
            io.BytesIO(data), style_map="p.Title => h1:fresh", convert_image=lambda _: []
        )
    except UnreadableError:
        raise
    except Exception as error:  # Zip, XML and mammoth each raise their own.
        raise UnreadableError("the Word document is damaged, or only partly downloaded") from error
    return Document("docx", to_markdown(converted.value))
