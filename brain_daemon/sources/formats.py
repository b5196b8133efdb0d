"""Tell a file's format by its content first and its name second, and read it."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from brain_daemon.core.encoding import decode, marked_encoding, unix_lines
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.note import split_frontmatter
from brain_daemon.sources import links
from brain_daemon.sources.document import Document, Origin

_TEXT_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst", ".org")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_KNOWN = "The inbox reads text, Markdown, PDF, HTML, DOCX, .url, .webloc and the files of sources"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_HTML_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)?<(?:!doctype html|html)", re.I | re.S
)


def suffix_of(name: str) -> str:
    """ "Notes of 3.5 meetings" has none."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if re.fullmatch(r"\.(?!\d+$)\w{1,8}", suffix) else ""


def is_quick(name: str) -> bool:
    return suffix_of(name) in (*_TEXT_SUFFIXES, ".url", ".webloc")


def read(data: bytes, origin: Origin) -> Document:
    suffix = _served_suffix(origin) if origin.url else suffix_of(origin.name)
    if not data.strip():
        raise UnreadableError("it is empty")
    if data.lstrip().startswith(b"%PDF-") or suffix == ".pdf":
        from brain_daemon.sources import pdf

        return pdf.read(data)
    if data.startswith(_OLD_OFFICE):
        raise UnreadableError("it is an encrypted or old-format Office file; save it as plain DOCX")
    if data.startswith(b"PK\x03\x04") or suffix == ".docx":
        from brain_daemon.sources import docx

        return docx.read(data)
    if suffix == ".webloc":
        return links.read_webloc(data)
    if suffix == ".url":
        return links.read_shortcut(data)
    if suffix not in (*_TEXT_SUFFIXES, *_HTML_SUFFIXES):
        raise UnreadableError(f"unknown format ({suffix}). {_KNOWN}")
    return _read_text(data, origin, suffix)


def _served_suffix(origin: Origin) -> str:
    served = (origin.media_type or "").partition(";")[0].strip().lower()
    if "html" in served:
        return ".html"
    return (
        "" if served in ("", "text/plain", "text/markdown", "application/octet-stream") else served
    )


def _read_text(data: bytes, origin: Origin, suffix: str) -> Document:
    try:
        text = _declared_text(data, origin, suffix) or decode(data).text
    except UnreadableError as error:
        raise UnreadableError(f"unknown format: {error}. {_KNOWN}") from error
    if suffix in _HTML_SUFFIXES or _HTML_START.match(text[:2000]):
        from brain_daemon.sources import html

        return html.read(text)
    # A fetched list is not followed: only what the owner drops may cause a fetch.
    if not origin.url and (urls := links.only_links(text)):
        return Document("links", links=urls)
    header, body = split_frontmatter(text)
    if header is not None:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", header)), default=0))
        quoted = "".join(f"  {line}\n" for line in header.splitlines())
        text = f"{body.strip()}\n\n{fence}text\n{quoted}{fence}"
    return Document("markdown" if suffix in (".md", ".markdown") else "text", text)


def _declared_text(data: bytes, origin: Origin, suffix: str) -> str | None:
    """A declared charset counts only when the bytes are not UTF-8: saved pages keep stale ones."""
    with suppress(UnicodeDecodeError):
        data.decode("utf-8")
        return None
    head = data[:4096].decode("latin-1") if suffix in _HTML_SUFFIXES else ""
    declared = re.search(r"charset=[\"']?([\w-]+)", f"{origin.media_type} {head}", re.I)
    if declared and not marked_encoding(data) and b"\x00" not in data[:4096]:
        with suppress(LookupError, UnicodeError):
            return unix_lines(data.decode(re.sub("(?i)^iso-8859-1$", "cp1252", declared[1])))
    return None
