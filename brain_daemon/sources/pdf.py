"""PDF, through PDFium."""

import re
from collections.abc import Iterator

import pypdfium2

from brain_daemon.core.encoding import unix_lines
from brain_daemon.core.errors import UnreadableError
from brain_daemon.sources.document import Document, check_length

# A scan often has a page number or a stamp as its only text.
_MIN_LETTERS_ON_A_SCANNED_PAGE = 20
_PLACEHOLDER_TITLE = re.compile(r"^(untitled|microsoft word|document\d*$)|\.\w{3,4}$", re.I)
_LINE_END_HYPHEN = re.compile("[\x02\ufffe](?=(.?))", re.S)


def read(data: bytes) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(data)
        pages = list(_pages(pdf))
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UnreadableError("the PDF is encrypted; drop a copy with no password") from error
        raise UnreadableError("the PDF is damaged, or only partly downloaded") from error
    letters = sum(character.isalpha() for page in pages for character in page)
    if letters < _MIN_LETTERS_ON_A_SCANNED_PAGE * len(pages):
        image = (pypdfium2.raw.FPDF_PAGEOBJ_IMAGE,)
        if not letters or all(any(page.get_objects(image)) for page in pdf):
            raise UnreadableError("the PDF is image-only, with no text; run OCR on it first")
    described = pdf.get_metadata_dict()
    title = described.get("Title", "").strip()
    # PDF text has no markup, so a line that opens with "#" or "```" is not meant as any.
    text = re.sub(r"(?m)^ {0,3}(?=#|```|~~~|[-=]+ *$)", r"\\", unix_lines("\n\n".join(pages)))
    return Document(
        "pdf",
        text,
        "" if _PLACEHOLDER_TITLE.search(title) else title,
        {"author": described.get("Author", "")},
    )


def _pages(pdf: pypdfium2.PdfDocument) -> Iterator[str]:
    """Many pages can share one stream, so a small file may hold text without end."""
    size = 0
    for page in pdf:
        text = _rejoined(page.get_textpage().get_text_range())
        check_length(size := size + len(unix_lines(text)))
        yield text


def _rejoined(text: str) -> str:
    """A hyphen at a line's end only splits a word, unless a capital or a digit follows it."""
    return _LINE_END_HYPHEN.sub(lambda found: "" if found[1].islower() else "-", text)
