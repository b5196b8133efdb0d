"""Tell the owner something that cannot wait for them to look."""

from contextlib import suppress

from brain_daemon import desktop
from brain_daemon.core.errors import StoreError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.secrets import redacted
from brain_daemon.services.brain import Brain, off_loop


async def notify(brain: Brain, title: str, text: str) -> None:
    """A failure to show it is a problem in `status`, and never the caller's."""
    settings, title = brain.settings.notify, f"Brain: {title}"
    text = redacted(text).replace("\0", "")
    with brain.reporting("notify"):
        await off_loop(
            lambda: desktop.notify(
                title, text, on_screen=settings.desktop, command=settings.command
            )
        )
    with suppress(StoreError):
        await brain.journal.commit(NewEvent(Kind.NOTIFIED, {"title": title, "text": text}))
