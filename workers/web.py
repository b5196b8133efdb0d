"""Serve the dashboard. Its libraries are loaded only once someone knocks."""

import importlib
import socket

import anyio

from brain_daemon.runtime.supervisor import Worker
from brain_daemon.services.brain import off_loop
from brain_daemon.services.browsing.opening import LOOPBACK, Door


async def run(worker: Worker) -> None:
    async with anyio.create_task_group() as group:
        if worker.brain.settings.web.enabled:
            group.start_soon(_serve, worker)
        while True:
            await worker.rest(30)


async def _serve(worker: Worker) -> None:
    brain, door = worker.brain, worker.brain.state(Door)
    try:
        with _listen(brain.settings.web.port) as listener:
            door.port = listener.getsockname()[1]
            await _until_wanted(listener, door)
            await off_loop(importlib.import_module, "brain_daemon.interfaces.web.serving")
            from brain_daemon.interfaces.web import serving

            server = await off_loop(serving.server_for, brain)
            door.is_serving = True
            await serving.serve(server, listener)
    finally:
        door.port, door.is_serving = None, False


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        listener = socket.create_server((LOOPBACK, 0))
    # Or a page's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _until_wanted(listener: socket.socket, door: Door) -> None:
    async def knocked() -> None:
        await anyio.wait_readable(listener)
        door.wanted.set()

    async with anyio.create_task_group() as group:
        group.start_soon(knocked)
        await door.wanted.wait()
        group.cancel_scope.cancel()
