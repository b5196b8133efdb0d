"""Commands that set the brain up and run it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from brain_daemon.home import Home
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.output import Reply, call, dim, prints, progress
from brain_daemon.runtime.lock import daemon_pid


def _show_setup(reply: Reply) -> Iterator[str]:
    yield "The brain is set up." if reply["config_changed"] else "The brain was already set up."
    rows = {name: reply[name] for name in ("vault", "inbox", "config")} | reply["models"]
    if reply["ollama_models"] is not None:
        rows["ollama"] = f"has {', '.join(reply['ollama_models']) or 'no models'}"
    yield from (f"  {name:<8}{value}" for name, value in rows.items())
    yield from (dim(f"  added   {path}") for path in reply["added"])


def _choose_model(role: str, wanted: str, installed: list[str]) -> str | None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    click.echo(f"Ollama does not have {wanted}, the {role} model. Use:", err=True)
    for number, name in enumerate([f"{wanted}, which I will pull", *installed]):
        click.echo(f"  {number}  {name}", err=True)
    number = click.prompt("Number", 0, type=click.IntRange(0, len(installed)), err=True)
    return installed[number - 1] if number else None


def as_path(_context: click.Context, _option: click.Parameter, given: str | None) -> Path | None:
    return None if given is None else Path(given).expanduser().resolve()


@click.command()
@click.option(
    "--vault",
    metavar="DIR",
    shell_complete=completion.paths,
    callback=as_path,
    help="New or existing.  [default: ~/vault]",
)
@click.option(
    "--inbox",
    metavar="DIR",
    shell_complete=completion.paths,
    callback=as_path,
    help="[default: ~/Desktop/brain-inbox]",
)
@click.option("--embed-model", "embed", metavar="NAME", help="builtin, or an Ollama model.")
@click.option("--distil-model", "distil", metavar="NAME", help="The Ollama model for summaries.")
@click.option("--reason-model", "reason", metavar="NAME", help="The Ollama model for answers.")
@click.option("--download/--no-download", default=True, help="Fetch the built-in models now.")
@prints(_show_setup)
def init(**choices: Any) -> Reply:
    """Set the brain up. Overwrites nothing, and is safe to repeat."""
    from brain_daemon.runtime import local

    home = Home.from_environment()
    reply = local.initialise(home, choices, _choose_model, progress)
    if reply["config_changed"] and daemon_pid(home):
        reply["notices"].append("Restart the daemon to apply the new settings.")
    return reply


@click.command()
@click.option("--quiet", is_flag=True, help="Log only to the file, as the service does.")
@prints(lambda _: [])
def run(quiet: bool) -> None:
    """Run the daemon in the foreground, until Ctrl-C or SIGTERM."""
    from brain_daemon.runtime import daemon

    daemon.run(Home.from_environment(), quiet=quiet)


def show_in_a_browser(reply: Reply) -> None:
    import webbrowser

    # With no screen, Python would fall back on a text browser in this very terminal.
    has_a_screen = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {
        *os.environ
    }
    if not (has_a_screen and webbrowser.open(reply["once"])):
        reply["notices"].append("No browser could be started. Open that address yourself.")


@click.command("open")
@click.option("--browser/--no-browser", default=True, help="Or only print the address.")
@click.option("--new-token", is_flag=True, help="Sign every browser out.")
@prints(lambda reply: [reply["url"], *reply["remote_urls"]])
def open_dashboard(browser: bool, new_token: bool) -> Reply:
    """Show the dashboard in a browser.

    The address that it prints holds the token, so keep it to yourself.
    """
    reply = call("open", new_token=new_token)
    if browser:
        show_in_a_browser(reply)
    return reply
