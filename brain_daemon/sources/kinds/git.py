"""A repository's commits."""

import subprocess
from collections.abc import Iterator
from datetime import datetime

from brain_daemon.sources.items import Item, Source, UnreadableError

_PAGE = 2000


def _git(source: Source, *words: str, given: str = "") -> str:
    command = ["git", "-C", str(source.path), "-c", "log.showSignature=false", *words]
    try:
        done = subprocess.run(command, input=given.encode(), capture_output=True, check=False)
    except FileNotFoundError as error:
        raise UnreadableError("git is not installed, or not on the brain's PATH") from error
    if done.returncode:
        raise UnreadableError(done.stderr.decode(errors="replace").strip().split("\n")[0])
    return done.stdout.decode(errors="replace")


def read(source: Source) -> Iterator[Item]:
    tips = _git(source, "rev-parse", "--branches").split()
    span = "".join(
        [*(f"{tip}\n" for tip in tips), *(f"^{old}\n" for old in source.cursor.get("tips", []))]
    )
    new = (
        _git(source, "rev-list", "--reverse", "--ignore-missing", "--stdin", given=span).split()
        if tips
        else []
    )
    for at in range(0, len(new), _PAGE):
        shape = [
            "log",
            "--encoding=UTF-8",
            "--no-walk=unsorted",
            "--stdin",
            "-z",
            "--format=%H%n%aI%n%ae%n%B",
        ]
        for commit in filter(
            None, _git(source, *shape, given="\n".join(new[at : at + _PAGE])).split("\0")
        ):
            sha, when, author, subject, body = f"{commit}\n".split("\n", 4)
            name = source.path.resolve().name
            fields = {"commit": sha, "repository": name}
            made = datetime.fromisoformat(when)
            yield Item(
                sha,
                "commit",
                f"{name}: {subject}",
                made,
                body,
                author,
                is_personal=False,
                fields=fields,
            )
    source.cursor["tips"] = tips
