"""Run the pages in uvicorn, inside the daemon's own event loop."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files as package_files

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from brain_daemon.core.errors import BrainError
from brain_daemon.interfaces.web import actions, pages, views
from brain_daemon.interfaces.web.guard import Guard
from brain_daemon.services.brain import Brain


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "no-cache"  # Kept, and asked about after an upgrade.
        return response


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are the daemon's."""
        yield


def server_for(brain: Brain) -> uvicorn.Server:
    """It compiles the templates, so call it on a thread."""
    static = _Static(directory=str(package_files(__package__) / "static"))
    app = Starlette(
        routes=[*pages.ROUTES, *actions.ROUTES, Mount("/static", static)],
        exception_handlers=dict.fromkeys([BrainError, HTTPException, Exception], views.failure),
    )
    app.router.redirect_slashes = False  # It would name http, behind a proxy that speaks https.
    app.state.brain, app.state.said = brain, {}
    views.compile_all()
    config = uvicorn.Config(
        Guard(app, brain),
        interface="asgi3",
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # An address may hold the token, or a search.
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    config.load()
    return _Server(config)


async def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    try:
        await server.serve([listener])
    finally:
        if server.started:
            with anyio.move_on_after(1.5, shield=True):
                await server.shutdown()
