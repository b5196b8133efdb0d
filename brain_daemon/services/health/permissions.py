"""Can this very process use its folders? A service is often granted less than a terminal."""

import errno
import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from brain_daemon import files
from brain_daemon.core.log_names import is_remote
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health.checks import Check, Checks, failed, passed
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request

_NAME = "permissions"


class _Place(NamedTuple):
    key: str
    path: Path
    is_written: bool
    if_missing: str


def _places(brain: Brain) -> Iterator[_Place]:
    settings = brain.settings
    edit = f"Bring it back, or correct its path: $EDITOR {shlex.quote(str(brain.home.config))}"
    yield _Place("The home", brain.home.root, True, "brainctl init")
    yield _Place(
        "The vault", brain.vault.root, True, "Bring it back, or: brainctl init --vault DIR"
    )
    yield _Place("The inbox", settings.inbox.path, True, "brainctl init")
    for name, bot in settings.bots.items():
        if not is_remote(bot.log):
            yield _Place(f"The log of {name}", Path(bot.log), False, edit)
    for name, source in settings.sources.items():
        if "://" not in source.location:
            yield _Place(f"The source {name}", Path(source.location), False, edit)


def _try(place: _Place) -> None:
    if place.path.is_dir():
        next(place.path.iterdir(), None)
    else:
        os.close(os.open(place.path, os.O_RDONLY | os.O_NONBLOCK))
    if place.is_written:
        with files.staged(place.path / "probe", b"probe"):
            pass


def remedy(error: OSError, path: Path, platform: str = sys.platform) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"Free some space: df -h {shlex.quote(str(path))}"
    if error.errno == errno.EPERM and platform == "darwin":
        # The grant follows the real binary, and can lapse when Python is upgraded.
        return (
            f"Give {os.path.realpath(sys.executable)} Full Disk Access: open "
            "'x-apple.systempreferences:com.apple.preference.security?Privacy_AllFiles', "
            "then: brainctl service restart"
        )
    return f"chmod -R u+rwX {shlex.quote(str(path))}"


def check(brain: Brain) -> list[Check]:
    faults, places = [], list(_places(brain))
    for place in places:
        try:
            _try(place)
        except OSError as error:
            is_missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
            fix = place.if_missing if is_missing else remedy(error, place.path)
            faults.append(failed(_NAME, f"{place.key}, {place.path}: {error.strerror}.", fix))
    if brain.home.root.stat().st_mode & 0o077:
        fix = f"chmod 700 {shlex.quote(str(brain.home.root))}"
        faults.append(failed(_NAME, "Other users can look into the home.", fix))
    where = "the daemon" if brain.workers else "this terminal, and not the daemon"
    return faults or [passed(_NAME, f"{len(places)} places tried, from {where}")]


async def _permissions(call: Call, _: Request) -> Checks:
    return Checks.of(await off_loop(check, call.brain))


PERMISSIONS = Operation("permissions", Request, Checks, OWNER_ONLY, _permissions)
