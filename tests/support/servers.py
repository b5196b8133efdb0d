"""Scripted servers on loopback: a web site, and an Ollama for faults and exact replies."""

import json
import select
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class Exchange(BaseHTTPRequestHandler):
    def reply(self, body: bytes | str, status: int = 200, **headers: str) -> None:
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"content_length": str(len(data)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def hang(self, until: threading.Event) -> bool:
        """Returns whether the client hung up first."""
        while not until.wait(0.02):
            if select.select([self.connection], [], [], 0)[0]:
                return True
        return False

    def log_message(self, *_: Any) -> None:
        pass


class Site:
    """`routes` maps a path to a function that answers it."""

    def __init__(self, port: int = 0) -> None:
        self.routes: dict[str, Callable[[Exchange], object]] = {}
        self.requested: list[str] = []
        self.released = threading.Event()
        site = self

        class Handler(Exchange):
            def do_GET(self) -> None:
                site.requested.append(self.path)
                route = site.routes.get(self.path.partition("?")[0])
                with suppress(ConnectionError):
                    route(self) if route else self.reply("no such page", 404)

            do_POST = do_HEAD = do_GET  # noqa: N815

        self._server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


HANG = object()


class ScriptedOllama(Site):
    """Each chat takes the next step of `script`, and the last step repeats.

    A step is a reply's content (text, or a dict as JSON), an HTTP status, raw bytes, or HANG,
    which waits for `released` and then takes the next step.
    """

    def __init__(self, *models: str, port: int = 0) -> None:
        super().__init__(port)
        self.models = list(models)
        self.script: list[Any] = [HANG]
        self.chats: list[dict[str, Any]] = []
        self.embedded: list[str] = []
        self.refuses: str | None = None  # A batch that holds this text cannot be embedded.
        self.hung_up = 0
        self.routes = {"/api/tags": self._tags, "/api/chat": self._chat, "/api/embed": self._embed}

    def _tags(self, exchange: Exchange) -> None:
        exchange.reply(json.dumps({"models": [{"name": m, "model": m} for m in self.models]}))

    def _next_step(self) -> Any:
        return self.script.pop(0) if len(self.script) > 1 else self.script[0]

    def _chat(self, exchange: Exchange) -> None:
        step = self._next_step()
        self.chats.append(_request(exchange))
        if step is HANG:
            if exchange.hang(self.released):
                self.hung_up += 1
                return
            step = self._next_step()
        if isinstance(step, int):
            exchange.reply('{"error": "scripted"}', step)
        elif isinstance(step, bytes):
            exchange.reply(step)
        elif step is not HANG:
            message = {
                "role": "assistant",
                "content": step if isinstance(step, str) else json.dumps(step),
            }
            exchange.reply(json.dumps({"message": message, "done": True, "done_reason": "stop"}))

    def _embed(self, exchange: Exchange) -> None:
        texts = _request(exchange)["input"]
        if self.refuses and any(self.refuses in text for text in texts):
            exchange.reply('{"error": "scripted"}', 400)
            return
        self.embedded += texts
        exchange.reply(json.dumps({"embeddings": [_bag_of_words(text) for text in texts]}))


def _request(exchange: Exchange) -> dict[str, Any]:
    return dict(json.loads(exchange.rfile.read(int(exchange.headers["content-length"]))))


def _bag_of_words(text: str) -> list[float]:
    vector = [0.0] * 64
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % len(vector)] += 1
    return vector
