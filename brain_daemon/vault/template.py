"""The folders and files that a vault starts with."""

from contextlib import suppress
from importlib.resources import files as package_files
from pathlib import Path

from brain_daemon import files

_EMPTY_FOLDERS = ("hypotheses", "learning")
_TEMPLATE = package_files("brain_daemon") / "data" / "vault_template"


def blank(relative: str) -> bytes:
    return _TEMPLATE.joinpath(*relative.split("/")).read_bytes()


def is_blank(vault: Path, relative: Path) -> bool:
    """Is that file of the vault still just as `init` wrote it?"""
    with suppress(OSError):
        return blank(relative.as_posix()) == (vault / relative).read_bytes()
    return False


def add_missing(vault: Path) -> list[str]:
    """Overwrites nothing. Returns the files that it added."""
    for name in _EMPTY_FOLDERS:
        (vault / name).mkdir(parents=True, exist_ok=True)
    added = []
    for folder in _TEMPLATE.iterdir():
        for file in folder.iterdir():
            relative = f"{folder.name}/{file.name}"
            with suppress(FileExistsError):
                files.create(vault / relative, file.read_bytes())
                added.append(relative)
    return sorted(added)
