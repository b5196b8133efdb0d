"""Fill in the plists of `launchd/` and the units of `systemd/` for this home and installation."""

import os
import plistlib
import re
import sys
from collections.abc import Mapping
from importlib.resources import files as package_files
from pathlib import Path
from string import Template
from typing import Any

from brain_daemon.core.errors import UsageError
from brain_daemon.home import Home
from brain_daemon.runtime.service.managers import Launchd, Manager

# Neither manager's own PATH has Homebrew, where ssh, git or a notifier may be.
_PATH = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# These say where the models and the definitions are, so the service must see what a terminal does.
_CARRIED_OVER = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


def brainctl() -> Path:
    return Path(sys.executable).with_name("brainctl")


def environment(home: Home, kept: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Nothing else comes from the shell: it may hold secrets, or the switch for live vetoes."""
    carried = {name: os.environ[name] for name in _CARRIED_OVER if os.environ.get(name)}
    return {"PATH": _PATH, **kept, **carried, **given, "BRAIN_HOME": str(home.root)}


def rendered(manager: Manager, home: Home, variables: Mapping[str, str]) -> dict[Path, bytes]:
    values = {
        "brainctl": str(brainctl()),
        # Not the environment's own link to it, which goes when the environment does.
        "python": getattr(sys, "_base_executable", sys.executable),
        "watchdog": str(home.watchdog_program),
        "home": str(home.root),
        "log": str(home.service_log),
    }
    for text in (*values.values(), *variables, *variables.values()):
        if not text.isprintable():
            raise UsageError(f"A service definition cannot hold {text!r}.")
    render = _plist if isinstance(manager, Launchd) else _unit
    templates = package_files("brain_daemon") / "data" / manager.name
    return {
        path: render((templates / path.name).read_bytes(), values, variables)
        for path in manager.paths
    }


def _plist(template: bytes, values: Mapping[str, str], variables: Mapping[str, str]) -> bytes:
    def filled(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(filled, value))
        return Template(value).substitute(values) if isinstance(value, str) else value

    agent = {key: filled(value) for key, value in plistlib.loads(template).items()}
    return plistlib.dumps(agent | {"EnvironmentVariables": dict(sorted(variables.items()))})


def _unit(template: bytes, values: Mapping[str, str], variables: Mapping[str, str]) -> bytes:
    def quoted(word: str) -> str:
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'

    settings = (f"Environment={quoted(f'{k}={v}')}" for k, v in sorted(variables.items()))
    return (
        Template(template.decode())
        .substitute(
            brainctl=quoted(values["brainctl"]),
            python=quoted(values["python"]),
            watchdog=quoted(values["watchdog"]).replace("$", "$$"),  # Only arguments are expanded.
            home=values["home"].replace("%", "%%"),
            log=values["log"].replace("%", "%%"),
            environment="\n".join(settings),
        )
        .encode()
    )
