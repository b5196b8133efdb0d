import sqlite3
from contextlib import closing

import pytest

from brain_daemon.core.errors import UnreadableError

APRIL_20 = 798_368_400  # 09:00 UTC, in seconds since 2001.
SCHEMA = """PRAGMA journal_mode = WAL;
    CREATE TABLE handle (id TEXT); INSERT INTO handle VALUES ('+15550100');
    CREATE TABLE message (guid, date, text, attributedBody, is_from_me, handle_id DEFAULT 1,
        date_edited DEFAULT 0, associated_message_type DEFAULT 0);"""


def say(db, guid, text, *, mine=False, body=None, at=APRIL_20 * 10**9, reaction=0):
    values = [guid, at, text, body, mine, reaction]
    db.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?, 1, 0, ?)", values)


def opened(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.executescript(SCHEMA)
    return closing(db)


async def test_a_database_in_use_gives_new_and_edited_messages_but_no_reactions(sources):
    long = "é" * 150
    archived = b"streamtyped NSString\x01\x94\x84\x01+\x81\x2c\x01" + long.encode() + b"\x86"
    with opened(sources.root / "chat.db") as db:
        say(db, "a", "Did they pay?", at=APRIL_20)
        say(db, "b", "Not yet", mine=True)
        say(db, "c", "Liked “Did they pay?”", mine=True, reaction=2001)
        say(db, "d", None, body=archived)
        say(db, "e", "\ufffc")
        await sources.add("texts", "imessage", sources.root / "chat.db")
        assert (await sources.run("texts"))["added"] == 3
        db.execute("UPDATE message SET text = 'Yes', date_edited = 5 WHERE guid = 'b'")
        say(db, "f", "Good")
        assert (await sources.run("texts"))["added"] == 2
    assert await sources.summaries() == [
        "+15550100: Did they pay?",
        "me: Yes",
        f"+15550100: {long}",
        "+15550100: Good",
    ]
    assert {event["ts"] for event in await sources.events()} == {"2026-04-20T09:00:00.000Z"}
    assert await sources.own() == ["me: Yes"]


async def test_a_copy_is_left_as_it_was_and_another_database_is_refused(sources, do):
    path = sources.root / "chat.db"
    with opened(path) as db:
        say(db, "a", "Hello")
    before = path.read_bytes()
    assert (await do("read_source_file", file=str(path)))["added"] == 1
    assert (list(sources.root.iterdir()), path.read_bytes()) == ([path], before)
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE message")
    with pytest.raises(UnreadableError, match="cannot be read as the database of Messages"):
        await do("read_source_file", file=str(path))
