"""`restore`. All is unpacked and proven before anything is touched, and nothing is overwritten."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import tomlkit

from brain_daemon import files
from brain_daemon.core import relocation
from brain_daemon.core.data import Data
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import (
    BrainError,
    ConfigError,
    StoreError,
    UnreadableError,
    UsageError,
)
from brain_daemon.home import Home
from brain_daemon.services import backups
from brain_daemon.services.moving import archive
from brain_daemon.services.moving.archive import HOME, INBOX, VAULT, Manifest
from brain_daemon.services.signals import Progress
from brain_daemon.settings import loading
from brain_daemon.store import event_log, log_copies
from brain_daemon.store.database import DamagedError
from brain_daemon.store.log_copies import Extent
from brain_daemon.vault import template

_SQLITE = b"SQLite format 3\0"
_SIDE_FILES = ("", "-wal", "-shm")


@dataclass(frozen=True)
class Choices:
    source: Path | None = None
    vault: Path | None = None
    inbox: Path | None = None
    keep_vault: bool = False
    force: bool = False


class Restored(Data):
    source: str
    home: str
    events: int
    last_event_at: str | None
    salvaged: int  # Of those, from a damaged log.
    vault: str | None = None
    inbox: str | None = None
    replaced: str | None  # The folder that has what was here before.
    notices: list[str] = []


async def restore(home: Home, choices: Choices, progress: Progress) -> Restored:
    """The caller must hold the home's lock."""
    notices: list[str] = []
    source = await _source(home, choices.source, notices)
    with source.open("rb") as stream:
        is_a_log = stream.read(len(_SQLITE)) == _SQLITE
    if is_a_log and (choices.vault or choices.inbox or choices.keep_vault):
        raise UsageError(
            "A nightly backup holds only the event log, and no vault or inbox. "
            "Leave out --vault and --inbox."
        )
    with ExitStack() as stack:
        draft = Home(_scratch_in(home.root, stack))
        progress("Unpacking", 0, 0)
        if is_a_log:
            _copy_log(source, draft.events_db)
            folders: dict[str, tuple[Path, Path | None]] = {}
        else:
            folders = _unpack(source, home, draft, choices, stack, notices)
        progress("Verifying the event log", 0, 0)
        salvaged = await _prove(source, home, draft, force=choices.force)
        restored = await log_copies.verified(draft.events_db)
        for place, unpacked in folders.values():
            place.mkdir(parents=True, exist_ok=True)
            if unpacked:
                _merge(unpacked, place)
        replaced = _swap_in(draft, home)
    if shelved := await backups.shelve_other_histories(_backup_folder(home, []), home.events_db):
        notices.append(f"Backups that went further are now in {shelved[0].parent}.")
    if not home.config.exists():
        notices.append("There is no config here yet. Run `brainctl init --vault DIR`.")
    return Restored(
        source=str(source),
        home=str(home.root),
        events=restored.events,
        last_event_at=restored.last_at,
        salvaged=salvaged,
        replaced=replaced and str(replaced),
        notices=notices,
        **{name: str(place) for name, (place, _) in folders.items()},
    )


def _scratch_in(folder: Path, stack: ExitStack) -> Path:
    """On the same disk, so that putting it in place is only a rename."""
    nearest = next(place for place in (folder, *folder.parents) if place.is_dir())
    return Path(stack.enter_context(tempfile.TemporaryDirectory(dir=nearest, prefix=".restore-")))


def _copy_log(source: Path, target: Path) -> None:
    for suffix in _SIDE_FILES[:2]:
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{source}{suffix}", f"{target}{suffix}")


def _backup_folder(home: Home, notices: list[str]) -> Path:
    try:
        return backups.folder(home, loading.load(home.config))
    except ConfigError as error:
        notices += [f"backup.path is not known: {error}"] * home.config.exists()
        return home.backups


def _file_meant_by(given: Path) -> Path | None:
    if not given.exists():
        raise BrainError(f"There is no file {given}.")
    return max(given.glob("brain-*.tar.gz"), default=None) if given.is_dir() else given


async def _source(home: Home, given: Path | None, notices: list[str]) -> Path:
    """In a folder, the last archive, or else the last sound nightly backup of this home's log."""
    place = given or _backup_folder(home, notices)
    if given and (named := _file_meant_by(given)):
        return named
    with _copy_of_the_log(home) as present:
        every, ours = backups.listed(place), await _id_of(present)
    own = [backup for backup in every if backup.is_of(ours)]
    if not own and len(lasts := {b.log_id: b.path.name for b in reversed(every)}) > 1:
        raise BrainError(
            f"{place} has backups of more than one log. Name one: {', '.join(lasts.values())}."
        )
    for backup in own or every:
        try:
            await log_copies.verified(backup.path)
        except DamagedError as error:
            notices.append(f"Passed over: {error}.")
        else:
            return backup.path
    advice = (
        f"Name one: `brainctl restore FILE`. To start an empty log, move {home.events_db} away."
    )
    raise BrainError(" ".join([f"There is no sound backup in {place}.", *notices, advice]))


@contextmanager
def _copy_of_the_log(home: Home) -> Iterator[Path]:
    """Even a reader may touch a database's side files, so it is a copy that is read."""
    with tempfile.TemporaryDirectory(dir=home.root, prefix=".restore-") as scratch:
        _copy_log(home.events_db, copy := Path(scratch, home.events_db.name))
        yield copy


async def _id_of(log_file: Path) -> str:
    """Empty when it is gone, or too damaged to say."""
    with suppress(StoreError):
        async with log_copies.reading(log_file) as log:
            return await log.read(event_log.identity)
    return ""


