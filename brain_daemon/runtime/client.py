"""Call an operation: through the daemon's socket, or else in this process, under its lock.

The socket path imports only the standard library, which is what keeps commands quick.
"""

import json
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any

from brain_daemon.core.errors import BrainError, ConfigError, UsageError
from brain_daemon.home import Home
from brain_daemon.runtime import protocol
from brain_daemon.runtime.lock import daemon_pid, try_lock

Progress = Callable[[str, int, int], None]
_STATUS_SECONDS = 10
_STARTING_SECONDS = 30
_POLL_SECONDS = 0.05


class NoDaemonError(BrainError):
    pass


class OutageError(BrainError):
    """The call was sound, and the daemon could not carry it out."""


def call(
    home: Home,
    method: str,
    params: Mapping[str, Any],
    progress: Progress | None,
    *,
    as_agent: bool = False,
) -> dict[str, Any]:
    began, report = time.monotonic(), progress or (lambda *_: None)
    while True:
        try:
            return over_socket(home, method, params, progress, as_agent=as_agent)
        except NoDaemonError:
            pass
        if not home.config.exists():
            raise ConfigError(f"There is no brain in {home.root} yet. Run `brainctl init`.")
        with try_lock(home) as locked:
            if locked:
                from brain_daemon.runtime import local

                return local.perform(home, method, params, report, as_agent=as_agent)
        waited = time.monotonic() - began
        if waited > _STARTING_SECONDS and (pid := daemon_pid(home)):
            raise BrainError(f"The daemon (pid {pid}) has no socket at {home.socket}. Restart it.")
        if waited > 1:
            report("Waiting for another brainctl to finish", 0, 0)
        time.sleep(_POLL_SECONDS)


def status(home: Home) -> dict[str, Any]:
    """Never takes the lock, and answers whatever is wrong."""
    try:
        return over_socket(home, "status", {}, timeout=_STATUS_SECONDS)
    except NoDaemonError:
        from brain_daemon.runtime import local

        return local.stopped_status(home)


def over_socket(
    home: Home,
    method: str,
    params: Mapping[str, Any],
    progress: Progress | None = None,
    timeout: float | None = None,
    *,
    as_agent: bool = False,
) -> dict[str, Any]:
    asked = {**params, protocol.PROGRESS: True} if progress else params
    request = protocol.line({"jsonrpc": "2.0", "id": 1, "method": method, "params": asked})
    if len(request) > protocol.MAX_LINE_BYTES:
        raise UsageError(
            f"The request is larger than {protocol.MAX_LINE_BYTES // 10**6} MB. Send it in parts."
        )
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(str(home.agent_socket if as_agent else home.socket))
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError) as error:
            raise NoDaemonError from error
        try:
            connection.sendall(request)
            with connection.makefile("rb") as replies:
                for raw in replies:
                    if not raw.endswith(b"\n"):
                        break
                    message = json.loads(raw)
                    if "id" in message:
                        return _result(message)
                    if progress:
                        progress(*(message["params"][key] for key in ("stage", "done", "total")))
        except TimeoutError as error:
            raise OutageError(
                f"The daemon gave no answer in {timeout} s. See {home.log}."
            ) from error
        except ConnectionError:
            pass
    raise OutageError("The daemon stopped before it answered. Run the command again.")


def _result(message: dict[str, Any]) -> dict[str, Any]:
    if error := message.get("error"):
        failures = {protocol.INVALID_PARAMS: UsageError, protocol.FAILED: OutageError}
        raise failures.get(error["code"], BrainError)(error["message"])
    return dict(message["result"])
