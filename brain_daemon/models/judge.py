"""The judge, in a child process: started on demand, and ended when idle to give its memory back."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from brain_daemon import metering
from brain_daemon.core.entailment import Reading
from brain_daemon.core.errors import UnavailableError
from brain_daemon.models.catalog import ModelFiles
from brain_daemon.waiting import Lock, excused

Pairs = Sequence[tuple[str, str]]
_ANSWER_SECONDS = 120
_MAX_REPLY_BYTES = 1 << 20
_BROKEN = (
    OSError,
    anyio.IncompleteRead,
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    ValueError,
)


class _Child:
    def __init__(self, process: Process) -> None:
        assert process.stdin and process.stdout  # noqa: PT018
        self.process = process
        self._requests = process.stdin
        self._replies = BufferedByteReceiveStream(process.stdout)
        self._owed = 0
        self.has_answered = False

    async def ask(self, pairs: Pairs, adapter: str | None) -> list[Reading]:
        with anyio.CancelScope(shield=True):
            await self._requests.send(json.dumps([adapter, pairs]).encode() + b"\n")
            self._owed += 1
        # A caller that gave up leaves its reply in the pipe. Skipping it spares a reload.
        while self._owed:
            line = await self._replies.receive_until(b"\n", _MAX_REPLY_BYTES)
            self._owed, self.has_answered = self._owed - 1, True
        return [Reading(*row) for row in json.loads(line)]


class Judge:
    def __init__(self, files: ModelFiles, idle_seconds: float) -> None:
        self.files = files
        self._idle_seconds = idle_seconds
        self._child: _Child | None = None
        self._turn = Lock()
        self._last_used = self._kept_until = 0.0

    @property
    def loaded(self) -> bool:
        return self._child is not None

    @property
    def is_warm(self) -> bool:
        return self._child is not None and self._child.has_answered

    async def read(self, pairs: Pairs, adapter: str | None = None) -> list[Reading]:
        """Read each (premise, hypothesis), as published or under the adapter of that name.

        Send a few at a time: callers take turns.
        """
        async with self._turn:
            if self._child is not None:
                with suppress(UnavailableError):  # It may have been killed since its last use.
                    return await self._ask(self._child, pairs, adapter)
            folder = await anyio.to_thread.run_sync(self.files.require, abandon_on_cancel=True)
            command = [sys.executable, "-P", "-m", "brain_daemon.models.nli", str(folder)]
            self._child = _Child(await anyio.open_process(command))
            return await self._ask(self._child, pairs, adapter)

    def keep_for(self, seconds: float) -> None:
        """For callers who will not have the time to wait for it to load again."""
        self._kept_until = max(self._kept_until, anyio.current_time() + seconds)

    async def release_if_idle(self) -> None:
        due = max(self._last_used + self._idle_seconds, self._kept_until)
        if not self._turn.locked() and anyio.current_time() >= due:
            await self.close()

    async def close(self) -> str:
        """Returns the child's last words."""
        child, self._child = self._child, None
        if child is None:
            return ""
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                child.process.kill()
            said = b"".join([part async for part in child.process.stderr or ()])  # type: ignore[union-attr]
            with suppress(*_BROKEN):
                await child.process.aclose()
        return said.decode(errors="replace").strip().rpartition("\n")[2]

    async def _ask(self, child: _Child, pairs: Pairs, adapter: str | None) -> list[Reading]:
        try:
            with anyio.fail_after(_ANSWER_SECONDS), excused(_ANSWER_SECONDS), metering.model_time():
                return await child.ask(pairs, adapter)
        except _BROKEN as error:
            reason = await self.close() or type(error).__name__
            raise UnavailableError(f"the judge stopped ({reason[:200]})") from error
        finally:
            self._last_used = anyio.current_time()
