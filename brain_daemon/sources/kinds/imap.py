"""Mail on an IMAP server. Folders are opened read-only, so nothing is ever marked as read."""

import base64
import imaplib
import os
import re
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from brain_daemon.sources.items import Item, Source, UnreadableError, reason_of
from brain_daemon.sources.kinds import mail_message

_SECONDS = 30
_AT_ONCE = 25
_FETCHED_BYTES = 2_000_000  # The words come before the attachments.
_LISTED = re.compile(r'\((?P<flags>[^)]*)\) (?:"[^"]*"|NIL) "?(?P<name>.*?)"?$')


def read(source: Source) -> Iterator[Item]:
    address = urlsplit(source.location)
    if address.scheme not in ("imap", "imaps") or not address.hostname or not address.username:
        raise UnreadableError("write its location as imaps://USER@HOST")
    user, host = unquote(address.username), address.hostname
    password = _password(source, user, host)
    source = replace(source, options={"me": user} | source.options)
    authority = source.option("ca_file", "")
    authority = authority and str(Path(authority).expanduser())
    if authority and not Path(authority).is_file():
        raise UnreadableError(f"ca_file ({authority}) is no file")
    context = ssl.create_default_context(cafile=authority or None)
    try:
        with (
            imaplib.IMAP4_SSL(host, address.port or 993, ssl_context=context, timeout=_SECONDS)
            if address.scheme == "imaps"
            else imaplib.IMAP4(host, address.port or 143, timeout=_SECONDS)
        ) as server:
            # The password never crosses a network in the clear.
            is_local = host in ("127.0.0.1", "::1", "localhost") and not authority
            if address.scheme == "imap" and not is_local:
                server.starttls(context)
            if f"{user}{password}".isascii():
                server.login(user, password)
            else:
                server.authenticate("PLAIN", lambda _: f"\0{user}\0{password}".encode())
            sent = _sent_folders(server)
            for folder in source.option("folders", ["INBOX", *sent]):
                yield from _folder(source, server, folder, is_sent=folder in sent)
    except imaplib.IMAP4.error as error:
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise UnreadableError(f"{host} refused: {said}") from error
    except OSError as error:
        raise UnreadableError(f"the connection to {host} failed: {reason_of(error)}") from error


def _password(source: Source, user: str, host: str) -> str:
    if variable := source.option("password_env", ""):
        if found := os.environ.get(variable):
            return found
        raise UnreadableError(f"{variable} is not set for the brain's process")
    command = ["secret-tool", "lookup", "service", host, "username", user]
    if sys.platform == "darwin":
        command = ["/usr/bin/security", "find-generic-password", "-w", "-s", host, "-a", user]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(command, text=True, timeout=_SECONDS).removesuffix("\n")
    raise UnreadableError(f"the keychain has no password for {user} at {host}; or set password_env")


def _sent_folders(server: imaplib.IMAP4) -> list[str]:
    """As the server marks them, in whichever language; else by their names."""
    lines = (line.decode(errors="replace") for line in server.list()[1] if isinstance(line, bytes))
    listed = {_from_wire(f["name"]): f["flags"].lower() for f in map(_LISTED.match, lines) if f}
    marked = [name for name, flags in listed.items() if "\\sent" in flags.split()]
    return marked or list(filter(mail_message.is_a_sent_folder, listed))


def _to_wire(name: str) -> str:
    """IMAP's own variant of UTF-7."""

    def encoded(run: re.Match[str]) -> str:
        return f"&{base64.b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", encoded, name.replace("&", "&-"))


def _from_wire(name: str) -> str:
    def decoded(run: re.Match[str]) -> str:
        return base64.b64decode(f"{run[1]}==", b"+,").decode("utf-16-be", "replace") or "&"

    return re.sub(r"&([\w+,]*)-", decoded, name)


def _folder(source: Source, server: imaplib.IMAP4, folder: str, *, is_sent: bool) -> Iterator[Item]:
    quoted = _to_wire(folder).replace("\\", "\\\\").replace('"', '\\"')
    if server.select(f'"{quoted}"', readonly=True)[0] != "OK":
        source.faults.append(f"there is no folder {folder}")
        return
    validity = repr(server.response("UIDVALIDITY")[1])
    known, last = source.cursor.get(folder, ["", 0])
    last = last if known == validity else 0
    # `n:*` always takes in the last message, even when that is below n.
    uids = sorted(
        uid
        for uid in map(int, (_uid(server, "SEARCH", f"UID {last + 1}:*")[0] or b"").split())
        if uid > last
    )
    for at in range(0, len(uids), _AT_ONCE):
        wanted = ",".join(map(str, uids[at : at + _AT_ONCE]))
        for part in _uid(server, "FETCH", wanted, f"(BODY.PEEK[]<0.{_FETCHED_BYTES}>)"):
            if isinstance(part, tuple):
                yield from mail_message.items(
                    source, part[1], f"a message in {folder}", is_sent=is_sent
                )
    source.cursor[folder] = [validity, max(uids, default=last)]


def _uid(server: imaplib.IMAP4, *command: str) -> list[Any]:
    status, data = server.uid(*command)
    if status != "OK":
        raise imaplib.IMAP4.error(data)
    return list(data)
