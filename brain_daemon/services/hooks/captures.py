"""Take in what the hooks have spooled: records of edits, and transcripts to draw lessons from."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from brain_daemon import hook_files
from brain_daemon.core import lessons, transcripts
from brain_daemon.core.data import Data
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.events import Channel, Kind, NewEvent, timestamp
from brain_daemon.core.governance import EDIT, HOOK_SOURCE, LESSON
from brain_daemon.core.lessons import Lesson
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain
from brain_daemon.core.words import claim_id, one_line, text_hash
from brain_daemon.hook_files import HookFiles
from brain_daemon.services import ledger, privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import AGENT_ONLY, OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.sources import transcript_file
from brain_daemon.store import event_log, records

_EXCERPT_CHARS = 400
_LESSONS_AT_ONCE = 10
# No excerpt of these is kept: any line of them may be a secret that has no telling shape.
_SECRET_FILES = (".env*", "*.env", "*.pem", "*.key", "id_*", "*secret*", "*credential*", ".netrc")


class _Capture(Data):
    kind: Literal["edit", "transcript"]
    key: str
    time: float = Field(ge=0, lt=1e11)
    session_id: str = ""
    transcript_path: str = ""
    cwd: str = ""
    tool: str = ""
    tool_use_id: str = ""
    path: str = ""
    lines_removed: int = 0
    lines_added: int = 0
    old: str = ""
    new: str = ""
    asked: str = ""


async def deliver(brain: Brain, progress: Progress) -> None:
    """A file goes only once its events are logged, and each has a key, so none is doubled."""
    files = HookFiles(brain.home.hooks)
    async with brain.locks["hook captures"]:
        spooled = await off_loop(files.spooled)
        for done, path in enumerate(spooled, 1):
            try:
                capture = await off_loop(_read, path)
                if capture.kind == "edit":
                    await brain.journal.commit(await off_loop(_edit, capture))
                else:
                    await _transcript(brain, capture)
            except (ValidationError, OSError, ValueError) as error:
                why = "it is damaged" if isinstance(error, ValidationError) else str(error)
                await off_loop(files.crashed, "delivery", f"{path.name} was dropped: {why}"[:300])
            await off_loop(path.unlink, True)
            progress("Taking in the hooks' captures", done, len(spooled))


def _read(path: Path) -> _Capture:
    given = hook_files.read(path).items()
    return _Capture(**{k: valid_unicode(v) if isinstance(v, str) else v for k, v in given})


def _excerpt(text: str) -> str:
    return redacted(text[: 5 * _EXCERPT_CHARS])[:_EXCERPT_CHARS]


def _edit(capture: _Capture) -> NewEvent:
    path = Path(os.path.realpath(Path(capture.cwd or "/", capture.path)))
    asked, said = transcript_file.leading_to(Path(capture.transcript_path), capture.tool_use_id)
    is_secret = any(Path(path.name.lower()).match(pattern) for pattern in _SECRET_FILES)
    payload = {
        "summary": redacted(f"{capture.tool} {path}")[:500],
        "private": True,  # It may quote any file, and so is never shown to another agent.
        "path": str(path),
        **capture.model_dump(include={"tool", "session_id", "lines_removed", "lines_added"}),
        "old": "" if is_secret else _excerpt(capture.old),
        "new": "" if is_secret else _excerpt(capture.new),
        "asked": one_line(_excerpt(asked or capture.asked)),
        "said": one_line(_excerpt(said)),
    }
    key = f"edit:{capture.session_id}:{capture.tool_use_id or capture.key}"
    key += text_hash(repr((capture.path, capture.old, capture.new)))[:12]
    ts = timestamp(datetime.fromtimestamp(capture.time, UTC))
    return NewEvent(EDIT, payload, Channel.HOOK, HOOK_SOURCE, key, ts=ts)


async def _transcript(brain: Brain, capture: _Capture) -> None:
    path, name = Path(capture.transcript_path), text_hash(capture.transcript_path)[:24]
    last = await brain.journal.log.read(event_log.latest, Kind.TRANSCRIPT_READ, name)
    offset, is_private = (
        (last.payload["offset"], last.payload["is_private"]) if last else (0, False)
    )
    while True:
        turns, end = await off_loop(transcript_file.read_on, path, offset)
        if end == offset:
            return
        if not is_private and any(turn.touched for turn in turns):
            hidden = (await privacy.veil(brain)).paths
            is_private = await off_loop(transcripts.has_touched, turns, hidden)
        found: list[Lesson] = await off_loop(list, lessons.candidates(turns))
        found.sort(key=lambda lesson: (lesson.is_narration, lesson.role != "user"))
        # What the brain holds already may have been read from it, and is no news in any case.
        known = await ledger.by_claim(brain, (claim_id(plain(lesson.text)) for lesson in found))
        new = [lesson for lesson in found if claim_id(plain(lesson.text)) not in known]
        position = NewEvent(
            Kind.TRANSCRIPT_READ, {"offset": end, "is_private": is_private}, actor=name
        )
        await brain.journal.commit(
            *(_lesson(one, capture, is_private) for one in new[:_LESSONS_AT_ONCE]), position
        )
        offset = end


def _lesson(lesson: Lesson, capture: _Capture, is_private: bool) -> NewEvent:
    payload: dict[str, object] = {
        "summary": redacted(lesson.text),
        "said_by": lesson.role,
        "project": capture.cwd,
        "session_id": capture.session_id,
    }
    payload |= {"private": True} if is_private else {}
    payload |= {"durability": "session"} if lesson.is_narration else {}
    return NewEvent(LESSON, payload, Channel.HOOK, HOOK_SOURCE, f"lesson:{claim_id(lesson.text)}")


class Noted(Data):
    pass


async def _captured(call: Call, _: Request) -> Noted:
    call.brain.signals.announce(Topic.HOOKS)
    return Noted()


class EditsRequest(Request):
    path: Line
    limit: int = Field(20, ge=1, le=100_000)


class EditRow(Data):
    event_id: int
    ts: str
    path: str
    tool: str
    session_id: str
    lines_removed: int
    lines_added: int
    old: str
    new: str
    asked: str  # The user's prompt before it.
    said: str  # What the assistant said as it made the edit.


class EditsReply(Data):
    edits: list[EditRow]


async def _edits(call: Call, request: EditsRequest) -> EditsReply:
    brain = call.brain
    await deliver(brain, call.progress)
    ids = await brain.journal.read(
        records.edits, await off_loop(os.path.realpath, request.path), request.limit
    )
    events = await brain.journal.log.read(event_log.by_ids, ids)
    return EditsReply(
        edits=[EditRow(**events[n].payload, event_id=n, ts=events[n].ts) for n in ids]
    )


CAPTURED = Operation("hook_captured", Request, Noted, AGENT_ONLY, _captured)
EDITS = Operation("edits", EditsRequest, EditsReply, OWNER_ONLY, _edits)
