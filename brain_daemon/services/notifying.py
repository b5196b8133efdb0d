"""Tell the owner something that cannot wait for them to look."""

import shutil
import subprocess
import sys
from contextlib import suppress

import anyio

from brain_daemon.core.errors import StoreError, UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.secrets import redacted
from brain_daemon.services.brain import Brain

_SECONDS = 5
_MAX_CHARS = 1000
# The words come in as arguments, so that none of them is ever read as AppleScript.
_APPLESCRIPT = (
    "on run argv",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "end run",
)


async def notify(brain: Brain, title: str, text: str) -> None:
    """A failure to show it is a problem in `status`, and never the caller's."""
    settings, title = brain.settings.notify, f"Brain: {title}"
    text = redacted(text).replace("\0", "")
    if settings.desktop and (desktop := _desktop_command()):
        with suppress(UnavailableError):  # A server has no screen to show it on.
            await _run([*desktop, title, text[:_MAX_CHARS]])
    with brain.reporting("notify"):
        if settings.command:
            await _run([*settings.command, title, text[:_MAX_CHARS]])
    with suppress(StoreError):
        await brain.journal.commit(NewEvent(Kind.NOTIFIED, {"title": title, "text": text}))


def _desktop_command() -> list[str] | None:
    if sys.platform == "darwin":
        return ["/usr/bin/osascript", *(word for line in _APPLESCRIPT for word in ("-e", line))]
    return ["notify-send", "--"] if shutil.which("notify-send") else None


async def _run(command: list[str]) -> None:
    try:
        with anyio.fail_after(_SECONDS):
            await anyio.run_process(command, stdin=subprocess.DEVNULL)
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip()[-200:]
        raise UnavailableError(f"notify.command exited with {error.returncode}. {said}") from error
    except OSError as error:
        why = error.strerror or f"it took more than {_SECONDS} s"
        raise UnavailableError(f"notify.command ({command[0]}) failed: {why}") from error
