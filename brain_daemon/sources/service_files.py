"""The installed service definition: where it is, and the environment that it sets."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from brain_daemon.core import service_definitions
from brain_daemon.core.service_definitions import LAUNCHD_LABEL, SYSTEMD_UNIT
from brain_daemon.home import Home, default_root


def launch_agents() -> Path:
    return Path.home() / "Library" / "LaunchAgents"


def user_units() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")


def definition() -> Path:
    if sys.platform == "darwin":
        return launch_agents() / f"{LAUNCHD_LABEL}.plist"
    return user_units() / SYSTEMD_UNIT


def home_of(variables: Mapping[str, str]) -> Path:
    return Home(Path(variables.get("BRAIN_HOME") or default_root())).root


def parts(path: Path) -> list[Path]:
    """The definition, and then a unit's drop-ins."""
    try:
        names = os.listdir(f"{path}.d") if path.suffix != ".plist" else []  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        names = []
    return [path, *(Path(f"{path}.d", name) for name in sorted(names) if name.endswith(".conf"))]


def environment(path: Path, *, with_drop_ins: bool = True) -> dict[str, str]:
    if path.suffix == ".plist":
        return service_definitions.of_plist(path.read_bytes())
    texts = [
        part.read_bytes().decode("utf-8-sig", "replace")
        for part in (parts(path) if with_drop_ins else [path])
    ]
    return service_definitions.of_unit(texts, str(Path.home()))
