"""Work out what is private, for whatever leaves the vault or the owner's own commands."""

from dataclasses import dataclass, replace

from brain_daemon import files
from brain_daemon.core import findings
from brain_daemon.core.encoding import decode
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.kills import Kill
from brain_daemon.core.note import says_private
from brain_daemon.core.places import FINDINGS, KILL_LIST
from brain_daemon.core.privacy import Veil, marked_entries
from brain_daemon.services import indexing, kill_list
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import privacy
from brain_daemon.store.database import Connection


@dataclass
class _Drawn:
    state: object = None
    veil: Veil | None = None


async def veil(brain: Brain) -> Veil:
    drawn, folders = brain.state(_Drawn), tuple(brain.settings.privacy.folders)
    kills, is_whole = await kill_list.in_force(brain), indexing.is_whole(brain)
    lists = await off_loop(
        lambda: [files.signature(brain.vault.root / p) for p in (FINDINGS, KILL_LIST)]
    )
    version = brain.state(indexing.Scans).version
    state = brain.index.generation, version, brain.journal.last_notable, folders, is_whole, lists
    if drawn.veil is None or state != drawn.state:
        texts = await off_loop(_lists, brain)
        every_kill = [*kills, *brain.journal.kills.all.values()]
        drawn.veil = await brain.journal.read(_draw, folders, texts, every_kill, is_whole=is_whole)
        drawn.state = state
    return drawn.veil


async def remember_private_notes(brain: Brain) -> None:
    """So that deleting one does not publish what came of it. The index must be whole."""
    known, now = await brain.journal.read(privacy.remembered_and_due)
    if now != known:
        await brain.journal.commit(NewEvent(Kind.PRIVATE_NOTES, {"paths": sorted(now)}))


def _lists(brain: Brain) -> dict[str, str]:
    """From the files, which the index may be a moment behind."""
    return {path: decode(brain.vault.bytes_of(path) or b"").text for path in (FINDINGS, KILL_LIST)}


def _draw(
    db: Connection,
    folders: tuple[str, ...],
    lists: dict[str, str],
    kills: list[Kill],
    *,
    is_whole: bool,
) -> Veil:
    paths = privacy.private_paths(db, folders, is_whole=is_whole)
    paths.update(path for path, text in lists.items() if says_private(text))
    drawn = Veil(folders, frozenset(paths), is_drawn=True)
    claims = privacy.claims_from(db, paths)
    claims.update(
        entry.id for entry in findings.parse(lists[FINDINGS]) if drawn.hides_finding(entry)
    )
    claims.update(marked_entries(lists[KILL_LIST]))
    claims.update(kill.id for kill in kills if drawn.hides_kill(kill))
    return replace(drawn, claims=frozenset(privacy.with_dependants(db, claims)))


def public_kills(brain: Brain, drawn: Veil) -> list[Kill]:
    return [kill for kill in brain.journal.kills.in_force if not drawn.hides_kill(kill)]


def public_text(brain: Brain, drawn: Veil, path: str) -> str | None:
    """A note as the file now stands, without its private parts. None if there is none to show."""
    if drawn.hides_note(path) or (listed := brain.vault.note_at(path)) is None:
        return None
    text = decode(listed.on_disk.read_bytes()).text
    return None if says_private(text) else drawn.shown_part(path, text)
