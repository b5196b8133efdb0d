"""RSS and Atom."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import feedparser

from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.kinds.markup import text_of_html


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "*.xml", "*.rss", "*.atom")


def _file(source: Source, path: Path) -> Iterator[Item]:
    # As a stream, since the library would take a string for a URL and fetch it.
    headers = {"content-location": source.url} if source.url else {}
    parsed = feedparser.parse(io.BytesIO(path.read_bytes()), response_headers=headers)
    if not parsed.get("version"):
        raise UnreadableError("it is neither RSS nor Atom")
    name = parsed.feed.get("title", "")
    for entry in parsed.entries:
        body = next((part.value for part in entry.get("content", [])), entry.get("summary", ""))
        title, text = text_of_html(entry.get("title", "")), text_of_html(body)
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
