"""Where the brain keeps what is not in the vault. Light to import: every command needs it."""

import os
import stat
import sys
from pathlib import Path

from brain_daemon.core.errors import BrainError

_MAX_SOCKET_PATH_BYTES = 103  # macOS; Linux allows 107.


def default_root() -> Path:
    """Worked out here, because the hooks may import only the standard library."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "brain"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", "brain")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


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
        self.traces_db = self.root / "traces.db"
        self.mcp_token = self.root / "mcp-token"
        self.web_token = self.root / "web-token"
        self.fetched = self.root / "fetched"
        self.speech = self.root / "speech"
        self.hooks = self.root / "hooks"
        self.public_pages = self.root / "public-pages"
        self.backups = self.root / "backups"
        self.usage_db = self.root / "usage.db"
        self.pairs = self.root / "pairs"
        self.adapters = self.root / "adapters"
        self.incidents = self.root / "incidents"
        self.service_log = self.root / "logs" / "service.log"
        self.watchdog_program = self.root / "watchdog.pyz"
        self.watchdog_state = self.root / "watchdog.json"

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(os.environ.get("BRAIN_HOME") or default_root()))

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

    @property
    def agent_socket(self) -> Path:
        return self._socket("agent.sock")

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
