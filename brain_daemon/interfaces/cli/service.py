"""Commands for the daemon as a service."""

from collections.abc import Iterator
from contextlib import suppress

import click

from brain_daemon.core.errors import UsageError
from brain_daemon.home import Home
from brain_daemon.interfaces.cli.output import Reply, alarming, bold, dim, prints, show

_OWN_KEYS = ("timestamp", "level", "event", "exception")


@click.group()
def service() -> None:
    """Run the daemon and its watchdog under launchd or systemd."""


def _show_service(reply: Reply) -> Iterator[str]:
    if not reply["installed"]:
        yield "The service is not installed. `brainctl service install` sets it up."
        return
    state = "loaded, and not running; see `brainctl service logs`" if reply["loaded"] else "stopped"
    ran = f", last ran {reply['watchdog_ran'][:19]}Z" if reply["watchdog_ran"] else ""
    yield f"{bold('daemon')}    " + (
        f"running (pid {reply['pid']})" if reply["running"] else alarming(state)
    )
    yield f"{bold('watchdog')}  " + (f"loaded{ran}" if reply["watchdog"] else alarming("stopped"))
    yield from (dim(f"  {path}") for path in reply["files"])
    if not reply["current"]:
        yield "It is from another version, or edited. `brainctl service install` writes it again."


def _variables(given: tuple[str, ...]) -> dict[str, str]:
    parts = [pair.partition("=") for pair in given]
    for name, equals, _ in parts:
        if not (equals and name.isascii() and name.isidentifier()):
            raise UsageError(f"--env {name}: write it as NAME=VALUE")
    return {name: value for name, _, value in parts}


_ENV = click.option(
    "--env", metavar="NAME=VALUE", multiple=True, help="A variable for the service. It is kept."
)


@service.command()
@_ENV
@click.option("--start/--no-start", "then_start", default=True, help="Load it now.")
@click.option("--force", is_flag=True, help="Replace a service that runs another home.")
@prints(_show_service)
def install(env: tuple[str, ...], then_start: bool, force: bool) -> Reply:
    """Write the definitions, and start now and at each login. Safe to repeat."""
    from brain_daemon.runtime.service import control, managers

    manager, home = managers.of_this_machine(), Home.from_environment()
    return control.install(manager, home, _variables(env), then_start=then_start, force=force)


@service.command()
@prints(lambda reply: [f"The service is not installed. Your data stays in {reply['home']}."])
def uninstall() -> Reply:
    """Stop the service and remove its definitions. All data stays."""
    from brain_daemon.runtime.service import control, managers

    return control.uninstall(managers.of_this_machine(), Home.from_environment())


@service.command()
@prints(_show_service)
def start() -> Reply:
    """Start the daemon, and wait until it answers."""
    from brain_daemon.runtime.service import control, managers

    return control.start(managers.of_this_machine(), Home.from_environment())


@service.command()
@prints(_show_service)
def stop() -> Reply:
    """Stop the daemon until `start` or the next login."""
    from brain_daemon.runtime.service import control, managers

    return control.stop(managers.of_this_machine(), Home.from_environment())


@service.command()
@prints(_show_service)
def restart() -> Reply:
    """Read the definitions again, and restart the daemon."""
    from brain_daemon.runtime.service import control, managers

    return control.start(managers.of_this_machine(), Home.from_environment(), again=True)


@service.command()
@prints(_show_service, is_no=lambda reply: not reply["running"])
def status() -> Reply:
    """Show the service. Exits 1 unless it is running the daemon."""
    from brain_daemon.runtime.service import control, managers

    return control.status(managers.of_this_machine(), Home.from_environment())


@service.command("show")
@_ENV
@click.option("--manager", type=click.Choice(["launchd", "systemd"]), help="[default: this OS's]")
@prints(lambda reply: [f"{bold(path)}\n{text}" for path, text in reply["files"].items()])
def show_definitions(env: tuple[str, ...], manager: str | None) -> Reply:
    """Print the definitions that `install` would write."""
    from brain_daemon.runtime.service import control, managers

    chosen = managers.BY_NAME[manager]() if manager else managers.of_this_machine()
    contents = control.wanted(chosen, Home.from_environment(), _variables(env))
    return {"files": {str(path): data.decode() for path, data in contents.items()}}


def _show_entry(entry: Reply) -> Iterator[str]:
    rest = " ".join(f"{key}={value}" for key, value in entry.items() if key not in _OWN_KEYS)
    when, level = str(entry.get("timestamp", ""))[:19], entry.get("level", "")
    event = (alarming if level == "error" else str)(str(entry.get("event")))
    yield f"{dim(when)} {level:<7} {event} {dim(rest)}" if when else event
    yield from str(entry.get("exception", "")).splitlines()


def _show_logs(reply: Reply) -> Iterator[str]:
    yield from (line for entry in reply["entries"] for line in _show_entry(entry))
    if reply["output"]:
        yield from (bold("\nPrinted by the service"), *reply["output"])
    elif not reply["entries"]:
        yield f"Nothing is logged yet in {reply['path']}."


@service.command()
@click.option(
    "-n", "--lines", type=click.IntRange(0, 10**6), default=40, show_default=True, help="How many."
)
@click.option("-f", "--follow", is_flag=True, help="Go on printing, until Ctrl-C.")
@prints(_show_logs)
def logs(lines: int, follow: bool) -> Reply:
    """Show the end of the daemon's log, and why it failed to start."""
    from brain_daemon.runtime.service import log_reading

    home = Home.from_environment()
    reply = {
        "path": str(home.log),
        "entries": list(map(log_reading.entry, log_reading.last_lines(home.log, lines))),
        "output": log_reading.last_lines(home.service_log, lines),
    }
    if follow:
        if click.get_current_context().params["as_json"]:
            raise UsageError(f"--follow has no one document to print. Use: tail -F {home.log}")
        show(_show_logs(reply))
        with suppress(KeyboardInterrupt):
            for line in log_reading.followed(home.log, home.service_log):
                show(_show_entry(log_reading.entry(line)))
        raise click.exceptions.Exit
    return reply
