"""iMessage's `chat.db`, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta

from brain_daemon.sources.items import Item, Source, UnreadableError

_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)
_MESSAGES = """SELECT m.ROWID, m.guid, m.date, m.text, m.attributedBody, m.is_from_me, h.id
    FROM message AS m LEFT JOIN handle AS h ON h.ROWID = m.handle_id
    WHERE m.ROWID > ? ORDER BY m.ROWID"""


def read(source: Source) -> Iterator[Item]:
    try:
        with closing(sqlite3.connect(f"{source.path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            last, guid = source.cursor.get("last", [0, None])
            is_same = db.execute("SELECT 1 FROM message WHERE ROWID = ? AND guid = ?", (last, guid))
            for row, guid, stamp, text, body, is_mine, handle in db.execute(
                _MESSAGES, [last if is_same.fetchone() else 0]
            ):
                source.cursor["last"] = [row, guid]
                if said := (text or _archived_text(body or b"")).replace("\ufffc", "").strip():
                    # Newer files count in nanoseconds, and older ones in seconds.
                    at = _EPOCH + timedelta(seconds=stamp / 1e9 if stamp > 1e11 else stamp)
                    author = "me" if is_mine else handle or "someone"
                    long = said if len(said) > 400 else ""
                    yield Item(
                        guid,
                        "message",
                        f"{author}: {said}",
                        at,
                        long,
                        author,
                        bool(is_mine),
                        fields={"with": handle},
                    )
    except sqlite3.Error as error:
        raise UnreadableError(
            f"{error}. On macOS, reading Messages needs Full Disk Access"
        ) from error


def _archived_text(body: bytes) -> str:
    """From a typedstream: after the class's name come five bytes, a length and the text."""
    rest = body.partition(b"NSString")[2][5:]
    width = {b"\x81": 2, b"\x82": 4}.get(rest[:1], 0)
    length = int.from_bytes(rest[1 : 1 + width] if width else rest[:1], "little")
    return rest[1 + width : 1 + width + length].decode(errors="replace")
