"""Run a task of the tuning child, which gives way to every verdict."""

import json
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from brain_daemon import metering
from brain_daemon.core.errors import UnavailableError
from brain_daemon.urgency import as_a_bystander
from brain_daemon.waiting import excused

Listener = Callable[[str, int, int], Awaitable[None]]
# Between two reports, which may be a large model's download apart.
_QUIET_SECONDS = 3 * 3600
_MAX_REPORT_BYTES = 10_000_000


async def run(task: str, on_progress: Listener, **arguments: Any) -> Any:
    module = "brain_daemon.models.tuning.child"
    command = [sys.executable, "-P", "-m", module, task, json.dumps(arguments)]
    said: dict[str, Any] = {}
    child = await anyio.open_process(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert child.stdout
    lines = BufferedByteReceiveStream(child.stdout)
    try:
        with as_a_bystander(child.pid), suppress(anyio.IncompleteRead):
            while "result" not in said and "error" not in said:
                with (
                    anyio.fail_after(_QUIET_SECONDS),
                    excused(_QUIET_SECONDS),
                    metering.model_time(),
                ):
                    said = json.loads(await lines.receive_until(b"\n", _MAX_REPORT_BYTES))
                if "progress" in said:
                    await on_progress(*said["progress"])
    except TimeoutError:
        said = {"error": f"Tuning made no progress in {_QUIET_SECONDS // 3600} hours"}
    finally:
        with anyio.CancelScope(shield=True):
            with suppress(ProcessLookupError):
                child.kill()
            await child.aclose()
    if "result" in said:
        return said["result"]
    died = "The tuning process died. If it ran out of memory, choose a smaller tune.base"
    raise UnavailableError(f"{said.get('error', died).rstrip('.')}.")
