"""Run one operation in this process, when there is no daemon to ask."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import anyio

from brain_daemon.core.errors import BrainError, ConfigError, StoreError
from brain_daemon.home import Home
from brain_daemon.runtime import logs, memory
from brain_daemon.runtime.lock import daemon_pid, try_lock
from brain_daemon.services import setup, table
from brain_daemon.services.brain import open_brain
from brain_daemon.services.hooks import installing
from brain_daemon.services.operation import Call, Caller
from brain_daemon.services.signals import Progress, unreported
from brain_daemon.services.status import Status, recent_incidents
from brain_daemon.settings import loading
from brain_daemon.settings.schema import LogSettings


def perform(
    home: Home,
    method: str,
    params: Mapping[str, Any],
    progress: Progress,
    *,
    read_only: bool = False,
    as_agent: bool = False,
) -> dict[str, Any]:
    """Unless it is read-only, the caller must hold the home's lock."""
    settings = loading.load(home.config)
    logs.configure(None if read_only else home, settings.log)

    memory.exempt_the_modules()

    async def run() -> dict[str, Any]:
        async with open_brain(home, settings, read_only=read_only) as brain:
            caller = Caller.AGENT if as_agent else Caller.OWNER
            return await table.perform(Call(brain, caller, progress), method, params)

    return anyio.run(run)


def initialise(
    home: Home, choices: Mapping[str, Any], choose: setup.Chooser, progress: Progress
) -> dict[str, Any]:
    """Not in the table of operations: it makes the config that they all need."""
    reply = anyio.run(setup.initialise, home, setup.Choices(**choices), choose, progress)
    with try_lock(home) as locked:
        if locked:  # Opening the stores makes them, or shows what is wrong with them.
            perform(home, "kills", {}, progress)
    return reply.model_dump(mode="json")


def restore(home: Home, choices: Mapping[str, Any], progress: Progress) -> dict[str, Any]:
    """Nor is this: it replaces the very stores that an operation would have open."""
    from brain_daemon.services.moving import restoring

    home.create()
    logs.configure(None, LogSettings())
    with try_lock(home) as locked:
        if not locked:
            raise BrainError("The brain is in use. Stop the daemon first: `brainctl service stop`.")
        reply = anyio.run(restoring.restore, home, restoring.Choices(**choices), progress)
    return reply.model_dump(mode="json")


def change_hooks(home: Home, settings: Path | None, *, install: bool) -> dict[str, Any]:
    """Not in the table either: it acts on this user's files and names this very installation."""
    change = installing.install if install else installing.uninstall
    return change(home, settings or installing.default_settings())


def stopped_status(home: Home) -> dict[str, Any]:
    try:
        if home.events_db.exists() and not home.index_db.exists():
            raise StoreError("index.db is missing.")
        status = perform(home, "status", {}, unreported, read_only=True)
    except BrainError as error:
        about_index = not isinstance(error, ConfigError) and "index.db" in str(error)
        remedy = (
            " The next command, or the daemon, rebuilds it."
            if about_index and "newer" not in str(error)
            else ""
        )
        bare = Status(
            socket=str(home.socket),
            trade_socket=str(home.trade_socket),
            home=str(home.root),
            problems=[f"{error}{remedy}"],
            incidents=recent_incidents(home),
        )
        status = bare.model_dump(mode="json")
    if pid := daemon_pid(home):
        status["problems"].insert(0, f"A daemon (pid {pid}) is starting, or has lost its socket.")
    return status
