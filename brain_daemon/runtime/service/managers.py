"""Drive launchd or systemd. The watchdog uses this too, so it needs only the standard library."""

import os
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brain_daemon.core.errors import UnavailableError, UnreadableError
from brain_daemon.core.service_definitions import LAUNCHD_LABEL, SYSTEMD_UNIT
from brain_daemon.sources import service_files

_ANSWER_SECONDS = 40
_LAUNCHD_WATCHDOG = "local.brain.watchdog"
_SYSTEMD_WATCHDOG, _SYSTEMD_TIMER = "brain-watchdog.service", "brain-watchdog.timer"
# launchctl's exit codes.
_NO_SUCH_JOB, _NOT_GONE_YET, _NOT_LOADED = 3, 5, 113
_BOOTSTRAP_TRIES = 60


class Standing(NamedTuple):
    is_loaded: bool
    pid: int | None
    is_watched: bool


class Manager(ABC):
    name: str
    paths: list[Path]  # The daemon's definition comes first.

    def served(self) -> Path | None:
        """The home that the installed service runs."""
        with suppress(OSError, UnreadableError):
            return service_files.home_of(service_files.environment(self.paths[0]))
        return None

    @abstractmethod
    def load(self) -> None:
        """Read the definitions afresh, and run both jobs now and at each login."""

    @abstractmethod
    def unload(self) -> None: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None:
        """The daemon only. The watchdog goes on, to say that it is not running."""

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def standing(self) -> Standing: ...


class Launchd(Manager):
    name = "launchd"

    def __init__(self) -> None:
        labels = (LAUNCHD_LABEL, _LAUNCHD_WATCHDOG)
        self.paths = [service_files.launch_agents() / f"{label}.plist" for label in labels]
        self._domain = f"gui/{os.getuid()}"

    def _job(self, verb: str, plist: Path, *flags: str, also: Collection[int] = ()) -> str | None:
        return _run("launchctl", verb, *flags, f"{self._domain}/{plist.stem}", also=also)

    def _bootstrap(self, plist: Path) -> None:
        self._job("enable", plist)
        # A bootout returns before its job is gone.
        for left in reversed(range(_BOOTSTRAP_TRIES)):
            also = [_NOT_GONE_YET] if left else []
            if _run("launchctl", "bootstrap", self._domain, str(plist), also=also) is not None:
                return
            time.sleep(0.25)

    def _describe(self, plist: Path) -> str | None:
        return self._job("print", plist, also=[_NOT_LOADED])

    def load(self) -> None:
        self.unload()
        for plist in self.paths:
            self._bootstrap(plist)

    def unload(self) -> None:
        for plist in reversed(self.paths):
            self._job("bootout", plist, also=[_NO_SUCH_JOB, _NOT_LOADED])

    def start(self) -> None:
        for plist in self.paths:
            if self._describe(plist) is None:
                self._bootstrap(plist)
        self._job("kickstart", self.paths[0])

    def stop(self) -> None:
        # With KeepAlive, nothing less keeps it down.
        self._job("bootout", self.paths[0], also=[_NO_SUCH_JOB, _NOT_LOADED])

    def restart(self) -> None:
        if self._job("kickstart", self.paths[0], "-k", also=[_NOT_LOADED]) is None:
            self._bootstrap(self.paths[0])

    def standing(self) -> Standing:
        daemon, watchdog = map(self._describe, self.paths)
        pid = re.search(r"(?m)^\s*pid = (\d+)$", daemon or "")
        return Standing(daemon is not None, int(pid[1]) if pid else None, watchdog is not None)


class Systemd(Manager):
    name = "systemd"

    def __init__(self) -> None:
        units = (SYSTEMD_UNIT, _SYSTEMD_WATCHDOG, _SYSTEMD_TIMER)
        self.paths = [service_files.user_units() / unit for unit in units]

    def _control(self, *words: str) -> str:
        return _run("systemctl", "--user", *words) or ""

    def load(self) -> None:
        self._control("daemon-reload")
        self._control("enable", SYSTEMD_UNIT, _SYSTEMD_TIMER)
        self._control("restart", SYSTEMD_UNIT, _SYSTEMD_TIMER)

    def unload(self) -> None:
        self._control("disable", "--now", _SYSTEMD_TIMER, SYSTEMD_UNIT)

    def start(self) -> None:
        self._control("daemon-reload")
        self._control("start", SYSTEMD_UNIT, _SYSTEMD_TIMER)

    def stop(self) -> None:
        self._control("stop", SYSTEMD_UNIT)

    def restart(self) -> None:
        self._control("restart", SYSTEMD_UNIT)

    def standing(self) -> Standing:
        def shown(unit: str) -> dict[str, str]:
            lines = self._control("show", "--property=ActiveState,MainPID", unit).splitlines()
            return dict(line.split("=", 1) for line in lines if "=" in line)

        daemon, timer = shown(SYSTEMD_UNIT), shown(_SYSTEMD_TIMER)
        return Standing(
            daemon.get("ActiveState") in ("active", "activating"),
            int(daemon.get("MainPID", 0)) or None,
            timer.get("ActiveState") == "active",
        )


BY_NAME: dict[str, type[Manager]] = {Launchd.name: Launchd, Systemd.name: Systemd}


def of_this_machine() -> Manager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _run(*command: str, also: Collection[int] = ()) -> str | None:
    """What it printed, or None when it exits with one of `also`."""
    shown = " ".join(command)
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"`{shown}` gave no answer in {_ANSWER_SECONDS} s.") from error
    except OSError as error:
        raise UnavailableError(f"{command[0]} cannot be run ({error.strerror}).") from error
    if done.returncode in also:
        return None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())[:300]
        raise UnavailableError(f"`{shown}` failed ({said or done.returncode}).")
    return done.stdout
