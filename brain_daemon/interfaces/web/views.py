"""Call an operation for a request, and turn a template into a response."""

from typing import Any

import structlog
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from brain_daemon.core import graph
from brain_daemon.core.errors import BrainError, NotFoundError, UsageError
from brain_daemon.interfaces.web import charts, wording
from brain_daemon.services import table
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import Call, Caller

Reply = dict[str, Any]
log = structlog.get_logger()
_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= wording.FILTERS
_TEMPLATES.tests["drawn"] = graph.is_drawn
_TEMPLATES.globals["charts"] = charts


def compile_all() -> None:
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def brain_of(request: Request) -> Brain:
    brain: Brain = request.app.state.brain
    return brain


async def call(request: Request, method: str, /, **params: Any) -> Reply:
    given = {name: value for name, value in params.items() if value is not None}
    return await table.perform(Call(brain_of(request), Caller.OWNER), method, given)


async def fragment(request: Request, name: str, /, **context: Any) -> HTMLResponse:
    brain = brain_of(request)
    context["now"] = brain.clock().astimezone(brain.zone)
    return HTMLResponse(await off_loop(_TEMPLATES.get_template(name).render, context))


async def page(request: Request, name: str, /, **context: Any) -> HTMLResponse:
    said = request.app.state.said.pop(request.query_params.get("said"), None)
    return await fragment(request, name, glance=await call(request, "glance"), said=said, **context)


def refusal(status: int, title: str, advice: str, *, is_inside: bool = False) -> HTMLResponse:
    """It calls no operation, so it works for a stranger and for a broken brain."""
    template = _TEMPLATES.get_template("refusal.html")
    return HTMLResponse(template.render(title=title, advice=advice, is_inside=is_inside), status)


async def failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, title, advice = error.status_code, error.detail, "There is no such page."
    elif isinstance(error, NotFoundError):
        status, title, advice = 404, "Not found", str(error)
    elif isinstance(error, UsageError):
        status, title, advice = 400, "That cannot be asked", str(error)
    elif isinstance(error, BrainError):
        status, title, advice = 503, "The brain could not answer", str(error)
    else:  # Starlette raises it again, and uvicorn logs it.
        status, title, advice = 500, "Internal error", "`brainctl service logs` has the details."
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": advice}, status)
    return refusal(status, title, advice, is_inside=True)
