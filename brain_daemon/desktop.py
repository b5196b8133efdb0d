"""Show a notification. The watchdog uses this too, so it imports only the standard library."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from brain_daemon.core.errors import UnavailableError

_SECONDS = 5
_MAX_CHARS = 1000
# The words come in as arguments, so that none of them is ever read as AppleScript.
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


def notify(title: str, text: str, *, on_screen: bool, command: Sequence[str]) -> None:
    """Raises only when the owner's own command fails: a server has no screen to show it on."""
    words = [title, text.replace("\0", "")[:_MAX_CHARS]]
    if on_screen and (notifier := _notifier()):
        with suppress(UnavailableError):
            _run([*notifier, *words])
    if command:
        _run([*command, *words])


def _notifier() -> list[str] | None:
    if sys.platform == "darwin":
        return ["/usr/bin/osascript", *(word for line in _APPLESCRIPT for word in ("-e", line))]
    return ["notify-send", "--"] if shutil.which("notify-send") else None


def _run(command: list[str]) -> None:
    try:
        subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True
        )
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()[-200:]
        raise UnavailableError(f"notify.command exited with {error.returncode}. {said}") from error
    except (OSError, subprocess.TimeoutExpired) as error:
        why = getattr(error, "strerror", None) or f"it took more than {_SECONDS} s"
        raise UnavailableError(f"notify.command ({command[0]}) failed: {why}") from error
