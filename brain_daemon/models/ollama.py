"""Every call to Ollama: queued, timed out, retried, and stopped by a breaker while it is down."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import anyio
import tenacity
from pydantic import BaseModel, ValidationError

from brain_daemon import metering
from brain_daemon.core.backoff import Breaker
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.queueing import Priority, Ticket
from brain_daemon.core.secrets import redacted
from brain_daemon.models.prompts import Prompt, reply_tokens
from brain_daemon.models.turns import Turns
from brain_daemon.settings.schema import OllamaSettings
from brain_daemon.waiting import excused

if TYPE_CHECKING:
    from ollama import AsyncClient

_T = TypeVar("_T")
_Reply = TypeVar("_Reply", bound=BaseModel)
_FAILURES_TO_OPEN = 3
_PROBE_SECONDS = 3
_IMPORT_SECONDS = 3600


class BadReplyError(BrainError):
    """Ollama is up, and this request got no usable answer."""


class _PassingFaultError(UnavailableError):
    """Worth another try at once."""


class Ollama:
    def __init__(self, settings: OllamaSettings) -> None:
        self.settings = settings
        self.address = redacted(settings.url)
        self.installed: list[str] | None = None  # None until Ollama has listed its models.
        self.digests: dict[str, str] = {}
        self.fault: str | None = None
        self.turns = Turns()
        self._breaker = Breaker(_FAILURES_TO_OPEN, settings.cooldown_seconds)
        self._client: AsyncClient | None = None

    def has(self, model: str) -> bool:
        return any(name in (model, f"{model}:latest") for name in self.installed or [])

    def version_of(self, model: str) -> str:
        """Differs once the model is pulled anew."""
        return f"{model}@{self.digests.get(model) or self.digests.get(f'{model}:latest', '')}"

    async def probe(self) -> None:
        """Learn what is installed. Ollama answers this while busy, so it skips the queue."""
        if not self.settings.enabled:
            return
        try:
            listing = await self._call(lambda client: client.list(), "", _PROBE_SECONDS)
            self.digests = {m.model: m.digest or "" for m in listing.models if m.model}
            self.installed = list(self.digests)
            if not self._breaker.is_open(anyio.current_time()):
                self.fault = None
        except BrainError as error:
            self.installed, self.fault = None, str(error)

    async def embed(
        self, model: str, texts: Sequence[str], priority: Priority
    ) -> list[Sequence[float]]:
        reply = await self._request(
            Ticket(priority, model, interruptible=False),
            lambda client: client.embed(model, list(texts)),
        )
        if len(reply.embeddings) != len(texts):
            raise BadReplyError(
                f"{model} gave {len(reply.embeddings)} vectors for {len(texts)} texts"
            )
        return list(reply.embeddings)

    async def generate(
        self, model: str, prompt: Prompt, schema: type[_Reply], priority: Priority
    ) -> _Reply:
        context = self.settings.num_ctx
        reply = await self._request(
            Ticket(priority, model, interruptible=priority == Priority.BACKGROUND),
            lambda client: client.chat(
                model,
                [
                    {"role": "system", "content": prompt.task},
                    {"role": "user", "content": prompt.data},
                ],
                format=schema.model_json_schema(),
                options={
                    "num_ctx": context,
                    "num_predict": reply_tokens(context),
                    "temperature": 0,
                },
            ),
        )
        if not reply.done or reply.done_reason == "length":
            raise BadReplyError(f"{model}'s reply was cut off")
        try:
            return schema.model_validate_json(reply.message.content or "")
        except ValidationError as error:
            raise BadReplyError(f"{model}'s reply is not what was asked for") from error

    async def load(self, model: str) -> None:
        """A request that is given up aborts the model's load, so that one is asked for apart."""
        options = {"num_ctx": self.settings.num_ctx}
        ticket = Ticket(Priority.INTERACTIVE, model, interruptible=False)
        await self._request(ticket, lambda client: client.generate(model, options=options))

    async def family_of(self, model: str) -> str:
        shown = await self._manage(lambda client: client.show(model), model)
        return (shown.details and shown.details.family) or "nameless"

    async def create(
        self,
        model: str,
        *,
        base: str | None = None,
        files: Sequence[Path] = (),
        adapter: Sequence[Path] = (),
    ) -> None:
        """From a model's own files, or from a model that Ollama has and an adapter's files."""

        async def send(client: "AsyncClient") -> None:
            own, added = [
                {path.name: await client.create_blob(path) for path in paths} or None
                for paths in (files, adapter)
            ]
            await client.create(model, from_=base, files=own, adapters=added)

        await self._manage(send, base or "")

    async def copy(self, model: str, name: str) -> None:
        await self._manage(lambda client: client.copy(model, name), model)

    async def _manage(self, send: Callable[["AsyncClient"], Awaitable[_T]], model: str) -> _T:
        """These load no model, so they hold up nobody in the queue."""
        self._refuse_while_down()
        return await self._call(send, model, _IMPORT_SECONDS)

    async def close(self) -> None:
        if self._client:
            await self._client.close()  # type: ignore[no-untyped-call]

    async def _request(self, ticket: Ticket, send: Callable[["AsyncClient"], Awaitable[_T]]) -> _T:
        async def attempt() -> _T:
            self._refuse_while_down()
            try:
                with metering.model_time():
                    reply = await self._call(send, ticket.model, self.settings.timeout_seconds)
            except _MissingModelError:
                raise
            except UnavailableError as error:
                self._breaker.failed(anyio.current_time())
                self.fault = str(error)
                raise
            self._breaker.succeeded()
            self.fault = None
            return reply

        self._refuse_while_down()
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_PassingFaultError),
            stop=tenacity.stop_after_attempt(self.settings.attempts),
            wait=tenacity.wait_random_exponential(0.2, 5),
            reraise=True,
        )
        # Each try queues anew, so the pause between two holds nobody up.
        reply: _T = await retrying(self.turns.take, ticket, attempt)
        return reply

    def _refuse_while_down(self) -> None:
        if not self.settings.enabled:
            raise UnavailableError("Ollama is switched off (ollama.enabled)")
        if self._breaker.is_open(anyio.current_time()):
            raise UnavailableError(self.fault or f"Ollama at {self.address} keeps failing")

    async def _call(
        self, send: Callable[["AsyncClient"], Awaitable[_T]], model: str, seconds: float
    ) -> _T:
        client = self._client = self._client or await anyio.to_thread.run_sync(self._connect)
        import httpx
        from ollama import ResponseError

        try:
            with anyio.fail_after(seconds), excused(seconds):
                return await send(client)
        except TimeoutError as error:
            raise UnavailableError(
                f"Ollama at {self.address} gave no answer in {seconds:g} s"
            ) from error
        except (ConnectionError, httpx.HTTPError) as error:
            raise _PassingFaultError(f"Ollama is not reachable at {self.address}") from error
        except ResponseError as error:
            said = f"Ollama answered {error.status_code}: {str(error.error)[:200]}"
            if error.status_code == httpx.codes.NOT_FOUND and model:
                raise _MissingModelError(lacks(model)) from error
            busy = error.status_code >= 500 or error.status_code == httpx.codes.TOO_MANY_REQUESTS
            raise (_PassingFaultError if busy else BadReplyError)(said) from error
        except (ValueError, TypeError) as error:
            raise _PassingFaultError(f"{self.address} does not answer as Ollama does") from error

    def _connect(self) -> "AsyncClient":
        """On a thread, because the import takes half a second."""
        from ollama import AsyncClient

        # The owner's notes must not take a detour through a proxy named in the environment.
        return AsyncClient(self.settings.url, trust_env=False)


class _MissingModelError(UnavailableError):
    """No sign that Ollama is down."""


def lacks(model: str) -> str:
    return f"Ollama does not have {model} (`ollama pull {model}`)"
