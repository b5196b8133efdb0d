"""Keep the index's notes and keywords in step with the vault."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import anyio
import structlog

from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.note import Note
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Progress, Topic, unreported
from brain_daemon.store import notes
from brain_daemon.store.index import IndexResetError, get_meta, set_meta
from brain_daemon.store.notes import Known, NoteFile
from brain_daemon.urgency import give_way
from brain_daemon.vault.folder import Listed, Listing, VaultFolder, is_under, key_of
from brain_daemon.waiting import IN_LINE_SECONDS, excused

log = structlog.get_logger()
_BATCH_NOTES = 25
_BATCH_BYTES = 150_000
_PATHS_WORTH_A_FULL_SCAN = 200
_FIRST_SCAN_PATIENCE_SECONDS = 3
_WORTH_WAITING_FOR_NOTES = 400


@dataclass
class Scans:
    unreadable: dict[str, str] = field(default_factory=dict)
    finished_generation: int = -1  # The index generation that a whole scan last completed in.
    backlog: int = 0
    is_long: bool = False  # The vault's scan is too long for a question to wait for its end.
    running: int = 0
    version: int = 0  # Goes up whenever notes have come, changed or gone.
    _ended: anyio.Event = field(default_factory=anyio.Event)

    @contextmanager
    def scanning(self) -> Iterator[None]:
        """Meanwhile a renamed note may be in the index twice, or not at all."""
        self.running += 1
        try:
            yield
        finally:
            self.running -= 1
            if not self.running:
                self._ended.set()
                self._ended = anyio.Event()

    async def pause(self) -> None:
        """Wait for a moment at which no scan runs."""
        while self.running:
            with excused(IN_LINE_SECONDS):
                await self._ended.wait()


async def refresh(
    brain: Brain, under: str = "", *, reread: bool = False, progress: Progress = unreported
) -> int:
    """Index what changed at or below a path. Returns how many notes came, changed or went.

    With `reread`, a note's size and times are not taken as proof that it is unchanged.
    """
    with brain.state(Scans).scanning():
        return await _refresh(brain, under, progress, reread=reread)


async def _refresh(brain: Brain, under: str, progress: Progress, *, reread: bool) -> int:
    scans, generation = brain.state(Scans), brain.index.generation
    try:
        async with brain.locks["indexing"]:  # A batch in hand may hold a note that has just gone.
            known = await brain.index.read(notes.known, key_of(under))
        listing = await off_loop(brain.vault.list, under)
        gone, stale = await off_loop(_differences, known, listing, reread)
        for at in range(0, len(gone), _BATCH_NOTES):
            async with brain.locks["indexing"]:
                batch = {path: known[path] for path in gone[at : at + _BATCH_NOTES]}
                await brain.index.write(notes.remove, batch)
            _announce(brain)
    except IndexResetError:
        raise
    except UnavailableError as error:
        brain.report("vault", str(error))
        raise
    brain.report("vault", None)
    if not under:
        scans.is_long = len(stale) > _WORTH_WAITING_FOR_NOTES
    changed = len(gone) + await _index_all(brain, stale, listing.unreadable, progress)
    elsewhere = {at: why for at, why in scans.unreadable.items() if not is_under(at, key_of(under))}
    scans.unreadable = elsewhere | listing.unreadable
    if not under and scans.finished_generation != generation == brain.index.generation:
        await brain.index.write(set_meta, "scanned", str(brain.vault.root))
        scans.finished_generation = generation
        _announce(brain)
    if changed:
        log.info("vault.indexed", changed=changed)
    return changed


def _differences(
    known: Mapping[str, Known], listing: Listing, reread: bool
) -> tuple[list[str], dict[str, Listed]]:
    """The notes that are gone, and those that must be read."""
    gone = [
        path
        for path in known.keys() - listing.notes.keys()
        if not any(is_under(path, spot) for spot in listing.unreadable)
    ]
    return gone, {
        path: listed
        for path, listed in listing.notes.items()
        if reread or path not in known or known[path].signature != listed.signature
    }


async def _index_all(
    brain: Brain, stale: dict[str, Listed], unreadable: dict[str, str], progress: Progress
) -> int:
    """The lock is taken for each batch, so that a capture need not wait for a whole vault."""
    scans, total, changed = brain.state(Scans), len(stale), 0
    while stale:
        batch: dict[str, Listed] = {}
        size = 0
        while stale and len(batch) < _BATCH_NOTES and size < _BATCH_BYTES:
            path, listed = stale.popitem()
            batch[path], size = listed, size + listed.size
        async with brain.locks["indexing"]:
            known = await brain.index.read(notes.known_among, list(batch))
            files = await off_loop(_read_batch, brain.vault, batch, known, unreadable)
            await brain.index.write(notes.save, files)
        changed += sum(file.note is not None for file in files)
        if total > 1:
            scans.backlog = len(stale)
        _announce(brain)
        progress("Indexing notes", total - len(stale), total)
    return changed


def _announce(brain: Brain) -> None:
    brain.state(Scans).version += 1
    brain.signals.announce(Topic.NOTES)


def _read_batch(
    vault: VaultFolder,
    batch: Mapping[str, Listed],
    known: Mapping[str, Known],
    unreadable: dict[str, str],
) -> list[NoteFile]:
    files = []
    for path, listed in batch.items():
        give_way()
        try:
            content, note = vault.read(path, listed, known[path].hash if path in known else None)
        except FileNotFoundError:
            continue  # Its removal is reported, or found by the next scan.
        except OSError as error:
            unreadable[path] = error.strerror or str(error)
            continue
        except Exception as error:  # One odd note must not keep the rest out of the index.
            log.exception("note.unparsed", path=path)
            content, note = "", Note(problem=f"it could not be parsed ({type(error).__name__})")
        files.append(NoteFile(path, listed.signature, listed.modified, content, note))
    return files


async def follow_changes(brain: Brain, paths: Collection[Path], progress: Progress) -> bool:
    """Index these paths. Returns whether they call for a scan of the whole vault instead."""
    root = brain.vault.root
    places = {str(path.relative_to(root)) for path in paths if path.is_relative_to(root)}
    places = {place for place in places if place == "." or "/." not in f"/{place}"}
    if "vault" in brain.problems or len(places) > _PATHS_WORTH_A_FULL_SCAN:
        return True
    with brain.state(Scans).scanning():
        for place in places - {"."}:
            await refresh(brain, place, progress=progress)
    return "." in places


async def scan_if_due(brain: Brain, progress: Progress, *, is_wanted: bool) -> None:
    await brain.index.reset_if_deleted()
    await brain.journal.catch_up()
    behind = brain.state(Scans).finished_generation != brain.index.generation
    if is_wanted or behind or "vault" in brain.problems:
        await refresh(brain, progress=progress)


def is_whole(brain: Brain) -> bool:
    """Does the index hold the whole vault, so that a note which is not in it is truly gone?"""
    scans = brain.state(Scans)
    return not scans.running and not _is_scanning(brain) and "vault" not in brain.problems


async def ensure_current(brain: Brain, progress: Progress) -> list[str]:
    """Before a search. Returns what the asker should know about the index's state."""
    await brain.index.reset_if_deleted()
    if brain.workers is None:
        try:
            await refresh(brain, progress=progress)
        except IndexResetError:
            raise
        except UnavailableError:
            pass  # It is now among the problems.
    elif _is_scanning(brain) and not await _was_scanned(brain):
        alarm = brain.signals.alarm(Topic.NOTES)
        with anyio.move_on_after(_FIRST_SCAN_PATIENCE_SECONDS):
            while _is_scanning(brain) and not brain.state(Scans).is_long:
                await alarm.wait(0.1)
        if _is_scanning(brain):
            return ["The vault is still being indexed, so notes may be missing."]
    if problem := brain.problems.get("vault"):
        if not await _was_scanned(brain):
            raise UnavailableError(problem)
        return [problem]
    return []


def _is_scanning(brain: Brain) -> bool:
    behind = brain.state(Scans).finished_generation != brain.index.generation
    return behind and "vault" not in brain.problems


async def _was_scanned(brain: Brain) -> bool:
    return await brain.index.read(get_meta, "scanned") is not None
