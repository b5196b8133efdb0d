"""Let in only the owner's browser, and only by a name that is this machine's."""

import re
import secrets
from hashlib import sha256
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brain_daemon.core.errors import BrainError
from brain_daemon.interfaces.web import views
from brain_daemon.services.brain import Brain
from brain_daemon.services.browsing import opening

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    # Not no-referrer, under which a form's own Origin is "null".
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_LOCAL_NAMES = ("127.0.0.1", "localhost", "[::1]")
_HOST = re.compile(r"(?P<name>[a-z0-9.-]+|\[::1\])(?::\d{1,5})?")
_COOKIE_SECONDS = 365 * 24 * 3600
_MAX_BODY_BYTES = 300_000


class Guard:
    def __init__(self, app: ASGIApp, brain: Brain) -> None:
        self._app, self._brain = app, brain
        # A browser shares cookies between ports, and so between two homes.
        self._cookie = f"brain-{sha256(bytes(brain.home.root)).hexdigest()[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store")
            await send(message)

        request = Request(scope)
        try:
            answer = self._refusal(request) or self._admission(request)
        except (BrainError, OSError) as error:
            answer = views.refusal(503, "The token cannot be read", str(error))
        await (answer or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        named = _HOST.fullmatch(host)
        # Any port, since a tunnel may have its own. A rebound name is what must not pass.
        if not named or named["name"] not in (*_LOCAL_NAMES, *self._brain.settings.web.hosts):
            return views.refusal(421, "Unknown host", "To use this name, add it to `web.hosts`.")
        is_reading = request.method in ("GET", "HEAD")
        is_foreign = origin is not None and origin.lower() not in (
            f"http://{host}",
            f"https://{host}",
        )
        # Another site may link here, and no more.
        is_embedded = request.headers.get("sec-fetch-site", "none") not in (
            "same-origin",
            "none",
        ) and (request.headers.get("sec-fetch-dest") != "document")
        if is_foreign or is_embedded or (origin is None and not is_reading):
            advice = f"That request did not come from {host}. A proxy must pass the Host header on."
            return views.refusal(403, "Refused", advice)
        length = request.headers.get("content-length", "")
        if not is_reading and not (length.isdecimal() and int(length) <= _MAX_BODY_BYTES):
            advice = f"A request must state its length, of {_MAX_BODY_BYTES:,} bytes at most."
            return views.refusal(413 if length else 411, "Refused", advice)
        return None

    def _admission(self, request: Request) -> Response | None:
        """None lets the request through. The styles and scripts hold nothing of the owner's."""
        if request.scope["path"].startswith("/static/"):
            return None
        token, handed = opening.token(self._brain), request.query_params.get("token")

        def is_right(given: str | None) -> bool:
            return secrets.compare_digest((given or "").encode(errors="replace"), token.encode())

        is_known = is_right(request.cookies.get(self._cookie))
        if handed is None and is_known:
            return None
        if not (
            is_known or is_right(handed) or self._brain.state(opening.Door).takes(handed or "")
        ):
            advice = (
                "Run `brainctl open`, or use the address that `brainctl open --no-browser` prints."
            )
            return views.refusal(401, "This is someone's brain", advice)
        # The token leaves the address bar at once, and so stays out of history and bookmarks.
        rest = urlencode(
            [item for item in request.query_params.multi_items() if item[0] != "token"]
        )
        path = "/" + urlsplit(request.scope["raw_path"].decode("latin-1").lstrip("/\\")).path
        welcome = RedirectResponse(f"{path}?{rest}" if rest else path, 303)
        is_secure = request.headers.get("x-forwarded-proto") == "https"
        welcome.set_cookie(self._cookie, token, _COOKIE_SECONDS, httponly=True, secure=is_secure)
        return welcome
