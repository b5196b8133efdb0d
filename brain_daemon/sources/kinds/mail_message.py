"""One mail message as an item: the sender's own words, apart from what they quote or forward."""

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from hashlib import sha256

from brain_daemon.core.encoding import unix_lines
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import one_line
from brain_daemon.sources.items import Item, OptionError, Source, reason_of
from brain_daemon.sources.kinds.markup import text_of_html

_TEXT_CHARS, _BELOW_CHARS = 100_000, 6000
_OTHERS_BELOW = re.compile(
    r"^[ \t]*(?:>|-{2,}[^-\n]{0,30}(?:message|nachricht|mensa[jg]e|messaggio|bericht|邮件)"
    r"|Begin forwarded message:|_{10,}"
    r"|\**(?:From|Von|De|Da|Van|Från|Fra|Od|От|Lähettäjä|Kimden|发件人|寄件者|差出人|보낸 사람)"
    r"\**\s?[:：]"
    r"|(?=[^\n]*\d)(?=[^\n]*:[ \t]*$)[^\n]{0,300}\b(?:wrote|schrieb|a écrit|escribió|schreef"
    r"|ha scritto|escreveu|skrev)\b"
    # The line that says who wrote it is often wrapped.
    r"|(?:On|Am|Le|El) [^\n]{0,200}\n[^\n]{0,100}(?:wrote|écrit\s|escribió|>):[ \t]*$)",
    re.M | re.I,
)
_SENT = re.compile(
    r"(?:^\.?|/\.?|inbox\.|\]\.)(?:sent(?:[ -](?:mail|items|messages))?"
    r"|gesendet(?:e (?:objekte|elemente))?)(?:\.mbox|\.sbd)?(?:/|$)",
    re.I,
)
# A server adds these to what it receives. Some file a forged mail from the owner under Sent.
_RECEIVED = ("Delivered-To", "Received-SPF")
# Mailers name these and use their supersets.
_WIDER = {"gb2312": "gb18030", "iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949"}


class _Policy(Compat32):
    """The newer policy is several times slower. This one would blank a header in raw UTF-8."""

    def header_fetch_parse(self, name: str, value: str) -> str:  # noqa: ARG002
        return value if value.isascii() else _as_text(value.encode("utf-8", "surrogateescape"))


def is_a_sent_folder(name: str) -> bool:
    return bool(_SENT.search(name))


def items(source: Source, data: bytes, name: str, *, is_sent: bool) -> Iterator[Item]:
    """One that cannot be read is a fault under `name`, and stops no other."""
    try:
        message = email.message_from_bytes(data, policy=_Policy())
        if any(header in message for header in ("From", "Subject", "Date", "Message-ID")):
            yield from _item(source, message, is_sent=is_sent).in_parts()
        else:
            source.faults.append(f"{name} is no mail: it has no From, Subject or Date")
    except OptionError:
        raise
    except Exception as error:  # noqa: BLE001 - the parser raises many kinds on broken mail
        source.faults.append(f"{name} cannot be read: {reason_of(error)}")


def _item(source: Source, message: Message, *, is_sent: bool) -> Item:
    name, address = next(_addresses(message, "From"), ("", ""))
    subject, stated = one_line(_decoded(message.get("Subject", ""))), _time(message.get("Date"))
    # An old mail with no date must not pass for today's news.
    received = message.get("Received", "").rpartition(";")[2]
    filed = " ".join((message.get_unixfrom() or "").split()[-5:])
    sent_at = stated or _time(received) or _time(filed)
    whole, attachments = _content(message)
    cut = found.start() if (found := _OTHERS_BELOW.search(whole)) else len(whole)
    text, below = whole[:cut].strip(), whole[cut:].split("\n")
    # With its words in the key, a message that borrows another's id cannot replace it.
    words = sha256("".join(f"{subject}{whole}".split()).encode(errors="replace")).hexdigest()
    is_automatic = message.get("Auto-Submitted", "no").strip().lower() != "no"
    is_doubtful = is_automatic or not sent_at or any(header in message for header in _RECEIVED)
    return Item(
        key=f"{message.get('Message-ID', '').strip()} {address} {stated} {words}",
        type="mail",
        summary=f"{name or address or 'Someone'}: {subject or text[:2000]}",
        ts=sent_at,
        text=text,
        actor=address or None,
        # Anyone can forge a From line. Only the owner can put mail in their Sent folder.
        is_own=is_sent and source.is_me(address) and not is_doubtful,
        fields={
            "subject": redacted(subject)[:500],
            "to": [to[:200] for _, to in _addresses(message, "To", "Cc")][:20],
            "attachments": attachments[:20],
            # Searched, but never taken as the sender's word.
            "below": redacted("\n".join(line for line in below if line[:1] != ">")).strip()[
                :_BELOW_CHARS
            ],
        }
        | ({} if sent_at else {"undated": True}),
    )


def _addresses(message: Message, *headers: str) -> Iterator[tuple[str, str]]:
    for value in (value for header in headers for value in message.get_all(header, [])):
        # Mailing lists' archives write "ann at example.org".
        spelled = re.sub(r"^(\S+) at (\S+\.\S+)", r"\1@\2", one_line(value))
        for name, address in getaddresses([spelled]):
            if address:
                yield one_line(_decoded(name)), address


def _time(written: str | None) -> datetime | None:
    with suppress(ValueError, TypeError, OverflowError):
        moment = parsedate_to_datetime(str(written))
        return moment.replace(tzinfo=UTC) if "-0000" in str(written) else moment
    return None


def _as_text(data: bytes, charset: str | None = None) -> str:
    for encoding in (_WIDER.get(charset or "", charset), "utf-8"):
        with suppress(LookupError, ValueError):
            return data.decode(encoding or "utf-8")
    return data.decode("cp1252", "replace")


def _decoded(header: str) -> str:
    try:
        parts = decode_header(header)
    except HeaderParseError:
        return header
    # The library gives the text between encoded words in this encoding.
    return "".join(
        part if isinstance(part, str) else _as_text(part, charset or "raw-unicode-escape")
        for part, charset in parts
    )


def _content(message: Message) -> tuple[str, list[str]]:
    """Its words, and its attachments' names."""
    bodies, attachments = dict[str, str](), []
    for part in _own_parts(message):
        payload = part.get_payload(decode=True) if part.get_content_maintype() == "text" else None
        if name := part.get_filename():
            attachments.append(_decoded(name)[:200])
        elif isinstance(payload, bytes) and payload.strip():
            # Some mailers cut the text in two around each picture.
            kind, text = part.get_content_subtype(), _as_text(payload, part.get_content_charset())
            bodies[kind] = f"{bodies[kind]}\n{text}" if kind in bodies else text
    text = bodies.get("plain") or text_of_html(bodies.get("html", ""), quote_mark="\n>\n")
    return unix_lines(text[:_TEXT_CHARS]), attachments


def _own_parts(message: Message) -> Iterator[Message]:
    """An attached mail is someone else's."""
    yield message
    if message.get_content_maintype() == "multipart" and message.is_multipart():
        for part in message.get_payload():
            yield from _own_parts(part) if isinstance(part, Message) else ()
