"""The kinds of value that settings take, each with its check and its error's wording."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)

from brain_daemon.core import expressions
from brain_daemon.core.errors import UsageError
from brain_daemon.core.log_names import LogName, is_remote
from brain_daemon.core.schedule import check_cron
from brain_daemon.core.values import read_date


def _absolute(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("a path cannot hold a NUL character")
    try:
        expanded = path.expanduser()
    except RuntimeError as error:
        raise ValueError("no such user's home folder; start the path with / or ~/") from error
    if not expanded.is_absolute():
        raise ValueError("a service has no working folder, so start the path with / or ~/")
    return expanded


def log_name(log: str) -> str:
    if not LogName.of(log).name or not log.isprintable() or "*" in log:
        raise ValueError("name one file, as ~/bot/trades.jsonl or user@host:bot/trades.jsonl")
    return log if is_remote(log) else str(_absolute(Path(log)))


def _condition(text: str) -> str:
    try:
        expressions.parse(text)
    except UsageError as error:
        raise ValueError(str(error)) from error
    return text


def their_field(text: str) -> str:
    """A name may have spaces or hyphens in it. With an operator, it is meant as an expression."""
    return _condition(text) if re.search(r"[*/+=<>]| if ", text) else text


def _in_vault(folders: list[str]) -> list[str]:
    """A folder that silently matched nothing would leave its notes exposed."""
    tidy = [folder.strip().removeprefix("./").removesuffix("/**").rstrip("/") for folder in folders]
    if any(
        not f or f.startswith(("/", "~")) or "*" in f or {".", ".."} & {*f.split("/")} for f in tidy
    ):
        raise ValueError('write each folder from the top of the vault, as "journal" or "work/hr"')
    return tidy


def source_location(location: str) -> str:
    if "://" not in location:
        return str(_absolute(Path(location)))
    if location.startswith("imap") and urlsplit(location).password:
        raise ValueError("keep the password in the keychain, or name its variable as password_env")
    return location


def below_the_log(pattern: str) -> str:
    if pattern.startswith(("/", "~")):
        raise ValueError("write it from the log's own folder, as archive/*.jsonl")
    return pattern


def http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a URL, such as http://127.0.0.1:11434")
    return url


def host_names(names: list[str]) -> list[str]:
    if not all(re.fullmatch(r"[A-Za-z0-9.-]+", name) for name in names):
        raise ValueError('write each name alone, with no scheme or port: "mac.tail1234.ts.net"')
    return [name.lower() for name in names]


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError("write a zone's name, such as Europe/London") from error
    return name


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("use letters, digits, dots, hyphens and underscores")
    return name


def _as_date(value: object) -> date:
    try:
        day = read_date(str(value))
    except UsageError as error:
        raise ValueError(str(error)) from error
    if not 1900 <= day.year <= 2500:
        raise ValueError(f"the year {day.year} is out of range")
    return day


Day = Annotated[date, BeforeValidator(_as_date)]
Folder = Annotated[Path, AfterValidator(_absolute)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Days = Annotated[float, Field(ge=0.01, allow_inf_nan=False)]
Cron = Annotated[str, AfterValidator(check_cron)]
Name = Annotated[str, AfterValidator(_plain_name)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Zone = Annotated[str, AfterValidator(_zone)]
Condition = Annotated[str, AfterValidator(_condition)]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
NUMBER_AS_TEXT = BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)
InVault = Annotated[Names, AfterValidator(_in_vault)]
ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
