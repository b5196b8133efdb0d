"""Mark the notes that assert a killed belief, ahead of any search that finds them.

The judge's readings are logged, so screening again after a rebuild needs only the embedder.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from brain_daemon.core.chunking import Chunk
from brain_daemon.core.errors import BrainError
from brain_daemon.core.features import Feature
from brain_daemon.core.kills import Kill
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.relapse.entries import Description, describe, tokens_of
from brain_daemon.core.words import stems
from brain_daemon.metering import charged_to
from brain_daemon.models.architecture import RELAPSE_ADAPTER, adapter_version
from brain_daemon.services import capture_edits, kill_list
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.judging import Judging
from brain_daemon.services.kill_check import Match
from brain_daemon.services.signals import Progress
from brain_daemon.store import marks, notes, vectors
from brain_daemon.store.database import Connection
from brain_daemon.store.marks import Mark
from brain_daemon.store.notes import StoredNote
from brain_daemon.vault.capture_note import with_disproofs

# Low, because the sentence that matters may be a small part of its chunk.
_CHUNK_SIMILARITY = 0.3
_SHORT_NOTE_CHUNKS = 3
_BATCH_NOTES = 20


@dataclass
class _Applied:
    terms: object = None


@dataclass(frozen=True)
class Screen:
    """The kills to look for, and how."""

    brain: Brain
    kills: Mapping[str, Kill]
    up_to: int
    no_judge: str | None

    @classmethod
    async def current(cls, brain: Brain) -> "Screen":
        kills = {kill.id: kill for kill in await kill_list.in_force(brain)}
        up_to, no_judge = brain.journal.kills.last_sequence, brain.models.why_no_judge
        method = "wording alone" if no_judge else adapter_version(RELAPSE_ADAPTER)
        disproofs = {kill.id: f"{kill.sequence} {kill.epitaph}" for kill in kills.values()}
        applied, terms = brain.state(_Applied), (brain.index.generation, method, disproofs)
        if applied.terms != terms:
            await brain.index.write(marks.drop_outdated, method, disproofs)
            applied.terms = terms
        return cls(brain, kills, up_to, no_judge)

    def matches(self, found: Iterable[Mark]) -> list[Match]:
        in_force = (mark for mark in found if mark.kill_id in self.kills)
        return [Match.at(self.kills[mark.kill_id], mark) for mark in in_force]

    async def note(self, note: StoredNote) -> list[Match]:
        """Bring one note's marks up to date, and return them."""
        index = self.brain.index
        found = {m.kill_id: m for m in (await index.read(marks.of_notes, [note.id]))[note.id]}
        if note.screened >= self.up_to:
            return self.matches(found.values())
        unseen = [kill for kill in self.kills.values() if kill.sequence > note.screened]
        if unseen and note.path != KILL_LIST:
            anew = await self._find(note, unseen)
            found = found if anew is None else anew
        is_done = not note.capture_id or await self._warn_in(note, found)
        screened = self.up_to if is_done else note.screened
        await index.write(marks.record, note, list(found.values()), screened)
        return self.matches(found.values())

    async def _warn_in(self, note: StoredNote, found: Mapping[str, Mark]) -> bool:
        """Returns whether the capture now shows just these kills. If not, it stays due."""
        shown = [self.kills[match.id] for match in self.matches(found.values()) if match.sure]
        try:
            await capture_edits.edit(self.brain, note, lambda text: with_disproofs(text, shown))
        except (BrainError, OSError):
            return False
        return True

    async def _find(self, note: StoredNote, unseen: list[Kill]) -> dict[str, Mark] | None:
        """Return all of a note's marks, or None if no kill that is new to it comes near it."""
        chunks, stored = await self.brain.index.read(
            _chunks_and_vectors, note.id, self.brain.models.built_in.name
        )
        kills, near = list(self.kills.values()), list(chunks.values())
        if not self.no_judge and not note.capture_id:
            near = await self._near(note, chunks, stored, unseen)
            if near and len(unseen) < len(kills):  # The best kill may be one of the others.
                near = await self._near(note, chunks, stored, kills)
            if not near:
                return None
        found = await Judging(self.brain).relapses(_text(note, near), kills)
        return {one.kill.id: Mark.of(one) for one in found}

    async def _near(
        self,
        note: StoredNote,
        chunks: Mapping[int, Chunk],
        stored: Mapping[int, bytes],
        kills: list[Kill],
    ) -> list[Chunk]:
        closeness, entries = {}, [describe(kill) for kill in kills]
        if stored:
            texts = [text for entry in entries for text in (entry.heading, entry.text)]
            texts += [example for kill in kills for example in kill.like]
            vectors = await self.brain.models.built_in.sentences(texts)
            closeness = {
                chunk_id: float((vectors @ np.frombuffer(vector, np.float32)).max())
                for chunk_id, vector in stored.items()
            }
        near = await off_loop(_worth_reading, chunks, closeness, entries)
        return near or list(chunks.values())[:1] * _shares_words(note.title, entries, 2)


def _chunks_and_vectors(
    db: Connection, note_id: int, embedder: str
) -> tuple[dict[int, Chunk], dict[int, bytes]]:
    chunks = notes.chunks_of(db, note_id)
    if not vectors.are_from(db, embedder):
        return chunks, {}
    return chunks, {chunk_id: v for chunk_id in chunks if (v := vectors.of_chunk(db, chunk_id))}


def _worth_reading(
    chunks: Mapping[int, Chunk], closeness: Mapping[int, float], entries: Sequence[Description]
) -> list[Chunk]:
    """Return the chunks to read by the sentence. With no vector to go by, less will do."""

    def is_near(chunk_id: int, chunk: Chunk) -> bool:
        if chunk_id not in closeness:
            return len(chunks) <= _SHORT_NOTE_CHUNKS or _shares_words(chunk.passage, entries, 1)
        return closeness[chunk_id] >= _CHUNK_SIMILARITY or _shares_words(chunk.passage, entries, 2)

    return [chunk for chunk_id, chunk in chunks.items() if is_near(chunk_id, chunk)]


def _shares_words(text: str, entries: Iterable[Description], at_least: int) -> bool:
    """Return whether a text has so many of a heading's words, a watched word or an address."""
    present, tokens = set(stems(text)), tokens_of(text)
    addresses = {word for word in tokens.split() if word.startswith("0x")}
    return any(
        len(entry.heading_stems & present) >= max(1, min(at_least, len(entry.heading_stems)))
        or entry.watched_in(tokens)
        or entry.rare_words & addresses
        for entry in entries
    )


def _text(note: StoredNote, chunks: Iterable[Chunk]) -> str:
    parts = [f"# {note.title}"]
    for chunk in chunks:
        parts += [*(f"# {title}" for title in chunk.heading.split(" › ") if title), chunk.text]
    return "\n\n".join(dict.fromkeys(parts))


async def backlog(brain: Brain) -> int:
    return await brain.index.read(marks.backlog, brain.journal.kills.last_sequence)


async def catch_up(brain: Brain, progress: Progress) -> None:
    """One pass, newest note first. A note that stays due is left for the next pass."""
    with brain.reporting("screening"), charged_to(Feature.KILL_CHECK):
        done, below = 0, sys.maxsize
        while True:
            async with brain.locks["screening"]:
                screen = await Screen.current(brain)
                batch = await brain.index.read(notes.unscreened, screen.up_to, below, _BATCH_NOTES)
                total = done + await backlog(brain)
                for note in batch:
                    await screen.note(note)
                    done, below = done + 1, note.id
                    progress("Looking for killed beliefs", done, total)
            if not batch:
                return
