"""Each page: the operations that it reads, and its template."""

import base64
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from brain_daemon.interfaces.web import note_html
from brain_daemon.interfaces.web.views import call, fragment, page
from brain_daemon.services.brain import off_loop

_HITS = 20
_BELIEFS = 100
_VERDICTS = 25


def _asked(request: Request, name: str) -> str | None:
    return request.query_params.get(name, "").strip() or None


async def today(request: Request) -> Response:
    return await page(
        request,
        "today.html",
        health=await call(request, "health"),
        status=await call(request, "status"),
        kept=await call(request, "last_briefing"),
    )


async def briefing(request: Request) -> Response:
    """On a large vault this takes seconds, so Today asks for it once it is on screen."""
    return await fragment(
        request, "briefing.html", kept=await call(request, "last_briefing", fresh=True)
    )


async def search(request: Request) -> Response:
    query = _asked(request, "q")
    found: dict[str, Any] = await (
        call(request, "ask", query=query, limit=_HITS) if query else call(request, "recent_notes")
    )
    return await page(request, "search.html", query=query or "", found=found)


async def note(request: Request) -> Response:
    read = await call(request, "note", path=request.path_params["path"])
    shown = await off_loop(lambda: note_html.render(read, in_full="all" in request.query_params))
    return await page(request, "note.html", note=read, shown=shown)


async def image(request: Request) -> Response:
    found = await call(
        request, "image", target=_asked(request, "target"), note=_asked(request, "note")
    )
    return Response(base64.b64decode(found["base64"]), media_type=found["media_type"])


async def beliefs(request: Request) -> Response:
    state, limit = _asked(request, "state") or "valid", _asked(request, "limit") or _BELIEFS
    listed = await call(request, "claims", state=state, limit=limit)
    return await page(request, "beliefs.html", listed=listed, state=state)


async def belief(request: Request) -> Response:
    why = await call(request, "why", claim=request.path_params["id"])
    course = await call(request, "belief_course", claim=why["claim"]["id"])
    return await page(request, "belief.html", why=why, course=course["days"])


async def kills(request: Request) -> Response:
    return await page(request, "kills.html", kills=(await call(request, "kill_records"))["kills"])


async def review(request: Request) -> Response:
    snoozed = "snoozed" in request.query_params
    queue, wanted = await call(request, "review", snoozed=snoozed), _asked(request, "item")
    at = next((at for at, item in enumerate(queue["items"]) if wanted in (None, item["id"])), None)
    if at is None:
        # Never another item in its place: the next key would decide that one.
        context = {"queue": queue, "snoozed": snoozed, "is_gone": wanted is not None}
        return await page(request, "review_empty.html", **context)
    grounds = await call(request, "review_grounds", id=queue["items"][at]["id"])
    return await page(request, "review.html", queue=queue, at=at, grounds=grounds, snoozed=snoozed)


async def calibration(request: Request) -> Response:
    author = _asked(request, "author")
    return await page(
        request,
        "calibration.html",
        author=author,
        scores=await call(request, "calibration", author=author),
        exam=await call(request, "exam"),
        checks=(await call(request, "truth_checks"))["history"],
    )


async def oversight(request: Request) -> Response:
    gates, wanted = await call(request, "oversight_gates"), _asked(request, "bot")
    bots = {row["bot"]: row for row in gates["bots"]}
    name = wanted if wanted in bots else next(iter(bots), None)
    of_the_bot = name and {
        **bots[name],
        "report": (await call(request, "oversight_report", bot=name))["bots"][0],
        "savings": (await call(request, "savings", bot=name))["days"],
        "verdicts": (await call(request, "verdicts", bot=name, limit=_VERDICTS))["verdicts"],
    }
    return await page(request, "oversight.html", gates=gates, bot=of_the_bot)


async def graph(request: Request) -> Response:
    return await page(request, "graph.html")


ROUTES = [
    Route("/", today),
    Route("/briefing", briefing),
    Route("/search", search),
    Route("/note/{path:path}", note),
    Route("/image", image),
    Route("/beliefs", beliefs),
    Route("/belief/{id}", belief),
    Route("/kills", kills),
    Route("/review", review),
    Route("/calibration", calibration),
    Route("/oversight", oversight),
    Route("/brain", graph),
]
