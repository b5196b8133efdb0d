"""Show the hooks' crashes, in `live/HOOK_CRASHES.md` and in `status`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from brain_daemon.core.claude_settings import EVENTS
from brain_daemon.core.places import CRASHES_PAGE
from brain_daemon.core.secrets import redacted
from brain_daemon.hook_files import CRASHES_TO_SWITCH_OFF, HookFiles
from brain_daemon.services import pages
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.vault.live_page import table

_LISTED = 50


def _when(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"


def problems(files: HookFiles) -> list[str]:
    return [
        f"The {event} hook kept crashing, and is switched off until {_when(until)}. See "
        f"{CRASHES_PAGE}; `brainctl hooks install` switches it on again."
        for event in EVENTS
        if (until := files.off_until(event))
    ]


async def write_page(brain: Brain) -> None:
    files = HookFiles(brain.home.hooks)
    await off_loop(files.sweep)
    if crashes := await off_loop(files.crashes):
        with brain.reporting("hooks' page"):
            page = "\n".join(_page(crashes, await off_loop(problems, files)))
            await pages.write(brain, CRASHES_PAGE, lambda _: page)


def _page(crashes: Sequence[dict[str, Any]], off: Sequence[str]) -> Iterator[str]:
    yield "# Hook crashes\n"
    yield f"{CRASHES_TO_SWITCH_OFF} crashes in an hour switch a hook off for a day.\n"
    yield from (f"{line}\n" for line in off)
    newest = reversed(crashes[-_LISTED:])
    yield from table(
        ["When", "Hook", "Error"],
        ([_when(crash["time"]), crash["event"], redacted(str(crash["error"]))] for crash in newest),
    )
