"""`adopt`: propose the beliefs in a vault's own free-form lists, for the owner to confirm."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from brain_daemon.core import adoption, findings, hypotheses, places
from brain_daemon.core.adoption import Candidate, Shelf
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.forecasting import Author, Result
from brain_daemon.core.hypotheses import Terms
from brain_daemon.core.markdown import PAGE_MARK
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain, wikilink
from brain_daemon.core.words import claim_id, normalise_claim, one_line
from brain_daemon.models import prompts
from brain_daemon.services import (
    editing,
    forecasts,
    hearing,
    hypothesis_book,
    kill_check,
    kill_list,
    ledger,
    model_care,
    proposing,
    rulings,
)
from brain_daemon.services import hypotheses as hypothesis_commands
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.editing import Edit
from brain_daemon.services.indexing import Scans
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.proposing import Choice
from brain_daemon.store import notes

_NAME_PARTS = ("kill", "graveyard", "dead", "findings", "hypotheses", "predictions", "forecasts")
_BECOMES = {
    Shelf.KILLS: "Kill",
    Shelf.FINDINGS: "Finding",
    Shelf.HYPOTHESES: "Hypothesis",
    Shelf.PREDICTIONS: "Forecast",
}


class Entry(NamedTuple):
    path: str
    candidate: Candidate

    @property
    def id(self) -> str:
        """Not by its file or line, so that a decision outlasts a move."""
        found = self.candidate
        return proposal_id(
            Matter.ADOPT, found.shelf, normalise_claim(found.title), found.terms.get("by")
        )

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.candidate.line}"


@dataclass
class _Lists:
    version: tuple[int, int] | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)


async def _entries(brain: Brain) -> list[Entry]:
    """Of each note whose name makes it such a list. `status` asks often, so they are remembered."""
    known, version = brain.state(_Lists), (brain.index.generation, brain.state(Scans).version)
    if known.version != version and "vault" not in brain.problems:
        named = await brain.index.read(notes.named_like, _NAME_PARTS)
        shelves = {
            p: s for p in named if (s := adoption.shelf_of(p)) and not places.is_conflict_copy(p)
        }
        hashes = {path: named[path] for path in shelves}
        if hashes != known.hashes:
            known.entries = [e for p, s in shelves.items() for e in await _read(brain, p, s)]
        known.version, known.hashes = version, hashes
    return known.entries


async def _read(brain: Brain, path: str, shelf: Shelf) -> list[Entry]:
    text = decode(await editing.read(brain, path) or b"").text
    if text.startswith(PAGE_MARK):
        return []
    return await off_loop(lambda: [Entry(path, c) for c in adoption.candidates(path, shelf, text)])


async def _undecided(brain: Brain, entries: list[Entry]) -> list[Entry]:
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
        if claim_id(entry.candidate.belief or "") not in in_effect[entry.candidate.shelf]
    ]


async def not_understood(brain: Brain) -> list[Entry]:
    """Entries that have no effect, and for which no belief waits in the review queue."""
    entries = await _undecided(brain, await _entries(brain))
    waiting = await proposing.undecided(brain, Matter.ADOPT) if entries else {}
    worded = {item.id for item in waiting.values() if item.subject["belief"]}
    return [e for e in entries if e.id not in worded and not e.candidate.is_in_force]


class AdoptRequest(Request):
    file: Line | None = None
    kind: Shelf | None = None


class AdoptedEntry(BaseModel):
    id: str
    kind: Shelf
    path: str
    line: int
    entry: str
    belief: str | None


class AdoptReply(BaseModel):
    entries: list[AdoptedEntry]
    proposed: int
    not_understood: int
    notices: list[str]


async def _adopt(call: Call, request: AdoptRequest) -> AdoptReply:
    brain = call.brain
    await off_loop(brain.vault.require)
    notices = await hearing.ensure_current(brain, call.progress)
    if request.kind and not request.file:
        raise UsageError("kind: it says what a file holds, so name the file")
    read = (
        await _named_list(brain, request.file, request.kind)
        if request.file
        else await _entries(brain)
    )
    entries = list({entry.id: entry for entry in await _undecided(brain, read)}.values())
    earlier, worded = await proposing.undecided(brain, Matter.ADOPT), []
    for done, entry in enumerate(entries):
        call.progress("Reading entries", done, len(entries))
        known = earlier[entry.id].subject["belief"] if entry.id in earlier else None
        belief = entry.candidate.belief or known or await _worded_by_model(brain, entry.candidate)
        worded.append(
            Entry(entry.path, replace(entry.candidate, belief=belief and redacted(belief)))
        )
    paths = {entry.path for entry in read} | set(
        [request.file] if request.file else brain.state(_Lists).hashes
    )
    elsewhere = [item for item in earlier.values() if item.subject["path"] not in paths]
    await proposing.keep_only(brain, Matter.ADOPT, [*elsewhere, *map(_proposal, worded)])
    rows = [
        AdoptedEntry(
            id=e.id,
            kind=c.shelf,
            path=e.path,
            line=c.line,
            entry=redacted(c.title),
            belief=c.belief,
        )
        for e in worded
        for c in [e.candidate]
    ]
    unworded = sum(row.belief is None for row in rows)
    return AdoptReply(
        entries=rows, proposed=len(rows) - unworded, not_understood=unworded, notices=notices
    )


async def _named_list(brain: Brain, file: str, kind: Shelf | None) -> list[Entry]:
    resolved = await off_loop((brain.vault.root / Path(file)).resolve)
    inside = resolved.is_relative_to(brain.vault.root)
    path = str(resolved.relative_to(brain.vault.root)) if inside else ""
    if not path or not await brain.index.read(notes.by_path, path):
        raise BrainError(f"{file} is no note in the vault.")
    shelf = kind or adoption.shelf_of(path)
    if shelf is None:
        raise UsageError(f"kind: say what {path} holds, one of {', '.join(Shelf)}")
    return await _read(brain, path, shelf)


async def _worded_by_model(brain: Brain, found: Candidate) -> str | None:
    """A forecast's odds and date are never guessed."""
    model = brain.settings.models.reason
    if found.shelf == Shelf.PREDICTIONS or await model_care.why_not_generating(
        brain, model, by_hand=True
    ):
        return None
    prompt = prompts.belief_in(
        found.text, "killed ideas" if found.shelf == Shelf.KILLS else found.shelf
    )
    try:
        reply = await brain.models.ollama.generate(
            model, prompt, prompts.Rewording, Priority.INTERACTIVE
        )
    except BrainError:
        return None  # It is then counted among the entries that were not understood.
    return plain(reply.belief) if len(reply.belief.split()) > 1 else None


