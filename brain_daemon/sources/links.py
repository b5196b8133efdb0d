"""Files that only point somewhere: `.url`, `.webloc`, and a text file of links."""

import plistlib
import re

from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import UnreadableError
from brain_daemon.sources.document import Document

MAX_LINKS = 500
_LINK_LINE = re.compile(
    r"(?:[-*•]\s+|\d+[.)]\s+)?"
    r"(?:<|(?P<label>\[[^\]]*\]\())?(?P<url>https?://[^\s<>]+)(?(label)\)|>?)",
    re.I,
)


def read_shortcut(data: bytes) -> Document:
    found = re.search(r"(?im)^[ \t]*URL[ \t]*=[ \t]*(\S.*)", decode(data).text)
    if found is None:
        raise UnreadableError("the shortcut has no URL= line")
    return Document("links", links=[found[1].rstrip()])


def write_shortcut(url: str) -> bytes:
    return f"[InternetShortcut]\nURL={' '.join(url.split())}\n".encode()


def read_webloc(data: bytes) -> Document:
    try:
        if not data.startswith(b"bplist"):  # An editor leaves the declared encoding as it was.
            data = re.sub(
                r"^\s*(?:<\?xml[^>]*>\s*)?", "<?xml version='1.0'?>", decode(data).text
            ).encode()
        return Document("links", links=[plistlib.loads(data)["URL"].strip()])
    except Exception as error:  # plistlib lets the XML parser's own errors through.
        raise UnreadableError("the .webloc is damaged, or has no URL") from error


def only_links(text: str) -> list[str]:
    """The URLs, if the text holds nothing else but blank lines and `#` remarks."""
    lines = [line.strip() for line in text.split("\n")]
    found = [_LINK_LINE.fullmatch(line) for line in lines if line and not line.startswith("#")]
    urls = list(dict.fromkeys(link["url"] for link in found if link)) if all(found) else []
    if len(urls) > MAX_LINKS:
        raise UnreadableError(f"it lists more than {MAX_LINKS} links; split the list")
    return urls
