"""A secret in a file of the home. It is made on first use, so deleting the file gives a new one."""

import secrets
from contextlib import suppress
from pathlib import Path

from brain_daemon import files
from brain_daemon.core.errors import BrainError


def read(path: Path) -> str:
    if not path.exists():
        with suppress(FileExistsError):
            files.create(path, secrets.token_urlsafe(32).encode())
            path.chmod(0o600)
    if not (found := path.read_text().strip()):
        raise BrainError(f"{path} is empty. Delete it for a new token.")
    return found
