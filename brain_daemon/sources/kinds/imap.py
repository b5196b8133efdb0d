"""Mail on an IMAP server. Folders are opened read-only, so nothing is ever marked as read."""

import imaplib
import os
import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from brain_daemon.sources.items import Item, Source, UnreadableError
from brain_daemon.sources.kinds import mail

_SECONDS = 30
_AT_ONCE = 25
_FETCHED_BYTES = 2_000_000  # The words come before the attachments.


def read(source: Source) -> Iterator[Item]:
    address = urlsplit(source.location)
    if address.scheme not in ("imap", "imaps") or not address.hostname or not address.username:
        raise UnreadableError("write its location as imaps://USER@HOST")
    user, host = unquote(address.username), address.hostname
    password = _password(source, user, host)
    context = ssl.create_default_context(cafile=source.options.get("ca_file"))
    try:
        with (
            imaplib.IMAP4_SSL(host, address.port or 993, ssl_context=context, timeout=_SECONDS)
            if address.scheme == "imaps"
            else imaplib.IMAP4(host, address.port or 143, timeout=_SECONDS)
        ) as server:
            # The password never crosses a network in the clear.
            if address.scheme == "imap" and host not in ("127.0.0.1", "::1", "localhost"):
                server.starttls(context)
            server.login(user, password)
            for folder in source.options.get("folders", ["INBOX"]):
                yield from _folder(source, server, folder)
    except imaplib.IMAP4.error as error:
        raise UnreadableError(f"{host} refused: {error}") from error


def _password(source: Source, user: str, host: str) -> str:
    if variable := source.options.get("password_env"):
        if found := os.environ.get(variable):
            return found
        raise UnreadableError(f"{variable} is not set for the brain's process")
    command = ["secret-tool", "lookup", "service", host, "username", user]
    if sys.platform == "darwin":
        command = ["/usr/bin/security", "find-generic-password", "-w", "-s", host, "-a", user]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(command, text=True, timeout=_SECONDS).removesuffix("\n")
    raise UnreadableError(f"the keychain has no password for {user} at {host}; or set password_env")


def _folder(source: Source, server: imaplib.IMAP4, folder: str) -> Iterator[Item]:
    quoted = folder.replace("\\", "\\\\").replace('"', '\\"')
    if server.select(f'"{quoted}"', readonly=True)[0] != "OK":
        source.faults.append(f"there is no folder {folder}")
        return
    validity = repr(server.response("UIDVALIDITY")[1])
    known, last = source.cursor.get(folder, ["", 0])
    last = last if known == validity else 0
    # `n:*` always takes in the last message, even when that is below n.
    uids = sorted(
        uid
        for uid in map(int, _uid(server, "SEARCH", f"UID {last + 1}:*")[0].split())
        if uid > last
    )
    for at in range(0, len(uids), _AT_ONCE):
        wanted = ",".join(map(str, uids[at : at + _AT_ONCE]))
        for part in _uid(server, "FETCH", wanted, f"(BODY.PEEK[]<0.{_FETCHED_BYTES}>)"):
            if isinstance(part, tuple) and (
                item := mail.of_message(source, part[1], is_sent=mail.is_a_sent_folder(folder))
            ):
                yield item
    source.cursor[folder] = [validity, max(uids, default=last)]


def _uid(server: imaplib.IMAP4, *command: str) -> list[Any]:
    status, data = server.uid(*command)
    if status != "OK":
        raise imaplib.IMAP4.error(data)
    return list(data)
