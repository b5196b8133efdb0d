"""Word a procedure as a `SKILL.md`. What comes from a transcript stays text in it."""

import re
import textwrap
from collections import Counter
from collections.abc import Sequence

import yaml

from brain_daemon.core.learning import shell_steps
from brain_daemon.core.learning.procedures import Procedure
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import STOPWORDS, one_line, words

_NAME_WORDS = 3
_SOURCES_SHOWN = 10
_VARYING = "<varies>"
_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+""")
_NOT_TELLING = STOPWORDS | {"please", "new", "now", "again", "ok", "yes", "go", "ahead", "run"}


def name_of(procedure: Procedure) -> str:
    """By the words that most of its requests share, or else by its last steps."""
    asked = [dict.fromkeys(words(redacted(run.task.asked))) for run in procedure.successes]
    counts = Counter(word for one in asked for word in one if re.fullmatch("[a-z]{2,20}", word))
    shared = [w for w, count in counts.items() if 2 * count > len(asked) and w not in _NOT_TELLING]
    own = shared[:_NAME_WORDS] or re.findall("[a-z0-9]+", " ".join(procedure.names[-2:]).lower())
    return "-".join(own)[:48].strip("-") or "procedure"


def draft(procedure: Procedure, name: str) -> str:
    runs = procedure.successes
    about = {
        "name": name,
        "description": _inert(f"Runs {', '.join(procedure.names)}, in that order."),
        # The assistant does not take it up by itself until the owner removes this line.
        "disable-model-invocation": True,
    }
    lines = [
        "---",
        yaml.safe_dump(about, sort_keys=False, allow_unicode=True, width=10_000).strip(),
        "---",
        f"# {name}",
        "",
        f"These steps succeeded in {len(runs)} sessions, and failed in {procedure.failures}. Run "
        f"them in order, and stop at the first that fails. {_VARYING} marks what differed.",
    ]
    shown, number = set[str](), 0
    for tries in zip(*(run.steps for run in runs), strict=True):
        # One command may hold several steps.
        if commands := [command for command in tries[-1].commands if command not in shown]:
            shown.update(commands)
            earlier = ["\n".join(step.commands) for step in tries[:-1]]
            text = "\n".join(_common_form(command, earlier) for command in commands)
            title, number = _inert(one_line(tries[-1].purpose or tries[-1].name)), number + 1
            lines += ["", f"{number}. {title}", "", textwrap.indent(_inert(text), " " * 7)]
    lines += ["", "## Sources", ""]
    lines += [
        _inert(one_line(f'- {run.task.day}, {run.task.transcript}: asked "{run.task.asked}"'))
        for run in runs[-_SOURCES_SHOWN:]
    ]
    return "\n".join(lines) + "\n"


def _common_form(command: str, earlier: Sequence[str]) -> str:
    """The command as it last ran, without the arguments that most earlier runs lack."""
    said = Counter(word for other in earlier for word in set(_WORD.findall(_cleaned(other))))

    def common(found: re.Match[str]) -> str:
        is_an_argument = not re.search(r"(?:^|[;&|]) *$", found.string[: found.start()], re.M)
        is_plain = not re.fullmatch(r"[;&|<>\\]+", found[0])
        return (
            _VARYING
            if is_an_argument and is_plain and 2 * said[found[0]] < len(earlier)
            else found[0]
        )

    return re.sub(rf"{_VARYING}(?: {_VARYING})+", _VARYING, _WORD.sub(common, _cleaned(command)))


def _cleaned(text: str) -> str:
    return redacted(shell_steps.without_passwords(text))


def _inert(text: str) -> str:
    """Claude Code runs !`…` in a skill as it loads, and reads the file that @path names."""
    safe = re.sub(r"!(?=`)|(?<=`)!", " ! ", _cleaned(text))
    return re.sub(
        r"""(?<![\w.:/-])@(?=[\w~./])""",
        "@ ",
        "".join(c for c in safe if c.isprintable() or c == "\n"),
    )
