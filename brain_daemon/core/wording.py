"""A claim as a plain sentence, and as a line that is safe to write in a note."""

import re
import unicodedata

from brain_daemon.core.markdown import inert_line
from brain_daemon.core.sentences import without_markup
from brain_daemon.core.words import one_line

MAX_CLAIM_CHARS = 500
_NUMBERING = re.compile(r"^(?:#?\d{1,4}[.)]\s+|[A-Z]{1,2}-?\d{1,3}[:.)]\s+|\[.\]\s+|[#>\s]+)+")
_LABELLED = re.compile(
    r"\s*(?:[-*+]\s+)?[*_]{0,2}(?P<key>[^\W\d][\w -]{0,24}?)[*_]{0,2}"
    r"::?(?:[*_]{2})?(?:\s+|$)(?P<value>.*)"
)


def plain(title: str) -> str:
    """Without markup, numbering or closing tags. What `written` wrote reads back as itself."""
    composed = unicodedata.normalize("NFC", title).replace("&lt;", "<")
    text = _NUMBERING.sub("", without_markup(composed))
    text = re.sub(r"(?:^| )#+$| #[^\W\d][\w/-]*$", "", text).strip()
    return text if text == title else plain(text)


def written(text: str) -> str:
    """One line that can open no heading, fence or markup of its own."""
    return inert_line(re.sub(r"`{3,}|~{3,}", "", one_line(text).lstrip("#>= ")))


def labelled(line: str) -> tuple[str, str] | None:
    """`- **Kill if:** X` as ("kill if", "X")."""
    found = _LABELLED.fullmatch(line)
    return (label(found["key"]), found["value"].strip()) if found else None


def label(key: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", key.casefold()))


def wikilink(path: str) -> str:
    return "[[" + re.sub(r"[\[\]|#^<>`\r\n]", " ", path.removesuffix(".md")) + "]]"
