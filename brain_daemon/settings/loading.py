"""Read and write `config.toml`. Every fault is reported with its key and its fix."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from brain_daemon.core.encoding import Decoded, decode
from brain_daemon.core.errors import ConfigError, UnreadableError
from brain_daemon.core.secrets import redacted
from brain_daemon.settings.schema import Settings

_MAX_BYTES = 1_000_000
_MAX_NESTING = 50
_DEEP_KEY = re.compile(rf"(?m)^[ \t\[]*(?:[\w-]+\.){{{_MAX_NESTING + 1}}}")


class _FromEnvironment(BaseSettings, Settings):  # type: ignore[misc]
    """The same fields, in the form that pydantic-settings reads the environment for."""


def load(path: Path) -> Settings:
    if not path.exists():
        raise ConfigError(f"There is no brain in {path.parent} yet. Run `brainctl init`.")
    return parse(_read(path).text, path)


def parse(text: str, path: Path) -> Settings:
    values = _merged(_toml(text, path), _environment())
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        faults = "\n".join(f"  {_explain(fault)}" for fault in error.errors())
        raise ConfigError(f"Bad settings in {path}:\n{faults}") from None
    _check_folders(settings, path)
    return settings


def with_changes(path: Path, changes: Mapping[str, Any]) -> str:
    """The config's text, or the template's, with these `table.key`s set and all else kept."""
    import tomlkit

    template = package_files("brain_daemon") / "data" / "config" / "config.toml"
    text = _read(path).text if path.exists() else template.read_text("utf-8")
    _toml(text, path)
    document = tomlkit.parse(text)
    for dotted, value in changes.items():
        name, key = dotted.split(".")
        table = document.setdefault(name, tomlkit.table())
        if isinstance(table, dict):  # Anything else is reported when the text is parsed.
            table[key] = value
    return tomlkit.dumps(document)


def _read(path: Path) -> Decoded:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UnreadableError(f"it is larger than {_MAX_BYTES // 10**6} MB")
        return decode(path.read_bytes())
    except (OSError, UnreadableError) as error:
        raise ConfigError(f"Cannot read {path}: {error}") from error


def _toml(text: str, path: Path) -> dict[str, Any]:
    too_deep = ConfigError(f"{path} is nested more than {_MAX_NESTING} levels deep.")
    if _DEEP_KEY.search(text):  # The parser's time grows with the square of a key's parts.
        raise too_deep
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except tomllib.TOMLDecodeError as error:
        where = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(where[1]) - 1] if where else text.rstrip().split("\n")[-1]
        raise ConfigError(
            f"{path} is not valid TOML: {error}\n  {line.strip()[:200]}\n{_advice(line)}"
        ) from None
    except ValueError:
        raise ConfigError(f"{path} holds a number that is too long to read.") from None
    if _is_deeper(tables, _MAX_NESTING):
        raise too_deep
    return tables


def _advice(line: str) -> str:
    if "\u00a0" in line:
        return "That line has a no-break space. Type an ordinary one in its place."
    if re.search(r"=\s*(?:True|False|TRUE|FALSE)\b", line):
        return "Write true and false in lower case."
    return (
        'Text goes in straight quotes (key = "value"), decimals take a point, '
        "and each table and key appears once."
    )


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels < 0 or any(_is_deeper(member, levels - 1) for member in members)


def _environment() -> dict[str, Any]:
    for variable in os.environ:
        table, nested, _ = variable.lower().removeprefix("brain_").partition("__")
        if variable.startswith("BRAIN_") and nested and table not in Settings.model_fields:
            raise ConfigError(f"{variable}: {_unknown([table])}")
    try:
        return EnvSettingsSource(_FromEnvironment, env_prefix="BRAIN_", env_nested_delimiter="__")()
    except (SettingsError, ValueError) as error:
        raise ConfigError(
            f"A BRAIN_* variable cannot be read ({error}). Name the table and the key, "
            'as in BRAIN_VAULT__PATH, and write a list as JSON: ["a", "b"].'
        ) from None


def _merged(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged


def _explain(fault: ErrorDetails) -> str:
    location = [str(part) for part in fault["loc"] if part != "[key]"]
    key = ".".join(location)
    variable = "BRAIN_" + "__".join(location).upper()
    if any(name == variable or name.startswith(f"{variable}__") for name in os.environ):
        key += f" (from {variable})"
    if fault["type"] == "extra_forbidden":
        return f"{key}: {_unknown(location)}"
    if fault["type"] == "missing":
        return f'{key}: missing. Add {location[-1]} = "…" under [{".".join(location[:-1])}].'
    if fault["type"] in ("model_type", "dict_type"):
        keys = ", ".join(_keys_under(location))
        return f"{key}: must be a table. Write [{key}], then its keys{': ' if keys else ''}{keys}."
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    given = "" if isinstance(fault["input"], dict) else f" = {fault['input']!r}"
    return redacted(f"{key}{given}: {reason}.")


def _unknown(location: Sequence[str]) -> str:
    name, siblings = location[-1].lower(), _keys_under(location[:-1])
    elsewhere = [
        f"{table}.{name}" for table in Settings.model_fields if name in _keys_under([table])
    ]
    if close := get_close_matches(name, siblings, 1) or elsewhere:
        return f"unknown key. Did you mean {' or '.join(close)}?"
    return f"unknown key. Remove it; the keys here are {', '.join(siblings)}."


def _keys_under(location: Sequence[str]) -> list[str]:
    shape: Any = Settings
    for part in location:
        is_named_table = get_origin(shape) is dict
        shape = get_args(shape)[1] if is_named_table else shape.model_fields[part].annotation
    is_section = isinstance(shape, type) and issubclass(shape, BaseModel)
    return list(shape.model_fields) if is_section else []


def _check_folders(settings: Settings, path: Path) -> None:
    """The inbox is emptied as it is read, so nothing that must stay may lie inside it."""
    inbox = settings.inbox.path.resolve()
    kept = {
        "vault.path": settings.vault.path,
        "the brain's home": path.parent,
        "your home folder": Path.home(),
        **{f"sources.{name}": Path(source.location) for name, source in settings.sources.items()},
        **{f"bots.{name}.log": Path(bot.log) for name, bot in settings.bots.items()},
    }
    if settings.backup.path:
        kept["backup.path"] = settings.backup.path
    if mirror := settings.mirror.path:
        kept["mirror.path"] = mirror
        for name in ("vault.path", "the brain's home"):
            one, other = mirror.resolve(), kept[name].resolve()
            if one.is_relative_to(other) or other.is_relative_to(one):
                raise ConfigError(
                    f"mirror.path ({mirror}) overlaps {name}. Give it its own folder."
                )
    for name, place in kept.items():
        if place.is_absolute() and place.resolve().is_relative_to(inbox):
            raise ConfigError(
                f"inbox.path ({inbox}) holds {name}, and files are moved out of the inbox. "
                "Give the inbox a folder of its own."
            )
