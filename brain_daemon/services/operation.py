"""What an operation is: a name, a request, a reply, and who may call it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from brain_daemon.core.data import Data
from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.errors import UsageError
from brain_daemon.core.features import Feature
from brain_daemon.core.values import read_probability
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress, unreported
from brain_daemon.settings.values import Day as Day


class Caller(StrEnum):
    """The interface decides this, by the way that a request came in."""

    OWNER = "owner"
    AGENT = "agent"  # Through the agent socket, which the MCP server and the hooks use.
    BOT = "bot"  # Through the trade socket, which may be forwarded to a server.


OWNER_ONLY = frozenset({Caller.OWNER})
AGENT_ONLY = frozenset({Caller.AGENT})
OWNER_OR_AGENT = frozenset({Caller.OWNER, Caller.AGENT})
OWNER_OR_BOT = frozenset({Caller.OWNER, Caller.BOT})


@dataclass(frozen=True)
class Call:
    brain: Brain
    caller: Caller
    progress: Progress = unreported


class Request(Data):
    model_config = ConfigDict(extra="forbid", frozen=True)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


def _as_probability(value: object) -> object:
    try:
        return read_probability(str(value)) if isinstance(value, str | bool) else value
    except UsageError as error:
        raise ValueError(str(error)) from error


_STORABLE = BeforeValidator(lambda value: valid_unicode(value) if isinstance(value, str) else value)
Text = Annotated[str, Field(max_length=1_000_000), _STORABLE, AfterValidator(_not_blank)]
Line = Annotated[str, Field(max_length=2000), _STORABLE, AfterValidator(_not_blank)]

EventId = Annotated[int, Field(ge=1, lt=2**63)]
Probability = Annotated[float, BeforeValidator(_as_probability), Field(ge=0, le=1)]

_In = TypeVar("_In", bound=Request)
_Out = TypeVar("_Out", bound=BaseModel)


@dataclass(frozen=True)
class Operation(Generic[_In, _Out]):
    name: str
    request: type[_In]
    reply: type[_Out]
    callers: frozenset[Caller]
    handle: Callable[[Call, _In], Awaitable[_Out]]
    # It may change what the review queue and the vault's pages should show.
    needs_upkeep: bool = False
    feature: Feature | None = None  # Whose account its model time goes on.


AnyOperation = Operation[Any, Any]
