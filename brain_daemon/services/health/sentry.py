"""Look for the faults that no piece of work would run into for hours: disk, files and clock."""

import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from brain_daemon import files, incidents
from brain_daemon.core.errors import StoreError
from brain_daemon.services import backups
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store.index import IndexResetError
from brain_daemon.waiting import excused

LOW_DISK_BYTES = 50_000_000
_JUMP_SECONDS = 120
# A check reads the whole file, so it gets this share of the time at most.
_SHARE_OF_THE_TIME = 0.01
_CHECK_SECONDS = 600
# A larger index is first checked a little later, when the daemon is through starting.
_QUICKLY_CHECKED_BYTES, _SETTLING_SECONDS = 30_000_000, 45


@dataclass
class _Checked:
    signature: tuple[int, ...] = ()
    not_before: float = 0.0


@dataclass
class _Seen:
    clock_offset: float | None = None
    has_saved_the_log: bool = False
    log: _Checked = field(default_factory=_Checked)
    index: _Checked = field(default_factory=_Checked)


async def look(brain: Brain) -> None:
    seen = brain.state(_Seen)
    await _look_at_the_clock(brain, seen)
    brain.report("disk", next(iter(await off_loop(full_disks, brain)), None))
    await _look_at_the_log(brain, seen.log)
    await brain.index.reset_if_deleted()
    if not seen.index.not_before and files.size(brain.home.index_db) > _QUICKLY_CHECKED_BYTES:
        seen.index.not_before = anyio.current_time() + _SETTLING_SECONDS
    with suppress(IndexResetError), brain.reporting("index check"):
        await _check_if_due(brain.home.index_db, seen.index, brain.index.check)


def full_disks(brain: Brain) -> list[str]:
    places = {"the brain's home": brain.home.root, "the vault": brain.vault.root}
    return [
        f"The disk that holds {name} ({path}) is full: {free / 1e6:.0f} MB are left. Free some."
        for name, path in places.items()
        if (free := files.free_bytes(path)) is not None and free < LOW_DISK_BYTES
    ]


async def _look_at_the_clock(brain: Brain, seen: _Seen) -> None:
    # These clocks run on through sleep, and so tell a jump from a night with the lid shut.
    steady = time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC
    offset = brain.clock().timestamp() - time.clock_gettime(steady)
    jump, seen.clock_offset = offset - (seen.clock_offset or offset), offset
    if abs(jump) > _JUMP_SECONDS:
        hours = abs(jump) / 3600
        span = f"{hours / 24:,.0f} days" if hours >= 48 else f"{hours:.1f} hours"
        what = f"The clock jumped {span} {'forward' if jump > 0 else 'back'}."
        await off_loop(incidents.record, brain.home, incidents.Kind.CLOCK_JUMP, what)


async def _look_at_the_log(brain: Brain, checked: _Checked) -> None:
    journal = brain.journal
    if journal.damage is None:
        with suppress(StoreError):  # The journal keeps what it finds.
            await _check_if_due(brain.home.events_db, checked, journal.check)
    await save_a_deleted_log(brain)
    with brain.reporting("events"):
        journal.require_writable()


async def save_a_deleted_log(brain: Brain) -> None:
    """The open connection is the last way to those events."""
    seen = brain.state(_Seen)
    if brain.journal.log.is_unlinked and not seen.has_saved_the_log:
        with brain.reporting("job backup"):
            await backups.make(brain)
            seen.has_saved_the_log = True


async def _check_if_due(
    path: Path, checked: _Checked, check: Callable[[], Awaitable[None]]
) -> None:
    signature, began = await off_loop(files.signature, path), anyio.current_time()
    if signature in ((), checked.signature) or began < checked.not_before:
        return
    with excused(_CHECK_SECONDS):
        await check()
    checked.signature = signature
    checked.not_before = began + (anyio.current_time() - began) / _SHARE_OF_THE_TIME
