"""Rewrite the marked blocks of a note that the brain captured. The rest is the owner's."""

from collections.abc import Callable
from pathlib import Path

from brain_daemon import files
from brain_daemon.core.encoding import decode
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store.notes import StoredNote


async def edit(brain: Brain, note: StoredNote, change: Callable[[str], str]) -> None:
    async with brain.locks["capture edits"]:
        await off_loop(_rewrite, brain.vault.root / note.path, change)


def _rewrite(path: Path, change: Callable[[str], str]) -> None:
    old = path.read_bytes()
    saved = decode(old)
    text = change(saved.text)
    if text != saved.text:
        files.replace(path, saved.with_text(text), expected=old)
