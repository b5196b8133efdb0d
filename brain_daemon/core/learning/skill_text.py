"""Word a procedure as a `SKILL.md`. What comes from a transcript stays text in it."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

import yaml

from brain_daemon.core.learning.procedures import Procedure, Step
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
    for number, tries in enumerate(zip(*(run.steps for run in runs), strict=True), 1):
        purpose = Counter(step.purpose for step in tries if step.purpose).most_common(1)
        title = _inert(purpose[0][0] if purpose else tries[0].name)
        lines += ["", f"{number}. {title}", "", f"       {_inert(_common_form(tries))}"]
    lines += ["", "## Sources", ""]
    lines += [
        _inert(f'- {run.task.day}, {run.task.transcript}: asked "{run.task.asked}"')
        for run in runs[-_SOURCES_SHOWN:]
    ]
    return "\n".join(lines) + "\n"


def _common_form(tries: Sequence[Step]) -> str:
    """The latest command, without the words that most of the others lack."""
    latest, *earlier = [_WORD.findall(redacted(step.command)) for step in reversed(tries)]
    shared = Counter(
        at
        for other in earlier
        for start, _, size in SequenceMatcher(None, latest, other, False).get_matching_blocks()
        for at in range(start, start + size)
    )
    kept = [
        w if not at or 2 * shared[at] > len(earlier) else _VARYING for at, w in enumerate(latest)
    ]
    return re.sub(rf"{_VARYING}(?: {_VARYING})+", _VARYING, " ".join(kept))


def _inert(text: str) -> str:
    """Claude Code runs !`…` in a skill as it loads, and reads the file that @path names."""
    safe = re.sub(r"!(?=`)|(?<=`)!", " ! ", one_line(redacted(text)))
    return re.sub(r"""(?<![\w.:/-])@(?=[\w~./])""", "@ ", "".join(filter(str.isprintable, safe)))
