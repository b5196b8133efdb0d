"""Read the environment that a launchd agent or a systemd unit gives its process."""

import plistlib
import re
import shlex
from collections.abc import Iterable
from xml.parsers.expat import ExpatError

from brain_daemon.core.errors import UnreadableError

LAUNCHD_LABEL = "local.brain.daemon"
SYSTEMD_UNIT = "brain.service"


def of_plist(data: bytes) -> dict[str, str]:
    try:
        variables = plistlib.loads(data).get("EnvironmentVariables", {})
        # launchd ignores a value that is not a string.
        return {name: value for name, value in variables.items() if isinstance(value, str)}
    except (ValueError, ExpatError, AttributeError) as error:
        raise UnreadableError(f"it is not a launchd agent ({error})") from error


def of_unit(texts: Iterable[str], user_home: str) -> dict[str, str]:
    """`texts` is the unit and then its drop-ins."""
    variables: dict[str, str] = {}
    unset: list[str] = []
    for key, value in (setting for text in texts for setting in _service_settings(text)):
        if key not in ("Environment", "UnsetEnvironment"):
            continue
        try:
            words = [_expanded(word, user_home) for word in shlex.split(value)]
        except ValueError as error:
            raise UnreadableError(f"its {key} line cannot be read ({error})") from error
        if key == "UnsetEnvironment":  # As for Environment, an empty line clears the earlier ones.
            unset = unset + words if words else []
        else:
            given = dict(word.split("=", 1) for word in words if "=" in word)
            variables = variables | given if words else {}
    return {k: v for k, v in variables.items() if k not in unset and f"{k}={v}" not in unset}


def _service_settings(text: str) -> Iterable[tuple[str, str]]:
    lines = (line.strip() for line in text.splitlines())
    uncommented = "\n".join(line for line in lines if not line.startswith(("#", ";")))
    section = ""
    for line in uncommented.replace("\\\n", " ").split("\n"):
        if line.startswith("["):
            section = line
        elif section == "[Service]" and "=" in line:
            key, _, value = line.partition("=")
            yield key.strip(), value.strip()


def _expanded(word: str, user_home: str) -> str:
    return re.sub("%[h%]", lambda found: user_home if found[0] == "%h" else "%", word)
