"""Turn captured bytes into a note: keep the original, log the plan, write, and index."""

import hashlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import structlog

from brain_daemon import files
from brain_daemon.core.encoding import decode, valid_unicode
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.note import says_private
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import one_line
from brain_daemon.services import indexing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Topic
from brain_daemon.sources.document import Distilled, Origin
from brain_daemon.sources.parsing import parse
from brain_daemon.store import captures, notes
from brain_daemon.vault import capture_note
from brain_daemon.vault.folder import key_of

log = structlog.get_logger()
_MAX_NAME_BYTES = 120


class Filed(NamedTuple):
    path: str
    is_new: bool
    redactions: int


async def read(brain: Brain, data: bytes, origin: Origin) -> Distilled | list[str]:
    return await parse(
        data, origin, brain.settings.domain_keywords, brain.settings.inbox.parse_seconds
    )


def safe_name(name: str) -> str:
    """A file name that any file system takes, and that holds no secret."""
    last = one_line(
        redacted(valid_unicode(name)).rstrip("/").rpartition("/")[2].replace("\x00", "")
    )
    return last.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "text.txt"


async def keep_original(brain: Brain, data: bytes, name: str) -> str:
    """Returns where it is, relative to the home."""

    def keep() -> Path:
        path = brain.home.originals / hashlib.sha256(data).hexdigest()[:16] / safe_name(name)
        with suppress(FileExistsError):
            files.create(path, data)
        return path

    return str((await off_loop(keep)).relative_to(brain.home.root))


async def file_note(
    brain: Brain,
    data: bytes,
    origin: Origin,
    document: Distilled,
    domain: str | None = None,
    *,
    is_private: bool = False,
) -> Filed:
    """Safe to repeat after a crash at any point, and for the same content under any name."""
    await off_loop(brain.vault.require)
    about = {
        "id": document.id,
        "name": redacted(origin.name) or "typed text",
        "original": await keep_original(brain, data, origin.name),
        "url": origin.url and redacted(origin.url),
    }
    async with brain.locks["filing"]:
        earlier = await brain.journal.read(captures.by_id, document.id)
        path = await _existing_note(brain, document.id, earlier)
        if path and (earlier is None or earlier.written):
            await brain.journal.commit(NewEvent(Kind.CAPTURE_REPEATED, about))
            return Filed(path, is_new=False, redactions=document.redactions)
        if path is None:
            is_private = is_private or await off_loop(_says_private, data)
            path = await _write(
                brain, about, origin, document, domain or document.domain, is_private
            )
        await brain.journal.commit(NewEvent(Kind.CAPTURE_WRITTEN, {"id": document.id}))
        await indexing.refresh(brain, path)
    log.info("captured", path=path, source=about["name"])
    brain.signals.announce(Topic.CAPTURES)
    return Filed(key_of(path), is_new=True, redactions=document.redactions)


def _says_private(data: bytes) -> bool:
    """The one thing that a dropped note's own frontmatter may decide."""
    with suppress(UnreadableError):
        return b"-" in data[:100] and says_private(decode(data).text)
    return False


async def _existing_note(
    brain: Brain, capture_id: str, earlier: captures.Capture | None
) -> str | None:
    """The owner may have moved the note since, or deleted it, in which case it is made again."""
    places = [note.path for note in await brain.index.read(notes.by_capture, capture_id)]
    if earlier is None and not places:
        return None
    for place in [*places, *([earlier.path] if earlier else []), ""]:
        await indexing.refresh(brain, place)
        if found := await brain.index.read(notes.by_capture, capture_id):
            return found[0].path
    return None


async def _write(
    brain: Brain,
    about: dict[str, str | None],
    origin: Origin,
    document: Distilled,
    domain: str,
    is_private: bool,
) -> str:
    day = brain.today()
    properties = {
        "source": about["name"],
        "source_url": about["url"],
        "source_type": document.source_type if origin.name else "own note",
        "date": day,
        "domain": domain,
        "original": about["original"],
        "capture_id": document.id,
        "private": is_private,
    }
    byline = " · ".join(f"{key}: {value}" for key, value in document.stated.items())
    text = capture_note.render(
        {key: value for key, value in properties.items() if value},
        document.title,
        byline,
        document.summary,
        document.text,
    )
    names = (capture_note.file_name(day, document.title, document.id[:n]) for n in (0, 8, 64))
    paths = [str(PurePosixPath("learning", domain, name)) for name in names]
    free = await off_loop(
        lambda: [path for path in paths if not (brain.vault.root / path).exists()]
    )
    path = next(iter(free), paths[-1])
    plan = about | {
        "path": path,
        "format": document.format,
        "source_type": properties["source_type"],
        "stated": document.stated,
        "redactions": document.redactions,
        "wants_summary": bool(document.summary),
    }
    await brain.journal.commit(NewEvent(Kind.CAPTURE_PLANNED, plan))
    await off_loop(files.create, brain.vault.root / path, text.encode())
    return path