async def _prove(source: Path, home: Home, draft: Home, *, force: bool) -> int:
    """Returns how many later events were saved from a damaged log."""
    try:
        incoming = await log_copies.verified(draft.events_db)
    except StoreError as error:
        raise UnreadableError(str(error).replace(str(draft.events_db), str(source))) from error
    if not home.events_db.exists():
        return 0
    with _copy_of_the_log(home) as present:
        try:
            ours = await log_copies.verified(present)
        except DamagedError:
            if not force and await _id_of(present) not in ("", incoming.log_id):
                raise BrainError(f"{source} is of another brain's log. --force takes it.") from None
            return await log_copies.salvage(present, draft.events_db)
    if not force and await _would_lose(ours, draft):
        raise BrainError(
            f"{home.events_db} is sound, and holds events that the backup lacks ({ours.events:,} "
            f"against {incoming.events:,}). With --force it is moved aside, and kept."
        )
    return 0


async def _would_lose(ours: Extent, draft: Home) -> bool:
    async with log_copies.reading(draft.events_db) as incoming:
        return bool(ours.events) and not await log_copies.holds(incoming, ours)


def _unpack(
    source: Path, home: Home, draft: Home, choices: Choices, stack: ExitStack, notices: list[str]
) -> dict[str, tuple[Path, Path | None]]:
    """The vault's and the inbox's place, each with where its files wait."""
    old = archive.manifest_of(source)
    vault, inbox = _destinations(old, home, choices)
    if choices.keep_vault and not vault.is_dir():
        raise BrainError(f"There is no vault at {vault} to keep. Name it with --vault.")
    unpacked = {HOME: draft.root, INBOX: _scratch_in(inbox, stack)}
    unpacked |= {} if choices.keep_vault else {VAULT: _scratch_in(vault, stack)}
    archive.unpack(source, unpacked.get)
    if not (draft.config.is_file() and draft.events_db.is_file()):
        raise UnreadableError(f"{source} lacks its config or its event log.")
    if VAULT in unpacked and (clash := next(_clashes(unpacked[VAULT], vault), None)):
        raise BrainError(
            f"{vault} already has another {clash}. Name an empty folder with --vault, or use the "
            "vault as it is with --keep-vault."
        )
    moves = {old.user_home: Path.home(), old.home: home.root, old.vault: vault, old.inbox: inbox}
    text = decode(draft.config.read_bytes()).text
    config = tomlkit.parse(text)
    paths = relocation.relocate(config, {str(was): str(now) for was, now in moves.items()})
    draft.config.write_text(tomlkit.dumps(config), "utf-8")
    text = loading.with_changes(draft.config, {"vault.path": str(vault), "inbox.path": str(inbox)})
    loading.parse(text, home.config)
    files.replace(draft.config, text.encode())
    notices += [
        f"{key} names {path}, which is not here. Change it in {home.config}."
        for key, path in paths.items()
        if not os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 - they never raise
    ]
    notices.append("Next: `brainctl sync` makes the index, and `brainctl doctor` lists the rest.")
    return {VAULT: (vault, unpacked.get(VAULT)), INBOX: (inbox, unpacked[INBOX])}


def _destinations(old: Manifest, home: Home, choices: Choices) -> tuple[Path, Path]:
    """As they are named, else as this home has them, else where they were, for this user."""
    moves = {str(old.user_home): str(Path.home())}
    vault, inbox = (Path(relocation.moved(str(was), moves)) for was in (old.vault, old.inbox))
    with suppress(ConfigError):
        settings = loading.load(home.config)
        vault, inbox = settings.vault.path, settings.inbox.path
    return choices.vault or vault, choices.inbox or inbox


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        linked = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name).relative_to(folder) for name in names + linked)


def _is_free(folder: Path, name: Path) -> bool:
    return not os.path.lexists(folder / name) or template.is_blank(folder, name)


def _differs(theirs: Path, ours: Path) -> bool:
    """A link holds nothing that could be lost."""
    if theirs.is_symlink():
        return False
    return not (ours.is_file() and filecmp.cmp(theirs, ours, shallow=False))


def _clashes(unpacked: Path, vault: Path) -> Iterator[Path]:
    for name in _files_in(unpacked):
        if not _is_free(vault, name) and _differs(unpacked / name, vault / name):
            yield name


def _merge(unpacked: Path, place: Path) -> None:
    for parent, _, _ in os.walk(unpacked):
        (place / Path(parent).relative_to(unpacked)).mkdir(exist_ok=True)
    for name in list(_files_in(unpacked)):
        theirs, ours = unpacked / name, place / name
        if _is_free(place, name):
            files.move(theirs, ours)
        elif _differs(theirs, ours):  # Two waiting drops may well have one name.
            files.move(theirs, ours.with_name(f"{ours.stem}-{os.urandom(3).hex()}{ours.suffix}"))


def _swap_in(draft: Home, home: Home) -> Path | None:
    """The log goes in last, so that a restore which was cut short can be run again."""
    kept = home.root / "replaced" / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    os.sync()
    for suffix in _SIDE_FILES:
        Path(f"{home.index_db}{suffix}").unlink(missing_ok=True)
    for name in (home.originals.name, home.set_aside.name, home.links.name, home.hooks.name):
        _merge(draft.root / name, home.root / name)
    for name in (home.config.name, home.traces_db.name, home.events_db.name):
        if (draft.root / name).exists():
            for present in (home.root / f"{name}{suffix}" for suffix in _SIDE_FILES):
                if present.exists():
                    files.move(present, kept / present.name)
            for suffix in _SIDE_FILES[1::-1]:
                with suppress(FileNotFoundError):
                    (draft.root / f"{name}{suffix}").rename(home.root / f"{name}{suffix}")
    files.sync(home.root)
    return kept if kept.exists() else None
