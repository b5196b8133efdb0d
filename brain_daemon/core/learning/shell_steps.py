"""The steps in a shell command, each with a name that stays the same as its arguments change."""

import re
import shlex
from collections.abc import Iterator

_MAX_CHARS = 3000
_PART = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|&(?!&)|[^'"\\&;\n])+""", re.S)
_HERE_DOCUMENT = re.compile(r"""<<-? *['"]?(\w+).*?\n\s*\1\b""", re.S)
_WORD = re.compile(r"[a-z][a-z0-9]*(?:[-_:][a-z]+)*")
_SCRIPT = re.compile(r".+\.(?:py|sh|js|mjs|ts|rb|pl)")
_VARIABLE = re.compile(r"\w+=.*", re.S)
_OPERATOR = re.compile(r"\d?[|<>&].*")
_PASSWORD = re.compile(
    r"""(\b(?:mysql\w*|mariadb\S*)\b[^\n;|]{0,300}?\s-p(?=\S)
    |\b(?:sshpass|login|mongo\w*)\b[^\n;|]{0,300}?\s-p\s+|\bredis-cli\b[^\n;|]{0,300}?\s-a\s+
    |\s(?:-u|--user)[\s=]*['"]?[^\s:]+:|\s--[\w-]{0,30}(?:pass\w*|token|secret|key)[\s=]+(?!-)
    )(?:'[^']*'|"[^"]*"|[^\s'"]+)""",
    re.X | re.I,
)
_WRAPPERS = frozenset("sudo env time nohup command exec nice if then elif else do while !".split())
# These look, wait or move about, and are part of every procedure and so of none.
_IDLE = frozenset(
    """[ [[ awk cat cd date df diff done du echo export false fi file find for grep
    head jq less ls mkdir printf ps pwd rg sed set sleep sort source stat tail test touch
    tree true type wc which""".split()
) | {f"git {verb}" for verb in "blame branch diff log ls-files rev-parse show status".split()}
_ONE_VERB = frozenset(
    """alembic ansible-playbook apt apt-get brainctl brew cargo dbt fly git go helm just kubectl
    launchctl make npx pip pm2 ruff systemctl terraform twine""".split()
)
_TWO_VERBS = frozenset("aws az bun docker gcloud gh npm pnpm poetry uv yarn".split())
_INTERPRETERS = re.compile(r"python[\d.]*|bash|sh|zsh|node|ruby|perl")


def steps(command: str) -> Iterator[tuple[str, str]]:
    """Each step's name, and its own part of the command."""
    if len(command) > _MAX_CHARS:
        return
    joined = _HERE_DOCUMENT.sub("<input>", command).replace("\\\n", " ")
    for part in (found.strip("& \t") for found in _PART.findall(joined)):
        if (name := _name(part)) and name not in _IDLE:
            yield name, part


def sets_the_scene(command: str) -> bool:
    """Later commands run in the folder and with the variables that such a one leaves."""
    return len(command) <= _MAX_CHARS and bool(re.match(r"\s*(?:cd|export|source) ", command))


def without_passwords(command: str) -> str:
    """Those that only their place on a command line gives away."""
    return _PASSWORD.sub(r"\1<password>", command)


def _name(part: str) -> str | None:
    try:
        words = shlex.split(part, comments=True)
    except ValueError:
        return None
    while words and (words[0] in _WRAPPERS or _VARIABLE.fullmatch(words[0])):
        del words[0]
    if words[:1] == ["timeout"]:
        del words[:2]
    if not words or not re.fullmatch(r"[\w.+-]+", program := words[0].rpartition("/")[2]):
        return None
    end = next((at for at, word in enumerate(words) if _OPERATOR.fullmatch(word)), len(words))
    given = words[1:end]
    if _INTERPRETERS.fullmatch(program):
        return _run_by_an_interpreter(given)
    if given[:1] == ["-C"]:
        del given[:2]
    verbs = [word for word in given if _WORD.fullmatch(word) or _SCRIPT.fullmatch(word)]
    depth = 2 if program in _TWO_VERBS else int(program in _ONE_VERB)
    if depth == 2 and verbs[:1] in (["add"], ["install"], ["build"], ["push"], ["pull"], ["tag"]):
        depth = 1  # What follows is a package or an image.
    return " ".join([program, *verbs[:depth]])


def _run_by_an_interpreter(given: list[str]) -> str | None:
    """Code that is given inline is different each time."""
    if "-m" in given[:-1]:
        return given[given.index("-m") + 1]
    return next((word.rpartition("/")[2] for word in given[:3] if _SCRIPT.fullmatch(word)), None)
