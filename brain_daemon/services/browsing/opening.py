"""`open`: where the dashboard is, and who may come in."""

import secrets
from dataclasses import dataclass, field

import anyio

from brain_daemon import tokens
from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError
from brain_daemon.services import proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health.summary import Kept
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request

LOOPBACK = "127.0.0.1"
_START_SECONDS = 20
_TICKET_SECONDS = 300


@dataclass
class Door:
    port: int | None = None
    is_serving: bool = False
    wanted: anyio.Event = field(default_factory=anyio.Event)
    tickets: dict[str, float] = field(default_factory=dict)  # Each with its end.

    @property
    def address(self) -> str | None:
        return f"http://{LOOPBACK}:{self.port}/" if self.port else None

    def takes(self, ticket: str) -> bool:
        return anyio.current_time() < self.tickets.pop(ticket, 0)


def token(brain: Brain) -> str:
    return tokens.read(brain.home.web_token)


class OpenRequest(Request):
    new_token: bool = False


class OpenReply(Data):
    url: str
    # For a browser's command line, which other users can read. It works once.
    once: str
    remote_urls: list[str]
    notices: list[str]


async def _open(call: Call, request: OpenRequest) -> OpenReply:
    brain, door, settings = call.brain, call.brain.state(Door), call.brain.settings.web
    if request.new_token:
        brain.home.web_token.unlink(missing_ok=True)
        door.tickets.clear()
    if not settings.enabled:
        raise UnavailableError("The dashboard is off. Set web.enabled = true, and restart.")
    if brain.workers is None:
        raise UnavailableError(
            "The daemon serves the dashboard, and is not running. Start it with "
            "`brainctl service start`, or `brainctl run`."
        )
    door.wanted.set()
    with anyio.move_on_after(_START_SECONDS):
        while not door.is_serving:  # noqa: ASYNC110 - its worker may restart meanwhile
            await anyio.sleep(0.02)
    if not door.is_serving:
        raise UnavailableError("The dashboard's worker has not started. See `brainctl status`.")
    secret, ticket, now = (
        await off_loop(token, brain),
        secrets.token_urlsafe(24),
        anyio.current_time(),
    )
    door.tickets = {old: end for old, end in door.tickets.items() if end > now}
    door.tickets[ticket] = now + _TICKET_SECONDS
    has_moved = settings.port not in (0, door.port)
    return OpenReply(
        url=f"{door.address}?token={secret}",
        once=f"{door.address}?token={ticket}",
        remote_urls=[f"https://{host}/?token={secret}" for host in settings.hosts],
        notices=[f"Port {settings.port} (web.port) is taken, so it is on {door.port}."] * has_moved,
    )


class Glance(Data):
    review: int
    verdict: str | None
    problems: int


async def _glance(call: Call, _: Request) -> Glance:
    brain, summary = call.brain, call.brain.state(Kept).summary
    return Glance(
        review=len((await proposing.queue(brain)).waiting),
        verdict=summary and summary.verdict,
        problems=len(brain.problems),
    )


OPEN = Operation("open", OpenRequest, OpenReply, OWNER_ONLY, _open)
GLANCE = Operation("glance", Request, Glance, OWNER_ONLY, _glance)
