"""Whether the installed service definition switches oversight to live."""

from pathlib import Path

from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.live_gates import SWITCH, Gate, Name
from brain_daemon.sources import service_files


def live_switch(path: Path, home: Path) -> Gate:
    """This process's own environment plays no part: any shell could have set that."""
    try:
        variables = service_files.environment(path)
    except FileNotFoundError:
        return Gate(Name.SERVICE, False, f"needs a service at {path}, with {SWITCH}=1 in it")
    except (OSError, UnreadableError) as error:
        return Gate(Name.SERVICE, False, f"{path} cannot be read: {error}")
    if variables.get(SWITCH) != "1":
        return Gate(Name.SERVICE, False, f"needs {SWITCH}=1 in {path}; a shell export will not do")
    if (served := service_files.home_of(variables)) != home:
        return Gate(Name.SERVICE, False, f"needs BRAIN_HOME={home} in {path}, which runs {served}")
    return Gate(Name.SERVICE, True, f"{SWITCH}=1 is in {path}")
