"""What a reader is given, and what it gives back."""

from dataclasses import dataclass, field

from brain_daemon.core.errors import UnreadableError

MAX_TEXT_BYTES = 5_000_000


def check_length(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise UnreadableError(f"it holds more than {MAX_TEXT_BYTES // 10**6} MB of text; split it")


@dataclass(frozen=True)
class Origin:
    name: str  # A file's name, or a URL.
    url: str | None = None
    media_type: str | None = None  # As a server declared it, with its charset.


@dataclass(frozen=True)
class Document:
    format: str
    text: str = ""
    title: str = ""
    # What the document says of itself: author, published, url. Shown, and never trusted.
    stated: dict[str, str] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)  # Set when it is nothing but URLs to fetch.


@dataclass(frozen=True)
class Distilled:
    """A document that is fit for the vault: redacted, inert, and described."""

    id: str
    format: str
    title: str
    text: str
    stated: dict[str, str]
    summary: list[str]
    domain: str
    source_type: str
    redactions: int
