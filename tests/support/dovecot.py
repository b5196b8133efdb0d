"""A real Dovecot on loopback, with a config, a certificate and a mailbox of its own."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.sandbox import eventually

USER, PASSWORD = "me@example.org", "sésame-ouvre"
_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{root}/certificate.pem
ssl_key = <{root}/key.pem
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/home
}}
namespace inbox {{
  inbox = yes
  mailbox Envoyés {{
    special_use = \\Sent
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Dovecot:
    def __init__(self) -> None:
        # Not pytest's folder, which is closed to other users and too long for a socket's path.
        root = self._root = Path(tempfile.mkdtemp(prefix="dovecot-", dir="/tmp"))
        root.chmod(0o755)
        # Dovecot serves no mail as root.
        account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        (root / "home").mkdir()
        os.chown(root / "home", account.pw_uid, account.pw_gid)
        with socket.socket() as plain, socket.socket() as tls:
            for probe in (plain, tls):
                probe.bind(("127.0.0.1", 0))
            self.port, self.tls_port = plain.getsockname()[1], tls.getsockname()[1]
        self.certificate = root / "certificate.pem"
        request = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes
            -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out""".split()
        subprocess.run([*request, self.certificate], cwd=root, check=True, capture_output=True)
        who = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
        ports = {"port": self.port, "tls_port": self.tls_port}
        config = _CONFIG.format(root=root, password=PASSWORD, **who, **ports)
        (root / "config").write_text(config, "utf-8")
        self._server: psutil.Popen | None = None

    def start(self) -> None:
        program = shutil.which("dovecot") or "/usr/sbin/dovecot"
        server = self._server = psutil.Popen([program, "-F", "-c", self._root / "config"])

        def listens() -> bool:
            assert server.poll() is None, "Dovecot stopped; its reason is on stderr"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        eventually(listens)

    @contextmanager
    def _client(self) -> Iterator[imaplib.IMAP4]:
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=30) as client:
            client.authenticate("PLAIN", lambda _: f"\0{USER}\0{PASSWORD}".encode())
            yield client

    def put(self, folder: str, *messages: str) -> None:
        """Here and below, `folder` is in IMAP's own UTF-7."""
        with self._client() as client:
            client.create(folder)
            for message in messages:
                assert client.append(folder, None, None, message.encode())[0] == "OK"

    def delete(self, folder: str) -> None:
        with self._client() as client:
            assert client.delete(folder)[0] == "OK"

    def unread(self, folder: str) -> int:
        with self._client() as client:
            client.select(folder, readonly=True)
            return len(client.search(None, "UNSEEN")[1][0].split())

    def close(self) -> None:
        if server := self._server:
            with suppress(psutil.NoSuchProcess):
                for process in [server, *server.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            server.wait()
        shutil.rmtree(self._root, ignore_errors=True)
