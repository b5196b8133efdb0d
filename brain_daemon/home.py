"""Where the brain keeps what is not in the vault. Light to import: every command needs it."""

import os
import stat
from pathlib import Path

from brain_daemon.core.errors import BrainError

_MAX_SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107.


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.config = self.root / "config.toml"
        self.events_db = self.root / "events.db"
        self.index_db = self.root / "index.db"
        self.heartbeat = self.root / "heartbeat.json"
        self.lock = self.root / "daemon.lock"
        self.log = self.root / "logs" / "brain.log"
        self.originals = self.root / "originals"
        self.set_aside = self.root / "set-aside"
        self.links = self.root / "links"

    @classmethod
    def from_environment(cls) -> "Home":
        if named := os.environ.get("BRAIN_HOME"):
            return cls(Path(named))
        from platformdirs import user_data_path

        return cls(user_data_path("brain"))

    def create(self) -> None:
        for folder in (self.root, self.log.parent, self.originals, self.set_aside, self.links):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)

    @property
    def socket(self) -> Path:
        return self._socket("brain.sock")

    @property
    def trade_socket(self) -> Path:
        return self._socket("trade.sock")

    def _socket(self, name: str) -> Path:
        """In the home, unless that path is too long for a socket."""
        beside = self.root / name
        if len(os.fsencode(beside)) <= _MAX_SOCKET_PATH_BYTES:
            return beside
        from hashlib import sha256

        # Not $TMPDIR: a service and a terminal see different ones.
        shared = Path(f"/tmp/brain-{os.getuid()}")
        shared.mkdir(mode=0o700, exist_ok=True)
        found = shared.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise BrainError(f"{shared} is not private to you. Remove it, or shorten BRAIN_HOME.")
        return shared / f"{sha256(os.fsencode(self.root)).hexdigest()[:16]}-{name}"
