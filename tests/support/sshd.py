"""A real sshd on loopback, with keys of its own."""

import getpass
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.sandbox import eventually


class Sshd:
    def __init__(self, root: Path) -> None:
        root.mkdir()
        self._root = root
        for key in ("host", "client"):
            subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", root / key], check=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        (root / "known").write_text(f"[127.0.0.1]:{self._port} {(root / 'host.pub').read_text()}")
        (root / "config").write_text(
            f"ListenAddress 127.0.0.1:{self._port}\nHostKey {root / 'host'}\nPidFile none\n"
            f"AuthorizedKeysFile {root / 'client.pub'}\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        )
        self.address = f"{getpass.getuser()}@127.0.0.1"
        self.options = [
            *("-F", "/dev/null", "-p", str(self._port), "-i", str(root / "client")),
            *("-o", f"UserKnownHostsFile={root / 'known'}", "-o", "IdentitiesOnly=yes"),
            *("-o", "IdentityAgent=none"),
        ]
        self._server: psutil.Popen | None = None

    def start(self) -> None:
        program = shutil.which("sshd") or "/usr/sbin/sshd"
        log = self._root / "log"
        server = self._server = psutil.Popen(
            [program, "-D", "-f", self._root / "config", "-E", log]
        )

        def listens() -> bool:
            assert server.poll() is None, log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self._port)) == 0

        eventually(listens)

    def stop(self) -> None:
        """Its open connections too."""
        server, self._server = self._server, None
        for process in [*server.children(recursive=True), server] if server else []:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        if server:
            server.wait()
