"""One note for the owner: its text, what it claims, where its links lead, and what links to it."""

import base64
import os
import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote

from pydantic import Field

from brain_daemon import files
from brain_daemon.core import links, note, places
from brain_daemon.core.data import Data
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import NotFoundError
from brain_daemon.core.links import Resolver
from brain_daemon.services import indexing, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.kill_check import Match
from brain_daemon.services.ledger import BeliefRow
from brain_daemon.services.nightly import corrections
from brain_daemon.services.nightly.corrections import Correction
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.screening import Screen
from brain_daemon.store import marks, note_links, notes, witnesses
from brain_daemon.vault.folder import key_of

IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_MAX_IMAGE_BYTES = 20_000_000
_PLAIN_LINK = re.compile(r"\]\((?!\w+:)([^()#\s]{1,300})[#)]")
_RECENT = timedelta(30)


class Linked(Data):
    path: str
    title: str


class NoteRequest(Request):
    path: Line


class NoteReply(Data):
    path: str
    title: str
    file: str
    properties: dict[str, list[str]]
    body: str
    problem: str | None
    claims: list[BeliefRow]
    killed: list[Match]
    corrections: list[Correction]
    links: dict[str, str]  # Each as it is written, with its note's path, where there is one.
    backlinks: list[Linked]


@dataclass
class _Known:
    version: object = None
    resolver: Resolver | None = None


async def resolver(brain: Brain) -> Resolver:
    known, version = brain.state(_Known), brain.state(indexing.Scans).version
    if known.resolver is None or known.version != version:
        known.resolver = await brain.index.read(lambda db: Resolver(note_links.paths(db)))
        known.version = version
    return known.resolver


async def _note(call: Call, request: NoteRequest) -> NoteReply:
    brain, path = call.brain, key_of(request.path)
    await indexing.ensure_current(brain, call.progress)
    if (listed := await off_loop(brain.vault.note_at, path)) is None:
        raise NotFoundError(f"There is no note {path} in the vault. It may have been moved.")
    text = await off_loop(lambda: decode(listed.on_disk.read_bytes()).text)
    properties, body, problem = note.properties_and_body(text)
    stored, known = await brain.index.read(notes.by_path, path), await resolver(brain)
    screen = await Screen.current(brain)
    found = await brain.index.read(marks.of_notes, [stored.id] if stored else [])
    claims = await brain.journal.read(witnesses.claims_at, [path])
    beliefs = await ledger.by_claim(brain, claims)
    # Obsidian also opens a markdown link that leaves the suffix off.
    targets = {*note.link_targets(text), *map(unquote, _PLAIN_LINK.findall(text))}
    resolved = {target: known.resolve(target, path) for target in targets}
    return NoteReply(
        path=path,
        title=stored.title if stored else Path(path).stem,
        file=str(listed.on_disk),
        properties=properties,
        body=body,
        problem=problem,
        claims=list({beliefs[c].id: BeliefRow.of(beliefs[c]) for c in claims}.values()),
        killed=screen.matches(found[stored.id]) if stored else [],
        corrections=(await corrections.of_notes(brain, [path]))[path],
        links={target: there for target, there in resolved.items() if there},
        backlinks=[
            Linked(path=other.path, title=other.title)
            for other in sorted(await brain.index.read(note_links.naming, links.name_of(path)))
            if other.path != path
            and any(known.resolve(t, other.path) == path for t in other.targets)
        ],
    )


class RecentRequest(Request):
    limit: int = Field(12, ge=1, le=1000)


class RecentReply(Data):
    notes: list[Linked]


async def _recent(call: Call, request: RecentRequest) -> RecentReply:
    since = (call.brain.clock() - _RECENT).timestamp()
    # With room for the brain's own pages, which change all the time.
    changed = await call.brain.index.read(notes.changed_since, since, request.limit + 20)
    own = [one for one in changed if not places.never_counts(one.path)][: request.limit]
    return RecentReply(notes=[Linked(path=one.path, title=one.title) for one in own])


class ImageRequest(Request):
    target: Line
    note: Line  # That embeds it.


class ImageReply(Data):
    media_type: str
    base64: str


def _find_image(vault: Path, request: ImageRequest) -> ImageReply:
    """Among the vault's own files, so that no name can lead out of it."""
    wanted, found = links.name_of(request.target), []
    for parent, folders, names in os.walk(vault):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if links.key(name) == wanted]
    plain = (
        str(path.relative_to(vault)) for path in found if path.is_file() and not path.is_symlink()
    )
    if there := Resolver(plain).resolve(request.target, request.note):
        path = vault / there
        kind, size = IMAGE_TYPES.get(path.suffix.lower()), path.stat().st_size
        if kind and size <= _MAX_IMAGE_BYTES and not files.is_evicted(path.stat()):
            return ImageReply(
                media_type=f"image/{kind}", base64=base64.b64encode(path.read_bytes()).decode()
            )
    raise NotFoundError(f"The vault has no image {request.target} that can be shown.")


async def _image(call: Call, request: ImageRequest) -> ImageReply:
    return await off_loop(_find_image, call.brain.vault.root, request)


NOTE = Operation("note", NoteRequest, NoteReply, OWNER_ONLY, _note)
RECENT = Operation("recent_notes", RecentRequest, RecentReply, OWNER_ONLY, _recent)
IMAGE = Operation("image", ImageRequest, ImageReply, OWNER_ONLY, _image)
