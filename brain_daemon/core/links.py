"""Which file a link means, as Obsidian decides it."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from brain_daemon.core.sentences import without_markup


def key(path: str) -> str:
    """Case and Unicode form do not count, and a note's suffix may be left off."""
    folded = unicodedata.normalize("NFC", path).casefold()
    return folded.removesuffix(".md").removesuffix(".markdown")


def name_of(path: str) -> str:
    return key(path.rpartition("/")[2])


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".md")


def label(title: str, path: str) -> str:
    """A heading may have a link in it, or be a template's `{{title}}`."""
    if "{{" in title or "<%" in title:
        return file_stem(path)
    return without_markup(title) if "[" in title or "*" in title else title


class Resolver:
    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[name_of(path)].append(path)

    def resolve(self, target: str, source: str) -> str | None:
        """From the vault's top, else from the note's folder, else the nearest with that ending."""
        named = self._by_name.get(name_of(target), [])
        if len(named) == 1 and "/" not in target:
            return named[0]
        wanted, folder = key(target).lstrip("/"), key(source).rpartition("/")[0]
        keys = {key(path): path for path in named}
        beside = posixpath.normpath(posixpath.join(folder, wanted))
        ending = [path for spelt, path in keys.items() if spelt.endswith(f"/{wanted}")]
        nearest = min(ending, key=lambda path: (path.count("/"), path), default=None)
        return keys.get(wanted) or keys.get(beside) or nearest
