"""Copy chosen folders into a second vault, without what is private, and without money."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from brain_daemon import files, hook_files
from brain_daemon.core import places
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.privacy import Veil, is_in, without_money
from brain_daemon.core.secrets import redacted
from brain_daemon.services import hearing, indexing, privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Progress
from brain_daemon.store import notes

_MARK = "<!-- brain:mirror A copy. Edit the original; changes here are set aside. -->"
_FAULTS_LISTED = 3


@dataclass
class _Copied:
    """What each copy was made from, so that an unchanged note is not read again."""

    terms: object = None
    sources: dict[str, object] = field(default_factory=dict)


async def catch_up(brain: Brain, progress: Progress, *, thorough: bool = False) -> None:
    chosen, copied = brain.settings.mirror, brain.state(_Copied)
    with brain.reporting("mirror"):
        if chosen.path is None:
            return
        if not chosen.folders:
            raise BrainError(
                "mirror.path is set, and mirror.folders names nothing to copy. Add a folder to it."
            )
        await hearing.catch_up(brain, progress)
        # A note that is missing now may be back in a moment, and one that is private unread.
        if not indexing.is_whole(brain):
            return
        async with brain.locks["mirror"]:
            veil, known = await privacy.veil(brain), await brain.index.read(notes.known, "")
            if thorough or copied.terms != (chosen, veil):
                copied.terms, copied.sources = (chosen, veil), {}
            wanted = {
                path: note.hash for path, note in known.items() if is_in(path, chosen.folders)
            }
            if faults := await off_loop(_Mirror(brain, chosen.path, veil, copied).match, wanted):
                raise UnavailableError(f"The mirror: {'; '.join(faults[:_FAULTS_LISTED])}")


@dataclass
class _Mirror:
    brain: Brain
    root: Path
    veil: Veil
    copied: _Copied

    def match(self, wanted: dict[str, str]) -> list[str]:
        if not self.root.parent.is_dir():
            return [f"{self.root.parent} is not there, so nothing is copied"]
        listed = self.root / ".brain-mirror.json"
        before = hook_files.read(listed)
        written, faults = dict(before), []
        for path in {**dict.fromkeys(before), **wanted}:
            source = (
                wanted.get(path),
                files.signature(self.brain.home.public_pages / path)
                if path.startswith("live/")
                else (),
            )
            if self.copied.sources.get(path) == source and (path in wanted or path not in written):
                continue
            try:
                self._copy(path, self._content(path) if path in wanted else None, written)
                self.copied.sources[path] = source
            except (BrainError, OSError) as error:
                faults.append(f"{path}: {error}")
        if written != before:
            files.replace(listed, json.dumps(written).encode())
        return faults

    def _content(self, path: str) -> bytes | None:
        page = self.brain.home.public_pages / path
        text = privacy.public_text(self.brain, self.veil, path)
        if places.never_counts(path) and not self.veil.hides_path(path) and page.is_file():
            text = page.read_text("utf-8")
        if text is None:
            return None
        text = redacted(text if self.brain.settings.mirror.money else without_money(text))
        return f"{text.rstrip()}\n\n{_MARK}\n".encode()

    def _copy(self, path: str, content: bytes | None, written: dict[str, str]) -> None:
        target = self.root / path
        if target.resolve() != self.root.resolve() / path or Path(path).is_absolute():
            raise BrainError("its place in the mirror is a link, and is left alone")
        old = target.read_bytes() if target.exists() else None
        if old is not None and old != content:
            if path not in written and _MARK.encode() not in old:
                if content is None:
                    return
                raise BrainError("the mirror has a file of yours by that name, which is left alone")
            if written.get(path) != sha256(old).hexdigest():
                self._set_aside(path, old)
        if content is None:
            target.unlink(missing_ok=True)
            written.pop(path, None)
            return
        if old != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            files.replace(target, content, expected=old)
        written[path] = sha256(content).hexdigest()

    def _set_aside(self, path: str, edited: bytes) -> None:
        kept = (
            self.brain.home.set_aside / "mirror" / sha256(edited).hexdigest()[:8] / Path(path).name
        )
        if not kept.exists():
            files.create(kept, edited)
