"""Keep the ledger's claims and evidence in step with what the vault's notes say."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import anyio

from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.evidence import Evidence
from brain_daemon.core.evidence_changes import Witness, changes, withdrawal
from brain_daemon.core.urls import canonical_url
from brain_daemon.core.words import text_hash
from brain_daemon.services import indexing, kill_list
from brain_daemon.services.brain import Brain
from brain_daemon.services.indexing import Scans
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.store import witnesses
from brain_daemon.store.database import Connection
from brain_daemon.store.witnesses import Identity, Unheard
from brain_daemon.vault.folder import is_under

_BATCH_NOTES = 250
_PATIENCE_SECONDS = 3
_LATEST_FILE_TIME = 2**35


@dataclass
class _Heard:
    version: tuple[int, int] | None = None  # Of the index and its notes, when last wholly heard.


async def ensure_current(brain: Brain, progress: Progress) -> list[str]:
    """Before the ledger is read. Returns what the reader should know about its state."""
    notices = await indexing.ensure_current(brain, progress)
    await kill_list.in_force(brain)
    with anyio.move_on_after(_PATIENCE_SECONDS if brain.workers else None) as patience:
        await catch_up(brain, progress)
    return (
        notices or ["The ledger is still catching up with the vault."] * patience.cancelled_caught
    )


async def require_current(brain: Brain, progress: Progress) -> None:
    """Before a job, which would take half a ledger, or a vault that is away, for the whole."""
    await brain.index.reset_if_deleted()
    if brain.workers is None or not indexing.is_whole(brain):
        await indexing.refresh(brain, progress=progress)
    await kill_list.in_force(brain)
    await catch_up(brain, progress)


async def catch_up(brain: Brain, progress: Progress) -> int:
    """Returns how many events that took. While the vault is away, the ledger stays as it is."""
    scans, heard, logged, done = brain.state(Scans), brain.state(_Heard), 0, 0
    while True:
        await scans.pause()
        async with brain.locks["hearing"]:
            version = (brain.index.generation, scans.version)
            if scans.running:
                continue
            if version == heard.version or not indexing.is_whole(brain):
                return logged
            batch = await brain.journal.read(witnesses.unheard, _BATCH_NOTES)
            events = await _hear(brain, batch) if batch else await _farewells(brain)
            # A scan that began meanwhile may have shown half of a rename.
            if scans.running or version != (brain.index.generation, scans.version):
                continue
            await brain.journal.commit(*events)
            await brain.index.write(witnesses.mark_heard, batch)
            heard.version = None if batch else version
        logged, done = logged + len(events), done + len(batch)
        if events:
            brain.signals.announce(Topic.CLAIMS)
        if batch:
            progress("Reading claims", done, done + await brain.index.read(witnesses.backlog))


async def backfill(brain: Brain, progress: Progress) -> int:
    """Take nothing as known: read every note's bytes, and compare all of its claims."""
    await indexing.refresh(brain, reread=True, progress=progress)
    async with brain.locks["hearing"]:
        await brain.index.write(witnesses.hear_all_again)
        brain.state(_Heard).version = None
    return await catch_up(brain, progress)


async def _hear(brain: Brain, batch: Sequence[Unheard]) -> list[NewEvent]:
    moments = (min(max(0, note.modified), _LATEST_FILE_TIME) for note in batch)
    days = [brain.day_of(datetime.fromtimestamp(moment, UTC)).isoformat() for moment in moments]
    return await brain.journal.read(_events, batch, days, brain.today(), brain.journal.last_event)


def _events(
    db: Connection, batch: Sequence[Unheard], file_days: Sequence[str], today: str, salt: int
) -> list[NewEvent]:
    events: list[NewEvent] = []
    taken: set[str] = set()
    unlogged: dict[tuple[str, str], str] = {}  # First dates that this batch has yet to commit.

    def first_date(piece: Evidence) -> str:
        keys = [(piece.claim, key) for key in (piece.url, piece.fingerprint) if key]
        known = [witnesses.first_date(db, piece), *map(unlogged.get, keys)]
        day = min([piece.date, *filter(None, known)])
        unlogged.update(dict.fromkeys(keys, day))
        return day

    for note, file_day in zip(batch, file_days, strict=True):
        before, told = witnesses.at_path(db, note.path), note.testimony
        name = before.note if before else _name(db, note, taken, salt)
        taken.add(name)
        now = Identity(
            name,
            note.path,
            told.fingerprint,
            canonical_url(told.url or ""),
            told.url,
            told.is_source,
        )
        if now != before:
            events.append(
                NewEvent(Kind.NOTE_SEEN, now._asdict() | {"file_date": file_day}, Channel.VAULT)
            )
        events += changes(
            Witness(name, told, file_day), witnesses.held(db, name), first_date, today
        )
    return events


def _name(db: Connection, note: Unheard, taken: Collection[str], salt: int) -> str:
    """A renamed or restored note is who it was. Any other gets a name of its own."""
    former = (name for name in witnesses.lost_selves(db, note) if name not in taken)
    return next(former, text_hash(f"{salt} {note.path}")[:16])


async def _farewells(brain: Brain) -> list[NewEvent]:
    unreadable = list(brain.state(Scans).unreadable)

    def events(db: Connection) -> list[NewEvent]:
        found = []
        for gone in witnesses.vanished(db):
            if not any(is_under(gone.path, spot) for spot in unreadable):
                found += [withdrawal(claim, gone.note) for claim in witnesses.held(db, gone.note)]
                found.append(NewEvent(Kind.NOTE_GONE, {"note": gone.note}, Channel.VAULT))
        return found

    return await brain.journal.read(events)
