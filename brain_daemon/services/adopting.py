"""`adopt`: propose the beliefs in a vault's own free-form lists, for the owner to confirm."""

from dataclasses import replace
from pathlib import Path

from brain_daemon.core import adoption
from brain_daemon.core.adoption import Candidate, Shelf
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.proposals import Matter, Proposal
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain
from brain_daemon.core.words import one_line
from brain_daemon.models import prompts
from brain_daemon.services import (
    hearing,
    model_care,
    own_lists,
    proposing,
)
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.own_lists import Entry
from brain_daemon.services.taking_in import BECOMES
from brain_daemon.store import notes


class AdoptRequest(Request):
    file: Line | None = None
    kind: Shelf | None = None


class AdoptedEntry(Data):
    id: str
    kind: Shelf
    path: str
    line: int
    entry: str
    belief: str | None


class AdoptReply(Data):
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
        else await own_lists.entries_in_vault(brain)
    )
    entries = list({entry.id: entry for entry in await own_lists.undecided(brain, read)}.values())
    earlier, worded = await proposing.undecided(brain, Matter.ADOPT), []
    for done, entry in enumerate(entries):
        call.progress("Reading entries", done, len(entries))
        known = earlier[entry.id].subject["belief"] if entry.id in earlier else None
        belief = entry.candidate.belief or known or await _worded_by_model(brain, entry.candidate)
        worded.append(
            entry._replace(candidate=replace(entry.candidate, belief=belief and redacted(belief)))
        )
    paths = {entry.path for entry in read} | set(
        [request.file] if request.file else brain.state(own_lists.Lists).hashes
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
        raise BrainError(f"{file} is no note in the vault. Move it there first.")
    shelf = kind or adoption.shelf_of(path)
    if shelf is None:
        raise UsageError(f"kind: say what {path} holds, one of {', '.join(Shelf)}")
    return await own_lists.read(brain, path, shelf)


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
    summary = f'{BECOMES[found.shelf]}: "{found.belief}"'
    if found.belief is None:
        summary = f'{BECOMES[found.shelf]}, not understood: "{redacted(found.title)[:200]}"'
    shown = [
        f"{key.replace('_', ' ')}: {value}" for key, value in terms.items() if value is not None
    ]
    if found.is_backwards:
        shown.insert(0, f'This lifts the kill of "{redacted(found.title)}", which is its opposite.')
    return Proposal(
        entry.id,
        Matter.ADOPT,
        summary,
        [f"{entry.place}: {one_line(redacted(found.text))[:300]}", *shown],
        subject={
            "shelf": found.shelf.value,
            "path": entry.path,
            "file_date": entry.file_date,
            "entry": one_line(redacted(found.text))[:300],
            "belief": found.belief,
            "terms": terms,
            "heading": redacted(found.title) if found.is_in_force else None,
            "backwards": redacted(found.title) if found.is_backwards else None,
        },
        weight=(found.belief is not None) * (2 if found.shelf == Shelf.KILLS else 1),
    )


ADOPT = Operation("adopt", AdoptRequest, AdoptReply, OWNER_ONLY, _adopt, needs_upkeep=True)
