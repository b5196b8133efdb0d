"""The entries in a vault's own free-form lists that are not in effect as they stand."""

from dataclasses import dataclass, field
from typing import NamedTuple

from brain_daemon.core import adoption, places
from brain_daemon.core.adoption import Candidate, Shelf
from brain_daemon.core.encoding import decode
from brain_daemon.core.markdown import PAGE_MARK
from brain_daemon.core.proposals import Matter, proposal_id
from brain_daemon.core.words import claim_id
from brain_daemon.services import (
    editing,
    hypothesis_book,
    ledger,
    proposing,
)
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.indexing import Scans
from brain_daemon.store import notes

_NAME_PARTS = ("kill", "graveyard", "dead", "findings", "hypotheses", "predictions", "forecasts")


class Entry(NamedTuple):
    path: str
    candidate: Candidate
    file_date: str

    @property
    def id(self) -> str:
        """Not by its file or line, so that a decision outlasts a move."""
        return proposal_id(Matter.ADOPT, self.candidate.shelf, self.candidate.key)

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.candidate.line}"


@dataclass
class Lists:
    version: tuple[int, int] | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)


async def entries_in_vault(brain: Brain) -> list[Entry]:
    """Of each note whose name makes it such a list. `status` asks often, so they are remembered."""
    known, version = brain.state(Lists), (brain.index.generation, brain.state(Scans).version)
    if known.version != version and "vault" not in brain.problems:
        named = await brain.index.read(notes.named_like, _NAME_PARTS)
        shelves = {
            p: s for p in named if (s := adoption.shelf_of(p)) and not places.is_conflict_copy(p)
        }
        hashes = {path: named[path] for path in shelves}
        if hashes != known.hashes:
            known.entries = [e for p, s in shelves.items() for e in await read(brain, p, s)]
        known.version, known.hashes = version, hashes
    return known.entries


async def read(brain: Brain, path: str, shelf: Shelf) -> list[Entry]:
    text = decode(await editing.read(brain, path) or b"").text
    if text.startswith(PAGE_MARK):
        return []
    day = await brain.index.read(notes.day_of, path) or brain.today()
    found = await off_loop(lambda: list(adoption.candidates(path, shelf, text)))
    return [Entry(path, candidate, min(day, brain.today())) for candidate in found]


async def undecided(brain: Brain, entries: list[Entry]) -> list[Entry]:
    """Nor one whose belief is in effect already, by some other way."""
    if not entries:
        return []
    settled = await proposing.settled(brain)
    beliefs = await ledger.by_claim(brain, (claim_id(e.candidate.belief or "") for e in entries))
    staked = {hypothesis.id for hypothesis in (await hypothesis_book.every(brain))[0]}
    in_effect = {
        Shelf.KILLS: set(brain.journal.kills.all),
        Shelf.FINDINGS: {claim for claim, belief in beliefs.items() if belief.is_finding},
        Shelf.HYPOTHESES: staked,
        Shelf.PREDICTIONS: set(),
    }
    return [
        entry
        for entry in entries
        if entry.id not in settled
        if entry.candidate.is_backwards
        or claim_id(entry.candidate.belief or "") not in in_effect[entry.candidate.shelf]
    ]


async def not_understood(brain: Brain) -> list[Entry]:
    """Entries that have no effect, and for which no belief waits in the review queue."""
    entries = await undecided(brain, await entries_in_vault(brain))
    waiting = await proposing.undecided(brain, Matter.ADOPT) if entries else {}
    worded = {item.id for item in waiting.values() if item.subject["belief"]}
    return [e for e in entries if e.id not in worded and not e.candidate.is_in_force]
