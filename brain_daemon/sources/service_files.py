"""The installed service definition: where it is, and whether it switches oversight to live."""

import os
import sys
from pathlib import Path

from brain_daemon.core import service_definitions
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.live_gates import SWITCH, Gate, Name
from brain_daemon.core.service_definitions import LAUNCHD_LABEL, SYSTEMD_UNIT
from brain_daemon.home import default_root


def definition() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{LAUNCHD_LABEL}.plist"
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config, "systemd", "user", SYSTEMD_UNIT)


def live_switch(path: Path, home: Path) -> Gate:
    """This process's own environment plays no part: any shell could have set that."""
    try:
        variables = _environment(path)
    except FileNotFoundError:
        return Gate(Name.SERVICE, False, f"needs a service at {path}, with {SWITCH}=1 in it")
    except (OSError, UnreadableError) as error:
        return Gate(Name.SERVICE, False, f"{path} cannot be read: {error}")
    if variables.get(SWITCH) != "1":
        return Gate(Name.SERVICE, False, f"needs {SWITCH}=1 in {path}; a shell export will not do")
    served = Path(variables.get("BRAIN_HOME") or default_root())
    if served != home and served.expanduser().resolve() != home:
        return Gate(Name.SERVICE, False, f"needs BRAIN_HOME={home} in {path}, which runs {served}")
    return Gate(Name.SERVICE, True, f"{SWITCH}=1 is in {path}")


def parts(path: Path) -> list[Path]:
    """The definition, and then a unit's drop-ins."""
    try:
        names = os.listdir(f"{path}.d") if path.suffix != ".plist" else []  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        names = []
    return [path, *(Path(f"{path}.d", name) for name in sorted(names) if name.endswith(".conf"))]


def _environment(path: Path) -> dict[str, str]:
    if path.suffix == ".plist":
        return service_definitions.of_plist(path.read_bytes())
    texts = [part.read_bytes().decode("utf-8-sig", "replace") for part in parts(path)]
    return service_definitions.of_unit(texts, str(Path.home()))
