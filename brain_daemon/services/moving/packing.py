"""`backup`: write the whole brain into one archive, while it runs or not."""

import tempfile
from pathlib import Path

import anyio

from brain_daemon import files
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import timestamp
from brain_daemon.hook_files import HookFiles
from brain_daemon.services import backups
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.moving import archive
from brain_daemon.services.moving.archive import HOME, INBOX, VAULT, Manifest, Writer
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.records import tracing
from brain_daemon.services.signals import Progress
from brain_daemon.sources.drops import CANARY
from brain_daemon.store import log_copies


class BackupRequest(Request):
    path: Line  # A file, or a folder to make one in.


class BackupReply(Data):
    path: str
    bytes: int
    events: int
    files: int
    notices: list[str]


async def _backup(call: Call, request: BackupRequest) -> BackupReply:
    brain, home = call.brain, call.brain.home
    target = await off_loop(_target, brain, Path(request.path))
    await off_loop(brain.vault.require)
    inbox = brain.settings.inbox.path.resolve()
    manifest = Manifest(
        made=timestamp(brain.clock()),
        user_home=Path.home(),
        home=home.root,
        vault=brain.settings.vault.path,
        inbox=brain.settings.inbox.path,
    )
    nightly = await off_loop(backups.listed, backups.folder(home, brain.settings).resolve())
    leave_out = {inbox / CANARY, home.root, inbox, *(backup.path for backup in nightly)}
    with files.scratch(target) as draft:
        with archive.writing(draft, manifest, leave_out) as writer:
            events = await _fill(brain, writer, inbox, call.progress)
        call.progress("Verifying the archive", 0, 0)
        if await off_loop(archive.unpack, draft, lambda _: None) != writer.count:
            raise BrainError(
                f"{target} could not be read back whole, and is not kept. Try another drive."
            )
        draft.rename(target)
    return BackupReply(
        path=str(target),
        bytes=target.stat().st_size,
        events=events,
        files=writer.count,
        notices=["It holds your private notes and mail, and is not encrypted."],
    )


def _target(brain: Brain, given: Path) -> Path:
    if not given.is_absolute():
        raise UsageError("path: start it with /")
    name = f"brain-{brain.clock().astimezone(brain.zone):%Y-%m-%d-%H%M%S}.tar.gz"
    target = (given / name if given.is_dir() else given).resolve()
    if target.exists():
        raise BrainError(f"{target} exists, and is left as it is. Name another file.")
    if not target.parent.is_dir():
        raise BrainError(f"There is no folder {target.parent}. Make it first.")
    for what, place in (("vault", brain.vault.root), ("inbox", brain.settings.inbox.path)):
        if target.is_relative_to(place.resolve()):
            raise BrainError(f"{target} is in the {what}. Name a place outside it.")
    return target


async def _fill(brain: Brain, writer: Writer, inbox: Path, progress: Progress) -> int:
    """In the order that work flows, so that what moves on meanwhile is caught at its next stop."""
    home = brain.home

    async def add(name: str, path: Path) -> None:
        # To its end even when cancelled, since the archive is closed next.
        await anyio.to_thread.run_sync(writer.add, name, path)

    progress("Packing what waits", 0, 0)
    for waiting in await off_loop(lambda: sorted(inbox.iterdir()) if inbox.is_dir() else []):
        await add(f"{INBOX}/{waiting.name}", waiting)
    for path in (home.links, *HookFiles(home.hooks).spooled()):
        await add(f"{HOME}/{path.relative_to(home.root)}", path)
    progress("Packing the event log", 0, 0)
    with tempfile.TemporaryDirectory(dir=home.root, prefix=".backup-") as scratch:
        copied = await log_copies.copy(brain.journal.log, Path(scratch, home.events_db.name))
        if home.traces_db.exists():
            await (await tracing.database(brain)).copy_to(Path(scratch, home.traces_db.name))
        await add(HOME, Path(scratch))
    progress("Packing the vault", 0, 0)
    await add(VAULT, brain.vault.root)
    for path in (home.config, home.originals, home.set_aside):
        await add(f"{HOME}/{path.name}", path.resolve())
    return copied.events


BACKUP = Operation("backup", BackupRequest, BackupReply, OWNER_ONLY, _backup)
