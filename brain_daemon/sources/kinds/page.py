"""A watched web page: all of it at first, and from then on the lines that are new."""

from collections.abc import Iterator

from brain_daemon.core.words import one_line, text_hash
from brain_daemon.sources.document import Origin
from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.kinds.documents import parsed


def read(source: Source) -> Iterator[Item]:
    if source.url is None:
        raise UnreadableError("the location of a page is its URL")
    for path in source.changed_files():
        page = parsed(path.read_bytes(), Origin(source.url, source.url, source.media_type))
        lines = {text_hash(one_line(line))[:8]: line for line in page.text.split("\n") if line}
        before = set(source.cursor.get("lines", []))
        if new := "\n\n".join(line for mark, line in lines.items() if mark not in before):
            yield from Item(
                # With the day, since a price that changes back is news again.
                f"{source.url} {new} {source.now.date() if before else ''}",
                "page",
                f"{page.title}{' (changed)' * bool(before)}",
                text=new if before else page.text,
                is_personal=False,
                fields={"url": source.url},
            ).in_parts()
        source.cursor["lines"] = list(lines)
