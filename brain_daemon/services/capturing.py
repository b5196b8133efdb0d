"""`capture`: file a text, a file or a URL now, and say what became of it."""

from pathlib import Path
from typing import Literal, Self

import anyio
from pydantic import model_validator

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.core.privacy import is_in
from brain_daemon.core.secrets import redacted
from brain_daemon.services import filing, inbox
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.kill_check import Match, wording_notice
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request, Text
from brain_daemon.services.screening import Screen
from brain_daemon.settings.values import Name
from brain_daemon.sources.document import Origin
from brain_daemon.sources.drops import Drop
from brain_daemon.store import notes
from brain_daemon.store.index import IndexResetError

_SCREEN_SECONDS = 30


class CaptureRequest(Request):
    text: Text | None = None
    file: Line | None = None
    url: Line | None = None
    domain: Name | None = None

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if [self.text, self.file, self.url].count(None) != 2:
            raise ValueError("give exactly one of text, file and url")
        if self.file and not Path(self.file).is_absolute():
            raise ValueError("file must be an absolute path")
        return self


class CaptureReply(Data):
    outcome: Literal["captured", "duplicate", "queued"]
    path: str | None = None
    links: int = 0
    redactions: int = 0
    killed: list[Match] = []
    notices: list[str] = []


async def _capture(call: Call, request: CaptureRequest) -> CaptureReply:
    brain = call.brain
    try:
        data, origin = await _obtain(brain, request)
        document = await filing.read(brain, data, origin)
    except UnavailableError as error:
        if request.url is None:
            raise
        await inbox.queue_links(brain, [request.url], request.domain)
        return CaptureReply(outcome="queued", links=1, notices=[f"Not fetched yet: {error}."])
    except (BrainError, OSError) as error:
        what = redacted(request.file or request.url or "the text")
        reason = error.strerror if isinstance(error, OSError) else error
        raise UnreadableError(f"Cannot capture {what}: {reason}.") from error
    if isinstance(document, list):
        await filing.keep_original(brain, data, origin.name)
        await inbox.queue_links(brain, document, request.domain)
        return CaptureReply(outcome="queued", links=len(document))
    filed = await filing.file_note(
        brain,
        data,
        origin,
        document,
        request.domain,
        is_private=await off_loop(_is_in_a_private_folder, brain, request.file),
    )
    killed, notices = await _kill_marks(brain, filed.path)
    return CaptureReply(
        outcome="captured" if filed.is_new else "duplicate",
        path=filed.path,
        redactions=filed.redactions,
        killed=killed,
        notices=notices,
    )


def _is_in_a_private_folder(brain: Brain, file: str | None) -> bool:
    path = Path(file or "/").resolve()
    inside = path.is_relative_to(brain.vault.root) and str(path.relative_to(brain.vault.root))
    return bool(inside and is_in(inside, brain.settings.privacy.folders))


async def _obtain(brain: Brain, request: CaptureRequest) -> tuple[bytes, Origin]:
    if request.url:
        return await inbox.fetch(brain, request.url)
    if request.file is None:
        return (request.text or "").encode(), Origin("")
    path = Path(request.file)

    def read() -> bytes:
        if path.is_dir():
            raise UnreadableError("it is a folder; drop it in the inbox, or add --text")
        return Drop(path, path.name, path.stat()).read(brain.settings.inbox.max_file_mb)

    return await off_loop(read), Origin(path.name)


async def _kill_marks(brain: Brain, path: str) -> tuple[list[Match], list[str]]:
    screen = await Screen.current(brain)
    note = await brain.index.read(notes.by_path, path)
    if note is None or not screen.kills:
        return [], []
    try:
        with anyio.fail_after(_SCREEN_SECONDS):
            killed = await screen.note(note)
    except IndexResetError:
        raise
    except (UnavailableError, TimeoutError) as error:
        return [], [f"Not yet checked for killed beliefs: {str(error) or 'it is long'}."]
    return killed, [wording_notice(screen.no_judge)] if screen.no_judge else []


CAPTURE = Operation("capture", CaptureRequest, CaptureReply, OWNER_ONLY, _capture)
