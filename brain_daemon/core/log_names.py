"""The names that belong with a bot's log: its server, its rotated copies and its veto file."""

import posixpath
import re
from typing import NamedTuple

_REMOTE = re.compile(r"((?:[\w.+-]+@)?(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])):(.*)", re.S)
_DATE = r"\d{4}[-_.]?\d\d[\dTZ_.:-]*"
_AGED = r"(?:old|bak|backup|prev|rotated|archived?)"


class LogName(NamedTuple):
    host: str | None
    folder: str
    name: str

    @classmethod
    def of(cls, log: str) -> "LogName":
        if remote := _REMOTE.fullmatch(log):
            # ssh starts in the home folder, and a quoted ~ would not be expanded.
            host = remote[1].replace("[", "").replace("]", "")
            return cls(host, *posixpath.split(remote[2].removeprefix("~/")))
        return cls(None, *posixpath.split(log))

    @property
    def stem(self) -> str:
        return posixpath.splitext(self.name)[0]

    @property
    def veto_file(self) -> str:
        return f"{self.stem}.vetoes.jsonl"

    def is_rotated_copy(self, name: str) -> bool:
        """`trades-2.jsonl` and `trades_5m.jsonl` are not: they may be another bot's."""
        stem, ending = map(re.escape, posixpath.splitext(self.name))
        tags = rf"(?:[-_.](?:{_AGED}[-_.]?)?{_DATE}|[-_.]{_AGED}|\.\d+){{1,2}}"
        pattern = rf"{stem}(?:{ending}{tags}|{tags}(?:{ending})?|{ending}(?=\.gz))(?:\.gz)?"
        return bool(re.fullmatch(pattern, name))


def is_remote(log: str) -> bool:
    return LogName.of(log).host is not None