def _proposal(entry: Entry) -> Proposal:
    found = entry.candidate
    terms = {
        key: redacted(value) if isinstance(value, str) else value
        for key, value in found.terms.items()
    }
    summary = f'{_BECOMES[found.shelf]}: "{found.belief}"'
    if found.belief is None:
        summary = f'{_BECOMES[found.shelf]}, not understood: "{redacted(found.title)[:200]}"'
    shown = [
        f"{key.replace('_', ' ')}: {value}" for key, value in terms.items() if value is not None
    ]
    return Proposal(
        entry.id,
        Matter.ADOPT,
        summary,
        [f"{entry.place}: {one_line(redacted(found.text))[:300]}", *shown],
        subject={
            "shelf": found.shelf.value,
            "path": entry.path,
            "belief": found.belief,
            "terms": terms,
            "heading": redacted(found.title) if found.is_in_force else None,
        },
        weight=(found.belief is not None) * (2 if found.shelf == Shelf.KILLS else 1),
    )


async def take_in(choice: Choice) -> list[NewEvent]:
    """The belief gets an entry of the brain's own form. The owner's entry stays as it is."""
    subject = choice.proposal.subject
    shelf, terms, link = Shelf(subject["shelf"]), subject["terms"], wikilink(subject["path"])
    if shelf == Shelf.PREDICTIONS and not (terms.get("p") is not None and terms.get("by")):
        raise BrainError(
            "It lacks a probability or a date. Add it with `brainctl predict`, and reject this."
        )
    if not (choice.wording or subject["belief"]):
        raise BrainError('Its belief could not be read. Word it: --as "SENTENCE".')
    belief = ledger.claim_text(choice.wording or subject["belief"])
    choice.said = f'{_BECOMES[shelf]} adopted: "{belief}".'
    if shelf == Shelf.PREDICTIONS:
        return await _forecast(choice, belief)
    if shelf == Shelf.KILLS or terms.get("status") == hypotheses.KILLED:
        why = terms.get("why") or f"see {link}"
        request = kill_list.KillRequest(claim=belief, why=why, cost=terms.get("cost"))
        await kill_list.kill(choice.brain, request, day=terms.get("date"))
        return []
    await kill_check.refuse_if_killed(choice.call, belief)
    if shelf == Shelf.HYPOTHESES:
        return await hypothesis_commands.creation(choice.brain, belief, Terms(**terms), None)
    fields = {"status": findings.CONFIRMED, "date": terms["date"] or choice.brain.today()}
    events = [
        editing.planned(
            places.FINDINGS, Edit.ADD_FINDING, claim=belief, fields=fields, sources=[link]
        )
    ]
    topic = subject["heading"] and await ledger.find(choice.brain, subject["heading"])
    if topic and topic.is_valid and topic.id != claim_id(belief):
        events += rulings.retirement(topic, f'reworded as "{belief}"', claim_id(belief))
    return events


async def _forecast(choice: Choice, claim: str) -> list[NewEvent]:
    brain, terms = choice.brain, choice.proposal.subject["terms"]
    event = forecasts.made(brain, Author.OWNER, claim, terms["p"], terms["by"], on_evidence=False)
    [made] = await brain.journal.commit(replace(event, dedupe_key=f"adopted:{choice.proposal.id}"))
    return (
        [forecasts.resolved(brain, made.event.id, Result(terms["outcome"]))]
        if terms["outcome"]
        else []
    )


ADOPT = Operation("adopt", AdoptRequest, AdoptReply, OWNER_ONLY, _adopt, needs_upkeep=True)
