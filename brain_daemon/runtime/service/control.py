"""What `brainctl service` does. It acts on this user's files, so it is no operation."""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from brain_daemon import files, hook_files
from brain_daemon.core.errors import BrainError, UnavailableError, UnreadableError
from brain_daemon.core.events import timestamp
from brain_daemon.home import Home
from brain_daemon.runtime import client
from brain_daemon.runtime.lock import daemon_pid
from brain_daemon.runtime.service import definitions
from brain_daemon.runtime.service.managers import Manager, Standing, Systemd
from brain_daemon.runtime.watchdog import bundle, memory
from brain_daemon.sources import service_files

Reply = dict[str, Any]
_START_SECONDS = 45
_STOP_SECONDS = 15


def wanted(manager: Manager, home: Home, given: Mapping[str, str]) -> dict[Path, bytes]:
    """The variables that the owner has added to this home's service stay."""
    kept = {}
    if manager.served() == home.root:
        with suppress(OSError, UnreadableError):
            kept = service_files.environment(manager.paths[0], with_drop_ins=False)
    return definitions.rendered(manager, home, definitions.environment(home, kept, given))


def _with_the_watchdog(manager: Manager, home: Home, given: Mapping[str, str]) -> dict[Path, bytes]:
    return wanted(manager, home, given) | {home.watchdog_program: bundle.content()}


def install(
    manager: Manager, home: Home, given: Mapping[str, str], *, then_start: bool, force: bool
) -> Reply:
    from brain_daemon.settings import loading

    loading.load(home.config)
    if (served := manager.served()) not in (None, home.root) and not force:
        raise BrainError(
            f"The installed service runs {served}. --force gives it this home instead."
        )
    home.create()
    contents = _with_the_watchdog(manager, home, given)
    changed = [path for path, data in contents.items() if _put(path, data)]
    inside = service_files.environment(manager.paths[0])
    notices = [
        f"{name} is set in this shell, and the service will not see it. Put the setting in "
        f"{home.config.name}, or pass --env {name}=…"
        for name in os.environ
        if name.startswith("BRAIN_") and name not in inside
    ]
    if then_start:
        try:
            standing = manager.standing()
            if changed or not (standing.pid and standing.is_watched):
                _refuse_beside_a_foreground_daemon(home, standing)
                manager.load()
        except UnavailableError as error:
            raise UnavailableError(
                f"The definitions are in {manager.paths[0].parent}, but {manager.name} has not "
                f"loaded them: {error} Run this again once that is mended, or use `brainctl run`."
            ) from error
        notices += _await_the_daemon(home)
        if isinstance(manager, Systemd):
            notices.append("To keep it running while you are logged out: `loginctl enable-linger`.")
    reply = status(manager, home) if then_start else _described(manager, home, None)
    return reply | {"changed": bool(changed), "notices": notices}


def _holds(path: Path, data: bytes) -> bool:
    return path.exists() and path.read_bytes() == data


def _put(path: Path, data: bytes) -> bool:
    if _holds(path, data):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)  # A definition may hold a password.
    files.replace(path, data)
    return True


def uninstall(manager: Manager, home: Home) -> Reply:
    present, notices = [path for path in manager.paths if path.exists()], []
    if present:
        if manager.served() is not None:
            _require_ours(manager, home)
        try:
            manager.unload()
        except UnavailableError as error:
            notices.append(f"{manager.name} was not told: {error}")
        else:
            _await_the_stop(home)
    for path in [*present, home.watchdog_program]:
        path.unlink(missing_ok=True)
    reply = _described(manager, home, None)
    return reply | {"changed": bool(present), "notices": notices}


def start(manager: Manager, home: Home, *, again: bool = False) -> Reply:
    _require_ours(manager, home)
    _refuse_beside_a_foreground_daemon(home, manager.standing())
    (manager.load if again else manager.start)()
    notices = _await_the_daemon(home)
    return status(manager, home) | {"notices": notices}


def stop(manager: Manager, home: Home) -> Reply:
    _require_ours(manager, home)
    manager.stop()
    pid = _await_the_stop(home)
    notices = [f"A daemon that is not the service's still runs (pid {pid})."] * bool(pid)
    return status(manager, home) | {"notices": notices}


def status(manager: Manager, home: Home) -> Reply:
    try:
        is_ours = manager.served() == home.root
        return _described(manager, home, manager.standing() if is_ours else None)
    except UnavailableError as error:
        return _described(manager, home, None) | {"notices": [str(error)]}


def _described(manager: Manager, home: Home, standing: Standing | None) -> Reply:
    served, ran_at = manager.served(), memory.peek(home.watchdog_state).ran_at
    pid = standing and standing.pid
    is_installed = served == home.root
    current = _with_the_watchdog(manager, home, {})
    return {
        "manager": manager.name,
        "installed": is_installed,
        "current": is_installed and all(_holds(path, data) for path, data in current.items()),
        "loaded": bool(standing and standing.is_loaded),
        "running": pid is not None and pid == daemon_pid(home),
        "pid": pid,
        "watchdog": bool(standing and standing.is_watched),
        "watchdog_ran": timestamp(datetime.fromtimestamp(ran_at, UTC)) if ran_at else None,
        "files": [str(path) for path in manager.paths if path.exists()],
        "home": str(home.root),
        "notices": [f"The installed service runs {served}."] * (served not in (None, home.root)),
    }


def _require_ours(manager: Manager, home: Home) -> None:
    if (served := manager.served()) is None:
        raise BrainError("The service is not installed. Run `brainctl service install`.")
    if served != home.root:
        raise BrainError(
            f"The installed service runs {served}. Set BRAIN_HOME to that, to reach it."
        )


def _refuse_beside_a_foreground_daemon(home: Home, standing: Standing) -> None:
    if (pid := daemon_pid(home)) and pid != standing.pid:
        raise UnavailableError(f"A daemon already runs outside the service (pid {pid}). Stop it.")


def _await_the_daemon(home: Home) -> list[str]:
    """Returns what it may not read. macOS grants a service less than a terminal."""
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        with suppress(client.NoDaemonError, client.OutageError):
            checks = client.over_socket(home, "permissions", {}, timeout=_START_SECONDS)["checks"]
            return [f"{check['detail']} {check['fix']}" for check in checks if check["fix"]]
        time.sleep(0.2)
    raise BrainError(
        f"The service is loaded, but the daemon has not answered in {_START_SECONDS} s. "
        "`brainctl service logs` says why."
    )


def _await_the_stop(home: Home) -> int | None:
    """One that was crashing leaves no word of its own, and the watchdog would start it again."""
    deadline = time.monotonic() + _STOP_SECONDS
    while (pid := daemon_pid(home)) and time.monotonic() < deadline:
        time.sleep(0.1)
    if not pid and (beat := hook_files.read(home.heartbeat)):
        files.replace(home.heartbeat, json.dumps(beat | {"state": "stopped"}).encode())
    return pid
