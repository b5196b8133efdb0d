"""Mail in files: `.eml`, mbox and Maildir."""

import email
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message
from email.utils import getaddresses, parsedate_to_datetime
from hashlib import sha256
from pathlib import Path

from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import one_line
from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.kinds.markup import text_of_html

MAX_MESSAGE_BYTES = 30_000_000
_HOUR = 3600
_BELOW_CHARS = 6000
_SEPARATOR = re.compile(rb"From \S.* \d\d?:\d\d|From - |From \S+\s*$")
_OTHERS_BELOW = re.compile(
    r"^(?:.{0,200}\d.{0,200}\n?.{0,100}(?:wrote|schrieb.{0,100}|a écrit |escribió):\s*$|>"
    r"|-{2,} ?\w+ (?:message|nachricht) ?-|Begin forwarded message:|_{10,}|\**(?:From|Von|De) ?:)",
    re.M | re.I,
)
_SENT = re.compile(
    r"(?:^|[./ ])(?:sent(?: (?:mail|items|messages))?|gesendet)(?:\.mbox)?(?:/|$)", re.I
)


def read(source: Source) -> Iterator[Item]:
    if not source.path.is_dir():
        yield from source.each_file(_file)
        return
    yield from source.each_file(_file, "*.eml", "*.mbox", "mbox")
    # A Maildir has too many files to list in a cursor. A move or a new flag changes this time.
    since, began = source.cursor.get("maildir", 0), time.time()
    for path in source.path.rglob("*"):
        if path.parent.name in ("cur", "new") and path.is_file():
            with suppress(FileNotFoundError):
                if path.stat().st_ctime >= since:
                    yield from _file(source, path)
    source.cursor["maildir"] = began // _HOUR * _HOUR - _HOUR


def _file(source: Source, path: Path) -> Iterator[Item]:
    is_sent = is_a_sent_folder(str(path.relative_to(source.path.parent)))
    for data in _messages(path):
        if item := of_message(source, data, is_sent=is_sent):
            yield item
        else:
            source.faults.append(f"{path.name} holds something that is no mail message")
    if source.faults and path.suffix == ".eml" and path == source.path:
        raise UnreadableError("it is no mail message")


def is_a_sent_folder(name: str) -> bool:
    return bool(_SENT.search(name))


def _messages(path: Path) -> Iterator[bytes]:
    """One at a time, where the standard library would first index a whole mbox."""
    with path.open("rb") as stream:
        is_mbox = stream.read(5) == b"From " and path.suffix != ".eml"
        stream.seek(0)
        message, follows_a_blank = bytearray(), True
        while line := stream.readline(MAX_MESSAGE_BYTES):
            if is_mbox and follows_a_blank and _SEPARATOR.match(line):
                yield from [bytes(message)] if message.strip() else []
                message.clear()
            elif len(message) < MAX_MESSAGE_BYTES:
                message += (
                    re.sub(rb"^>(>*From )", rb"\1", line) if is_mbox and line[:1] == b">" else line
                )
            follows_a_blank = not line.strip()
        yield bytes(message).removeprefix(b"\xef\xbb\xbf")


def of_message(source: Source, data: bytes, *, is_sent: bool) -> Item | None:
    message = email.message_from_bytes(data)
    if not any(name in message for name in ("From", "Subject", "Date", "Message-ID")):
        return None
    senders, recipients = (
        [
            (one_line(_decoded(name)), address)
            for name, address in getaddresses(
                [str(v) for h in headers for v in message.get_all(h, [])]
            )
        ]
        for headers in (["From"], ["To", "Cc"])
    )
    name, address = next(iter(senders), ("", ""))
    subject, sent_at = one_line(_decoded(message.get("Subject", ""))), None
    with suppress(ValueError, TypeError, OverflowError):
        sent_at = parsedate_to_datetime(str(message.get("Date")))
    whole, attachments = _content(message)
    cut = found.start() if (found := _OTHERS_BELOW.search(whole)) else len(whole)
    text, below = whole[:cut].strip(), whole[cut:].split("\n")
    # With its words in the key, a message that borrows another's id cannot replace it.
    words = sha256("".join(f"{subject}{whole}".split()).encode(errors="replace")).hexdigest()
    return Item(
        key=f"{str(message.get('Message-ID', '')).strip()} {address} {sent_at} {words}",
        type="mail",
        summary=f"{name or address or 'Someone'}: {subject or text[:200]}",
        ts=sent_at,
        text=text,
        actor=address or None,
        # Anyone can forge a From line. Only the owner can put mail in their Sent folder.
        is_own=is_sent and source.is_me(address),
        fields={
            "subject": subject[:500],
            "to": [to for _, to in recipients[:20]],
            "attachments": attachments[:20],
            # Searched, but never taken as the sender's word.
            "below": redacted("\n".join(line for line in below if line[:1] != ">"))[:_BELOW_CHARS],
        },
    )


def _as_text(data: bytes, charset: str | None) -> str:
    for encoding in (charset, "utf-8"):
        with suppress(LookupError, ValueError):
            return data.decode(encoding or "utf-8")
    return data.decode("cp1252", "replace")


def _decoded(header: str | Header) -> str:
    try:
        parts = decode_header(header)
    except HeaderParseError:
        return str(header)
    return "".join(
        part if isinstance(part, str) else _as_text(part, charset) for part, charset in parts
    )


def _content(message: Message) -> tuple[str, list[str]]:
    """Its words, and its attachments' names."""
    bodies, attachments = dict[str, str](), []
    for part in _own_parts(message):
        payload = part.get_payload(decode=True) if part.get_content_maintype() == "text" else None
        if name := part.get_filename():
            attachments.append(_decoded(name)[:200])
        elif isinstance(payload, bytes) and payload.strip():
            bodies.setdefault(
                part.get_content_subtype(), _as_text(payload, part.get_content_charset())
            )
    text = bodies.get("plain") or text_of_html(bodies.get("html", ""), quote_mark="\n>\n")
    return text[:100_000].replace("\r\n", "\n"), attachments


def _own_parts(message: Message) -> Iterator[Message]:
    """An attached mail is someone else's."""
    yield message
    if message.get_content_maintype() == "multipart" and message.is_multipart():
        for part in message.get_payload():
            yield from _own_parts(part) if isinstance(part, Message) else ()
