"""What a page may post: a decision, a ruling on a belief, or a question about the graph."""

import secrets
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.interfaces.web.views import call

_RULINGS = {"verify": "Verified today.", "deprecate": "Retired. Verifying it brings it back."}


class Said(NamedTuple):
    text: str
    about: str = ""
    is_an_error: bool = False


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def _onward(request: Request, path: str, said: Said, **query: str) -> Response:
    """The words stay here. In the address, any link could put words in the dashboard's mouth."""
    request.app.state.said = {(key := secrets.token_hex(4)): said}
    return RedirectResponse(f"{path}?{urlencode({**query, 'said': key})}", 303)


async def decide(request: Request) -> Response:
    form = await _form(request)
    decision, _, keep = form.get("decision", "").partition(" ")
    among = {"snoozed": "1"} if "snoozed" in form else {}
    try:
        done = await call(
            request,
            "decide",
            id=form.get("id"),
            decision=decision,
            keep=keep or None,
            wording=form.get("wording", "").strip() or None if decision == "approve" else None,
        )
    except BrainError as error:
        said = Said(str(error), is_an_error=True)
        return _onward(request, "/review", said, item=form.get("id", ""), **among)
    said = Said(f"{done['decision'].capitalize()}. {done['result']}", done["summary"])
    return _onward(request, "/review", said, item=form.get("next", ""), **among)


async def rule(request: Request) -> Response:
    claim, ruling = request.path_params["id"], (await _form(request)).get("ruling", "")
    if ruling not in _RULINGS:
        raise UsageError(f"ruling: it is one of {', '.join(_RULINGS)}")
    try:
        await call(request, ruling, claim=claim)
        said = Said(_RULINGS[ruling])
    except BrainError as error:
        said = Said(str(error), is_an_error=True)
    return _onward(request, f"/belief/{quote(claim)}", said)


async def graph(request: Request) -> Response:
    try:
        params = dict(await request.json())
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError("The body must be a JSON object.") from error
    method = "graph_find" if "query" in params else "graph"
    return JSONResponse(await call(request, method, **{str(k): v for k, v in params.items()}))


ROUTES = [
    Route("/review", decide, methods=["POST"]),
    Route("/belief/{id}", rule, methods=["POST"]),
    Route("/api/graph", graph, methods=["POST"]),
]
