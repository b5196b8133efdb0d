"""Changes to the owner's own lines, each logged with what it takes to undo it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.world import rewriting
from brain_daemon.services import editing, indexing
from brain_daemon.services.brain import off_loop
from brain_daemon.services.editing import Edit
from brain_daemon.services.nightly import stated
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.store import notes, statements
from brain_daemon.store.statements import Amendment

CORRECTION, JOT = "correction", "jot"
_MIN_ID_PREFIX = 4


class LineEdit(NamedTuple):
    path: str
    new: str
    old: str | None = None  # None for a line that is added.
    heading: str = ""

    def planned(self) -> NewEvent:
        if self.old is None:
            return editing.planned(self.path, Edit.ADD_LINE, line=self.new)
        return _replacing(self.path, self.heading, self.old, self.new)

    def reversed(self) -> NewEvent:
        if self.old is None:
            return editing.planned(self.path, Edit.REMOVE_LINE, line=self.new)
        return _replacing(self.path, self.heading, self.new, self.old)

    def stands_in(self, text: str) -> bool:
        if self.old is None:
            return self.new in text.split("\n")
        return rewriting.with_line_replaced(text, self.heading, self.new, self.old) != text


def _replacing(path: str, heading: str, old: str, new: str) -> NewEvent:
    return editing.planned(path, Edit.REPLACE_LINE, heading=heading, old=old, new=new)


def amended(
    key: str, kind: str, summary: str, edits: Sequence[LineEdit], about: dict[str, Any]
) -> list[NewEvent]:
    payload = {"id": key, "kind": kind, "summary": summary, "edits": [e._asdict() for e in edits]}
    return [NewEvent(Kind.AMENDED, payload | about), *(edit.planned() for edit in edits)]


class AmendmentRow(Data):
    id: str
    kind: str
    ts: str
    summary: str
    notes: list[str]
    unasked: bool
    undone: bool

    @classmethod
    def of(cls, amendment: Amendment) -> "AmendmentRow":
        said = amendment.payload
        return cls(
            id=amendment.id,
            kind=said["kind"],
            ts=amendment.ts,
            summary=said["summary"],
            notes=list(dict.fromkeys(edit["path"] for edit in said["edits"])),
            unasked=said["is_unasked"],
            undone=amendment.is_undone,
        )


class AmendmentsReply(Data):
    amendments: list[AmendmentRow]


async def _list(call: Call, _: Request) -> AmendmentsReply:
    every = await call.brain.journal.read(statements.amendments)
    return AmendmentsReply(amendments=list(map(AmendmentRow.of, every)))


class UndoRequest(Request):
    id: Line


class UndoReply(Data):
    id: str
    restored: list[str]
    notices: list[str]


async def _undo(call: Call, request: UndoRequest) -> UndoReply:
    brain = call.brain
    async with brain.locks["deciding"]:
        await indexing.ensure_current(brain, call.progress)
        await editing.flush(brain)
        every = await brain.journal.read(statements.amendments)
        found = [
            a for a in every if len(request.id) >= _MIN_ID_PREFIX and a.id.startswith(request.id)
        ]
        if len(found) != 1:
            raise BrainError(f"No one change has the id {request.id}. `brainctl undo` lists them.")
        if found[0].is_undone:
            raise BrainError(f"{found[0].id} was undone already.")
        edits, left = [], []
        for edit in reversed([LineEdit(**edit) for edit in found[0].payload["edits"]]):
            is_there = await off_loop(brain.vault.note_at, edit.path)
            moved = [] if is_there else await brain.index.read(notes.holding, edit.new)
            for path in [edit.path, *moved]:
                if edit.stands_in(await off_loop(stated.text_of, brain, path)):
                    edits.append(edit._replace(path=path))
                    break
            else:
                was = f" It was: {edit.old}" if edit.old else ""
                left.append(f"The line in {edit.path} has changed or gone since, and is left.{was}")
        if not edits:
            raise BrainError(" ".join(left))
        undone = NewEvent(Kind.UNDONE, {"id": found[0].id}, Channel.OWNER)
        await brain.journal.commit(undone, *(edit.reversed() for edit in edits))
        await editing.flush(brain)
    left += editing.not_made(brain)
    restored = list(dict.fromkeys(edit.path for edit in edits))
    return UndoReply(id=found[0].id, restored=restored, notices=left)


LIST = Operation("amendments", Request, AmendmentsReply, OWNER_ONLY, _list)
UNDO = Operation("undo", UndoRequest, UndoReply, OWNER_ONLY, _undo, needs_upkeep=True)
