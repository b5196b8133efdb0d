"""iMessage's `chat.db`, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from brain_daemon.sources.items import Item, Source, UnreadableError

_EPOCH = datetime(2001, 1, 1, tzinfo=UTC)
_NO_ACCESS = "On macOS, reading Messages needs Full Disk Access"
# A reaction repeats the words that it is to, which would pass for the reactor's own.
_MESSAGES = """SELECT m.ROWID, m.guid, m.date, m.text, {attributedBody}, m.is_from_me, h.id,
    ifnull({date_edited}, 0) FROM message AS m LEFT JOIN handle AS h ON h.ROWID = m.handle_id
    WHERE (m.ROWID > ? OR {date_edited} > ?)
    AND ifnull({associated_message_type}, 0) NOT BETWEEN 2000 AND 3999 ORDER BY m.ROWID"""
_NOT_IN_OLD_FILES = ("attributedBody", "date_edited", "associated_message_type")


def read(source: Source) -> Iterator[Item]:
    try:
        with closing(_opened(source.path)) as db:
            yield from _messages(source, db)
    except PermissionError as error:
        raise UnreadableError(f"it may not be read. {_NO_ACCESS}") from error
    except sqlite3.Error as error:
        is_shut = error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_AUTH"))
        cause = _NO_ACCESS if is_shut else "It cannot be read as the database of Messages"
        raise UnreadableError(f"{error}. {cause}") from error


def _opened(path: Path) -> sqlite3.Connection:
    path = (path / "chat.db" if path.is_dir() else path).resolve(strict=True)
    # Even a reader leaves two files beside a database that is not in use, unless it is immutable.
    is_in_use = any(Path(f"{path}-{name}").exists() for name in ("wal", "journal"))
    db = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={int(not is_in_use)}", uri=True)
    db.text_factory = lambda data: data.decode(errors="replace")
    return db


def _messages(source: Source, db: sqlite3.Connection) -> Iterator[Item]:
    columns = {row[1] for row in db.execute("PRAGMA table_info(message)")}
    sql = _MESSAGES.format(**{n: f"m.{n}" if n in columns else "NULL" for n in _NOT_IN_OLD_FILES})
    last, guid = source.cursor.get("last", [0, None])
    is_same = db.execute("SELECT 1 FROM message WHERE ROWID = ? AND guid = ?", (last, guid))
    last, last_edit = (last, source.cursor.get("edited", 0)) if is_same.fetchone() else (0, 0)
    for row, guid, stamp, text, body, is_mine, handle, edited in db.execute(sql, [last, last_edit]):
        source.cursor["edited"] = last_edit = max(last_edit, edited)
        if row > last:
            source.cursor["last"] = [row, guid]
        if said := (text or _archived_text(body or b"")).replace("\ufffc", "").strip():
            # Newer files count in nanoseconds, and older ones in seconds.
            seconds = stamp / 1e9 if (stamp or 0) > 1e11 else stamp
            author = "me" if is_mine else handle or "someone"
            yield from Item(
                guid,
                "message",
                f"{author}: {said}",
                _EPOCH + timedelta(seconds=seconds) if seconds else None,
                said if len(said) > 400 else "",
                author,
                bool(is_mine),
                fields={"with": handle},
            ).in_parts()


def _archived_text(body: bytes) -> str:
    """From a typedstream: after the class's name come five bytes, a length and the text."""
    rest = body.partition(b"NSString")[2][5:]
    width = {b"\x81": 2, b"\x82": 4}.get(rest[:1], 0)
    length = int.from_bytes(rest[1 : 1 + width] if width else rest[:1], "little")
    return rest[1 + width : 1 + width + length].decode(errors="replace")
