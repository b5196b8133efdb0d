"""The sockets, one for each kind of caller: JSON-RPC 2.0 in front of the table of operations."""

import json
import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
import structlog
from anyio.abc import SocketStream
from anyio.streams.buffered import BufferedByteReceiveStream

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.runtime import protocol
from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services import table
from brain_daemon.services.operation import Call, Caller
from brain_daemon.services.signals import Progress

log = structlog.get_logger()
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)
_PROGRESS_EVERY_SECONDS = 0.1
_UNSENT_MESSAGES = 16


async def run(worker: Worker) -> None:
    await _listen(worker, worker.brain.home.socket, Caller.OWNER)


async def run_for_bots(worker: Worker) -> None:
    await _listen(worker, worker.brain.home.trade_socket, Caller.BOT)


async def run_for_agents(worker: Worker) -> None:
    await _listen(worker, worker.brain.home.agent_socket, Caller.AGENT)


async def _listen(worker: Worker, path: Path, caller: Caller) -> None:
    """The daemon holds the home's lock, so a socket file that is already there is a dead one."""
    call = Call(worker.brain, caller)
    while True:
        path.unlink(missing_ok=True)  # noqa: ASYNC240
        try:
            async with (
                await anyio.create_unix_listener(path, mode=0o600) as listener,
                anyio.create_task_group() as group,
            ):
                group.start_soon(listener.serve, lambda stream: _serve(call, stream))
                while await anyio.Path(path).exists():  # A cleaner of /tmp may take it.
                    await worker.rest(10)
                group.cancel_scope.cancel()
        finally:
            path.unlink(missing_ok=True)  # noqa: ASYNC240


async def _serve(call: Call, stream: SocketStream) -> None:
    """Calls on one connection are answered in order."""
    outbox, unsent = anyio.create_memory_object_stream[Any](_UNSENT_MESSAGES)
    last_report = -math.inf

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last_report
        if done == total or anyio.current_time() - last_report >= _PROGRESS_EVERY_SECONDS:
            last_report = anyio.current_time()
            params = {"stage": stage, "done": done, "total": total}
            with suppress(anyio.WouldBlock, *_GONE):
                outbox.send_nowait(
                    {"jsonrpc": "2.0", "method": protocol.PROGRESS, "params": params}
                )

    async def send_all() -> None:
        with unsent, suppress(*_GONE):
            async for message in unsent:
                await stream.send(protocol.line(message))

    async with stream, anyio.create_task_group() as group:
        group.start_soon(send_all)
        lines = BufferedByteReceiveStream(stream)
        with outbox, suppress(*_GONE):
            try:
                while True:
                    raw = await lines.receive_until(b"\n", protocol.MAX_LINE_BYTES)
                    if raw.strip() and (reply := await _answer_line(call, raw, progress)):
                        await outbox.send(reply)
            except anyio.DelimiterNotFound:
                too_long = f"A line may hold at most {protocol.MAX_LINE_BYTES} bytes."
                await outbox.send(_error(None, protocol.INVALID_REQUEST, too_long))


async def _answer_line(call: Call, raw: bytes, progress: Progress) -> Any:
    try:
        message = json.loads(raw)
    except (ValueError, RecursionError) as error:
        return _error(None, protocol.PARSE_ERROR, f"Not JSON: {error}")
    if isinstance(message, list) and message:
        return [reply for one in message if (reply := await _answer(call, one, progress))]
    return await _answer(call, message, progress)


async def _answer(call: Call, message: Any, progress: Progress) -> dict[str, Any] | None:
    fields = message if isinstance(message, dict) else {}
    call_id, method, params = fields.get("id"), fields.get("method"), fields.get("params") or {}
    if fields.get("jsonrpc") != "2.0" or not isinstance(method, str):
        expected = 'A request is {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}.'
        return _error(call_id, protocol.INVALID_REQUEST, expected)
    try:
        if not isinstance(params, dict):
            raise UsageError("params must be an object, by name")
        if params.pop(protocol.PROGRESS, None):
            call = replace(call, progress=progress)
        reply = {
            "jsonrpc": "2.0",
            "id": call_id,
            "result": await table.perform(call, method, params),
        }
    except table.UnknownOperationError as error:
        reply = _error(call_id, protocol.METHOD_NOT_FOUND, str(error))
    except UsageError as error:
        reply = _error(call_id, protocol.INVALID_PARAMS, str(error))
    except BrainError as error:
        reply = _error(call_id, protocol.FAILED, str(error))
    except Exception as error:
        log.exception("operation.crashed", method=method)
        said = f"Internal error ({type(error).__name__}). The details are in {call.brain.home.log}."
        reply = _error(call_id, protocol.INTERNAL_ERROR, said)
    return reply if "id" in fields else None


def _error(call_id: Any, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": call_id, "error": {"code": code, "message": message}}
