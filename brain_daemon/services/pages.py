"""Write the brain's own pages in `live/`. One that it did not write is archived first."""

from itertools import count
from pathlib import Path, PurePosixPath

from brain_daemon import files
from brain_daemon.core.places import PAGE_ARCHIVE
from brain_daemon.services import editing, indexing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.vault import live_page


async def write(brain: Brain, path: str, content: str, *, is_empty: bool = False) -> None:
    """A page with nothing on it is not started, and displaces no file of the owner's."""
    async with brain.locks["pages"]:
        old, new = await editing.read(brain, path), live_page.sealed(content)
        is_ours = old is not None and live_page.is_sealed(old)
        if old == new or (is_empty and not is_ours):
            return
        if old is None:
            await off_loop(files.create, brain.vault.root / path, new)
        else:
            if not is_ours:
                await off_loop(_archive, brain.vault.root, PurePosixPath(path), old, brain.today())
            await off_loop(lambda: files.replace(brain.vault.root / path, new, expected=old))
    await indexing.refresh(brain, str(PurePosixPath(path).parent))


def _archive(vault: Path, page: PurePosixPath, data: bytes, day: str) -> None:
    for number in count(1):
        suffix = f"-{number}" * (number > 1)
        target = vault / PAGE_ARCHIVE / f"{page.stem}-{day}{suffix}{page.suffix}"
        try:
            files.create(target, data)
        except FileExistsError:
            if target.read_bytes() != data:
                continue
        return
