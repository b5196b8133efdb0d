"""Send one made-up note through capture, the index and recall, and leave nothing of it.

It is a hidden file while it is in the inbox and the vault, and it meets the index inside a
transaction that is rolled back. So no search can ever find it, even after a crash.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from brain_daemon import files
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.services import embedding, inbox, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Topic, unreported
from brain_daemon.sources.document import Distilled
from brain_daemon.sources.drops import CANARY
from brain_daemon.store import trial
from brain_daemon.store.index import IndexResetError
from brain_daemon.store.notes import NoteFile
from brain_daemon.vault import capture_note
from brain_daemon.vault.folder import Listed
from brain_daemon.waiting import excused

_PATIENCE_SECONDS = 45


async def fly(brain: Brain) -> None:
    word = "canary" + "".join(chr(ord("a") + byte % 26) for byte in os.urandom(12))
    text = f"The small yellow bird called {word} sings at the bottom of the coal mine."
    async with brain.locks["canary"]:
        with _stage("capture"):
            note = await off_loop(_through_the_vault, brain, await _through_the_inbox(brain, text))
        with _stage("the index"):
            by_hash = await _vectors(brain, note)
            query = await embedding.of_query(brain, text, []) if by_hash else None
            ageing = ledger.ageing(brain, brain.today())
            found = await brain.index.write(trial.search_for, note, by_hash, word, query, ageing)
        with _stage("recall"):
            if not found.by_keyword:
                raise BrainError("its own word did not find it. Run `brainctl rebuild`")
            if by_hash and not found.by_vector:
                raise BrainError("its own text did not find its vector. Run `brainctl rebuild`")


@contextmanager
def _stage(name: str) -> Iterator[None]:
    try:
        yield
    except IndexResetError:
        raise
    except (BrainError, OSError) as error:
        raise BrainError(f"The canary did not get through {name}: {error}") from error


async def _through_the_inbox(brain: Brain, text: str) -> Distilled:
    path, arrival = brain.settings.inbox.path / CANARY, brain.state(inbox.Canary)
    patience = _PATIENCE_SECONDS + brain.settings.inbox.settle_seconds
    arrival.read = None
    await inbox.waiting_in(brain, inbox.Lane.TEXT)  # For its words, should the inbox be away.
    await off_loop(files.replace, path, text.encode())
    try:
        with anyio.move_on_after(patience), excused(patience):
            while not (arrival.read and text in arrival.read.text):
                if brain.workers is None:
                    await inbox.step(brain, inbox.Lane.TEXT, unreported, only=CANARY)
                brain.signals.announce(Topic.DROPS)
                await anyio.sleep(0.25)
            return arrival.read
    finally:
        path.unlink(missing_ok=True)
    why = arrival.held or "the inbox worker did not take it. Run `brainctl service restart`"
    raise UnavailableError(f"after {patience:g} s, {why}")


def _through_the_vault(brain: Brain, document: Distilled) -> NoteFile:
    brain.vault.require()
    text = capture_note.render({"date": brain.today()}, document.title, "", [], document.text)
    learning = brain.vault.root / "learning"
    with files.staged(
        (learning if learning.is_dir() else learning.parent) / CANARY, text.encode()
    ) as path:
        found = path.stat()
        content, note = brain.vault.read(CANARY, Listed(str(path), found.st_size, "", 0), None)
    return NoteFile(CANARY, "", found.st_mtime, content, note)


async def _vectors(brain: Brain, file: NoteFile) -> dict[str, bytes]:
    """None where search is by keywords for a reason that `status` already gives."""
    models = brain.models
    is_awaited = models.embedder is models.built_in and not models.built_in.files.present
    if models.embedder is None or is_awaited or file.note is None:
        return {}
    passages = {chunk.hash: chunk.passage for chunk in file.note.chunks}
    rows = await models.embedder.passages(list(passages.values()))
    return dict(zip(passages, (row.tobytes() for row in rows), strict=True))
