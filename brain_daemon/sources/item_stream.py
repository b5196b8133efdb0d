"""Have a child process read a source, and take its items a batch at a time."""

import json
import os
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.sources import memory_cap
from brain_daemon.waiting import excused

Row = dict[str, Any]
_Take = Callable[[list[Row]], Awaitable[None]]
_COMMAND = [sys.executable, "-P", "-m", "brain_daemon.sources.item_reader"]
_BATCH, _BATCH_SECONDS = 200, 2
_MAX_LINE_BYTES = 50_000_000


async def stream(request: Row, take: _Take, seconds: float) -> Row:
    """Returns the reader's cursor and faults. `seconds` is how long it may stay silent."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    child = await anyio.open_process(_COMMAND, stderr=subprocess.DEVNULL, env=environment)
    try:
        async with memory_cap.capped(child, memory_cap.SOURCE_BYTES):
            return await _converse(child, request, take, seconds)
    except anyio.BrokenResourceError:
        raise BrainError("its reader stopped before the end") from None
    finally:
        with (
            anyio.CancelScope(shield=True),
            suppress(ProcessLookupError, anyio.BrokenResourceError),
        ):
            if child.returncode is None:
                child.kill()
            await child.aclose()


async def _converse(child: Process, request: Row, take: _Take, seconds: float) -> Row:
    assert child.stdin and child.stdout  # noqa: PT018
    await child.stdin.send(json.dumps(request).encode() + b"\n")
    lines, batch = BufferedByteReceiveStream(child.stdout), list[Row]()
    due = anyio.current_time() + _BATCH_SECONDS
    while True:
        message = await _next(lines, seconds)
        batch += [message["item"]] if "item" in message else []
        has_ended = not message.keys() & {"item", "alive"}
        if has_ended or len(batch) == _BATCH or anyio.current_time() >= due:
            await take(batch)
            batch, due = [], anyio.current_time() + _BATCH_SECONDS
        if "error" in message:
            failure = UnavailableError if message["is_outage"] else UnreadableError
            raise failure(message["error"])
        if has_ended:
            return message


async def _next(lines: BufferedByteReceiveStream, seconds: float) -> Row:
    try:
        with anyio.fail_after(seconds), excused(seconds):
            return dict(json.loads(await lines.receive_until(b"\n", _MAX_LINE_BYTES)))
    except TimeoutError:
        raise BrainError(f"its reader was silent for {seconds:g} s") from None
    except (anyio.IncompleteRead, anyio.DelimiterNotFound, ValueError):
        raise BrainError("its reader stopped before the end") from None
