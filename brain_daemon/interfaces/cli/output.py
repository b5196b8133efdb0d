"""How every command prints: one JSON document with `--json`, else text, and progress on stderr."""

import functools
import json
import re
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import click

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.home import Home
from brain_daemon.runtime import client

Reply = dict[str, Any]
Renderer = Callable[[Reply], Iterable[str]]

# Captured text must not drive the terminal. Only the colour codes that we add ourselves pass.
_CONTROL = re.compile(r"\x1b(?!\[(?:0|1|2|3[1-6])m)|[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f-\x9f]")
_QUIET_START_SECONDS = 0.7


class _ProgressLine:
    """Rewrites one line on a terminal. In a pipe it prints a line now and then."""

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._next = time.monotonic() + _QUIET_START_SECONDS
        self._shown = False

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._next:
            return
        self._next = time.monotonic() + (0.1 if self._on_terminal else 3)
        text = f"{stage}: {done:,} of {total:,}" if total else f"{stage}…"
        click.echo(
            f"\r\x1b[K{text}" if self._on_terminal else text, err=True, nl=not self._on_terminal
        )
        self._shown = self._on_terminal

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", err=True, nl=False)
            self._shown = False


progress = _ProgressLine()


def call(method: str, **params: Any) -> Reply:
    given = {name: value for name, value in params.items() if value is not None}
    return client.call(Home.from_environment(), method, given, progress)


def prints(
    render: Renderer, *, is_no: Callable[[Reply], int] = lambda _: False
) -> Callable[[Callable[..., Reply | None]], Callable[..., None]]:
    """Give a command, which returns its reply, `--json`, its errors' form and its exit code.

    `is_no` gives that code: True is 1.
    """

    def decorate(command: Callable[..., Reply | None]) -> Callable[..., None]:
        @click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
        @functools.wraps(command)
        def run(as_json: bool, **arguments: Any) -> None:
            try:
                reply = command(**arguments) or {}
            except (BrainError, OSError) as error:
                progress.clear()
                if as_json:
                    print_json_error(error)
                _echo(f"Error: {error}", err=True)
                sys.exit(2 if isinstance(error, UsageError) else 1)
            progress.clear()
            if as_json:
                click.echo(json.dumps(reply, indent=2))
            else:
                show(render(reply))
                for notice in reply.get("notices", []):
                    _echo(click.style(f"Note: {notice}", fg="yellow"), err=True)
            sys.exit(int(is_no(reply)))

        return run

    return decorate


def show(lines: Iterable[str]) -> None:
    for line in lines:
        _echo(line)


def print_json_error(error: Exception) -> None:
    failure = {"kind": getattr(error, "kind", BrainError.kind), "message": str(error)}
    click.echo(json.dumps({"error": failure}))


def _echo(line: str, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    click.echo(_CONTROL.sub(" ", line).encode(encoding, "replace").decode(encoding), err=err)


def text_or_stdin(words: tuple[str, ...]) -> str:
    if words != ("-",):
        return " ".join(words)
    from brain_daemon.core.encoding import decode

    return decode(sys.stdin.buffer.read()).text


def run_bare(context: click.Context, command: Callable[..., None], options: Reply) -> None:
    """For a group that is a command too. A `--json` before a subcommand passes on to it."""
    if context.invoked_subcommand is None:
        command(**options)
    elif options["as_json"]:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


def plural(count: int, noun: str, several: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else several or f'{noun}s'}"


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True)


def alarming(text: str) -> str:
    return click.style(text, fg="red", bold=True)
