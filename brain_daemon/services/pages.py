"""Write the brain's own pages in `live/`. One that it did not write is archived first."""

from collections.abc import Callable
from itertools import count
from pathlib import Path, PurePosixPath

from brain_daemon import files
from brain_daemon.core.places import PAGE_ARCHIVE
from brain_daemon.core.privacy import NO_VEIL, Veil, is_in, without_money
from brain_daemon.services import editing, indexing, privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.vault import live_page

Render = Callable[[Veil], str]
_SYNCED = "*This vault is synced, so private items and money are left out. `brainctl` shows all.*"


async def write(brain: Brain, path: str, render: Render, *, is_empty: bool = False) -> None:
    """A page with nothing on it is not started, and displaces no file of the owner's."""
    settings = brain.settings
    is_mirrored = bool(settings.mirror.path and is_in(path, settings.mirror.folders))
    public = render(await privacy.veil(brain)) if settings.vault.synced or is_mirrored else ""
    if is_mirrored:
        await off_loop(_keep_for_the_mirror, brain.home.public_pages / path, public)
    content = (
        f"{without_money(public).rstrip()}\n\n{_SYNCED}"
        if settings.vault.synced
        else render(NO_VEIL)
    )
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


def _keep_for_the_mirror(path: Path, text: str) -> None:
    data = text.encode("utf-8", "replace")
    if not path.exists() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, data)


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
