"""Point a config's paths at where things are on another machine."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

_FOLDERS = {
    "mirror": ["path"],
    "backup": ["path"],
    "models": ["embedder_folder", "judge_folder", "speech_folder"],
}
_OF_EACH = {"bots": "log", "sources": "location"}


def moved(path: str, moves: Mapping[str, str]) -> str:
    """By the deepest of the old folders that holds it."""
    for old in sorted(moves, key=len, reverse=True):
        if path == old or path.startswith(f"{old}/"):
            return moves[old] + path.removeprefix(old)
    return path


def relocate(config: MutableMapping[str, Any], moves: Mapping[str, str]) -> dict[str, str]:
    """Changes `config`. Returns each local path in it by its key, but the vault's and inbox's."""
    paths = {}
    for name, table, key in _places(config):
        if isinstance(path := table.get(key), str) and path.startswith(("/", "~")):
            paths[f"{name}.{key}"] = moved(path, moves)
            if moved(path, moves) != path:
                table[key] = moved(path, moves)
    return paths


def _places(config: Mapping[str, Any]) -> Iterator[tuple[str, MutableMapping[str, Any], str]]:
    for name, keys in _FOLDERS.items():
        if isinstance(table := config.get(name), MutableMapping):
            yield from ((name, table, key) for key in keys)
    for name, key in _OF_EACH.items():
        if isinstance(tables := config.get(name), Mapping):
            named = (item for item in tables.items() if isinstance(item[1], MutableMapping))
            yield from ((f"{name}.{own}", table, key) for own, table in named)
