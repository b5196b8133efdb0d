"""Have a child process read an untrusted file, within a time limit."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from subprocess import CompletedProcess

import anyio
from anyio.abc import ByteReceiveStream

from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.sources import memory_cap
from brain_daemon.sources.document import Distilled, Origin
from brain_daemon.waiting import excused

_COMMAND = [sys.executable, "-P", "-m", "brain_daemon.sources.parser"]


async def parse(
    data: bytes, origin: Origin, keywords: Mapping[str, Sequence[str]], seconds: float
) -> Distilled | list[str]:
    """The document, or the URLs when the file is only links.

    A crash or a time-out raises a plain BrainError, since a busy machine may be the cause.
    """
    request = json.dumps({"origin": asdict(origin), "keywords": keywords, "seconds": seconds})
    try:
        with anyio.fail_after(seconds), excused(seconds):
            child = await _run(request.encode() + b"\n" + data)
    except TimeoutError:
        raise BrainError(
            f"reading it took longer than {seconds:g} s (inbox.parse_seconds)"
        ) from None
    except (anyio.BrokenResourceError, ExceptionGroup):
        raise BrainError("the reader stopped before it had the whole file") from None
    if child.returncode:
        last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BrainError(
            f"the reader crashed on it ({last_words.partition(':')[0] or child.returncode})"
        )
    outcome = json.loads(child.stdout)
    if "unreadable" in outcome:
        raise UnreadableError(outcome["unreadable"])
    return Distilled(**outcome["distilled"]) if "distilled" in outcome else list(outcome["links"])


async def _run(given: bytes) -> CompletedProcess[bytes]:
    # A maths library's thread for each core would reserve more than the child's memory limit.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    output, complaints = bytearray(), bytearray()
    async with (
        await anyio.open_process(_COMMAND, env=environment) as child,
        memory_cap.capped(child, memory_cap.DOCUMENT_BYTES),
        anyio.create_task_group() as group,
    ):
        assert child.stdin and child.stdout and child.stderr  # noqa: PT018
        group.start_soon(_collect, child.stdout, output)
        group.start_soon(_collect, child.stderr, complaints)
        await child.stdin.send(given)
        await child.stdin.aclose()
        status = await child.wait()
    return CompletedProcess(_COMMAND, status, bytes(output), bytes(complaints))


async def _collect(stream: ByteReceiveStream, into: bytearray) -> None:
    async for piece in stream:
        into.extend(piece)
