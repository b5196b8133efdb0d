"""RSS and Atom."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import feedparser

from brain_daemon.core.encoding import decode
from brain_daemon.sources import whole_files
from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.kinds.markup import text_of_html


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.xml", "*.rss", "*.atom")


def _file(source: Source, path: Path) -> Iterator[Item]:
    # As a stream, since the library would take a string for a URL and fetch it.
    headers = {"content-location": source.url} if source.url else {}
    if "charset" in (source.media_type or "").lower():
        headers["content-type"] = str(source.media_type)
    data = whole_files.read(path)
    parsed = feedparser.parse(io.BytesIO(data.lstrip(b" \t\r\n")), response_headers=headers)
    if not parsed.get("version"):
        raise UnreadableError("it is neither RSS nor Atom")
    name = parsed.feed.get("title", "")
    for entry in parsed.entries:
        bodies = map(_words, [*entry.get("content", []), entry.get("summary_detail")])
        title, text = _words(entry.get("title_detail")), next(filter(None, bodies), "")
        text = text or text_of_html(entry.get("summary", ""))
        when = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        identity = entry.get("id") or entry.get("link") or title + text
        yield from Item(
            key=f"{parsed.feed.get('link') or name} {identity}",
            type="article",
            summary=title or text,
            ts=datetime(*when[:5], min(59, when[5]), tzinfo=UTC) if when else None,  # type: ignore[misc]
            text=text,
            actor=entry.get("author"),
            is_personal=False,
            fields={"url": entry.get("link"), "feed": name[:200]},
        ).in_parts()
    # The library makes what it can of broken XML, and says nothing of an end that is missing.
    if parsed.bozo and not re.search(r"</(?:rss|feed|rdf:RDF)\s*>", decode(data).text[-2000:]):
        source.faults.append("the feed is cut short")


def _words(part: Any) -> str:
    """A plain title may hold what looks like a tag."""
    if not part:
        return ""
    return text_of_html(part.value) if "html" in part.type else str(part.value)
