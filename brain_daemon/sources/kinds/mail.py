"""Mail in files: `.eml`, mbox and Maildir."""

import codecs
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from brain_daemon.core.encoding import decode, marked_encoding, wide_encoding
from brain_daemon.core.words import text_hash
from brain_daemon.sources import sniffing
from brain_daemon.sources.items import Item, Source, UnreadableError, reason_of
from brain_daemon.sources.kinds import mail_message

MAX_MESSAGE_BYTES = 30_000_000
_HOUR = 3600
_MAILDIR = ("cur", "new", "tmp")
_SEPARATOR = re.compile(rb"From \S.* \d\d?:\d\d.* \d{4}|From - |From \S+\s*$")


def read(source: Source) -> Iterator[Item]:
    if not source.path.is_dir():
        return source.each_file(_file)
    return _folder(source)


def _folder(source: Source) -> Iterator[Item]:
    # Thunderbird's mailboxes have no suffix.
    for path in source.changed_files("*.eml", "*.mbox", ""):
        yield from source.one_file(_file if path.suffix else _if_a_mailbox, path)
    # A Maildir has too many files to list in a cursor. A move or a new flag changes their ctime,
    # which is compared with an hour to spare for a file server's clock.
    since, began = source.cursor.get("since", 0), time.time() // _HOUR * _HOUR - _HOUR
    known, seen, count = source.cursor.get("maildirs", []), [], len(source.faults)
    for folder, _, names in os.walk(source.path, onerror=lambda e: _note(source, e)):
        if Path(folder).name in ("cur", "new"):
            seen.append(mark := text_hash(folder)[:8])
            source.keep_alive()
            for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
                with suppress(FileNotFoundError):  # A mail program has just moved it.
                    if mark not in known or path.stat().st_ctime >= since:
                        yield from source.one_file(_file, path)
    if len(source.faults) == count:
        source.cursor |= {"since": began, "maildirs": sorted(seen)}


def _if_a_mailbox(source: Source, path: Path) -> Iterator[Item]:
    if path.parent.name not in _MAILDIR and sniffing.kind_of(path) == "mail":
        yield from _file(source, path)


def _note(source: Source, error: OSError) -> None:
    source.faults.append(reason_of(error))


def _file(source: Source, path: Path) -> Iterator[Item]:
    is_single = path.suffix.lower() == ".eml" or path.parent.name in _MAILDIR
    # One message's own name is its subject, which says nothing of the folder.
    mailbox = (path.parent if is_single else path).relative_to(source.path.parent)
    is_sent = mail_message.is_a_sent_folder(str(mailbox))
    for number, data in enumerate(_messages(path, is_single=is_single), 1):
        name = "it" if is_single else f"message {number}"
        yield from mail_message.items(source, data, name, is_sent=is_sent)


def _messages(path: Path, *, is_single: bool) -> Iterator[bytes]:
    """One at a time, where the standard library would first index a whole mbox."""
    with path.open("rb") as stream:
        start = stream.read(1000)
        if is_single or not start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"From "):
            data = start + stream.read(MAX_MESSAGE_BYTES)
            if marked_encoding(data) or wide_encoding(data):  # Saved by an editor.
                data = decode(data).text.encode()
                if not is_single and data.lstrip().startswith(b"From "):
                    raise UnreadableError("it was saved as UTF-16, which no mailbox is")
            yield from [data.lstrip()] if data.strip() or is_single else []
            return
        if b"\r" in start and b"\n" not in start:
            raise UnreadableError("its lines end in CR alone; save it with Unix or Windows ones")
        stream.seek(start.index(b"From "))
        message, follows_a_blank = bytearray(), False
        while line := stream.readline(MAX_MESSAGE_BYTES):
            if follows_a_blank and _SEPARATOR.match(line[:300]):
                yield bytes(message)
                message.clear()
            if len(message) < MAX_MESSAGE_BYTES:
                message += re.sub(rb"^>(>*From )", rb"\1", line) if line[:1] == b">" else line
            follows_a_blank = not line.strip()
        yield bytes(message)
