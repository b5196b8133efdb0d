"""The file of questions: a heading each, with its answer and note as bullets."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from brain_daemon.core.markdown import closing_fence, outline
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.values import date_or_none
from brain_daemon.core.wording import labelled, wikilink, written
from brain_daemon.core.words import claim_id

_START = """# Exam

Each night the brain is asked these, and sees only your notes. Add, edit or delete any. A question
is a heading, with the bullets `answer`, and if you like `note` and `expires`.
"""


class Question(NamedTuple):
    text: str
    answer: str
    note: str | None = None  # A path or a name, as in a link.
    expires: str | None = None
    added: str | None = None  # When it entered by itself.

    @property
    def id(self) -> str:
        return claim_id(self.text)[:12]

    def has_expired(self, today: str) -> bool:
        return bool(self.expires and self.expires < today)


def _sections(text: str) -> Iterator[tuple[str, int, int, list[str]]]:
    """Each question's wording, span of lines in the body, and lines."""
    shape = outline(split_frontmatter(text)[1])
    ends = [heading.line for heading in shape.headings[1:]] + [len(shape.lines)]
    for heading, end in zip(shape.headings, ends, strict=False):
        yield heading.text.replace("&lt;", "<"), heading.line, end, shape.lines[heading.line : end]


def parse(text: str) -> tuple[list[Question], list[str]]:
    """The questions, each once, and what is wrong with the rest."""
    found = dict[str, Question]()
    faults = [f'"{line}" needs a space after its #' for line in re.findall(r"(?m)^#+\w.*\?$", text)]
    for wording, _, _, lines in _sections(text):
        given = list(filter(None, map(labelled, lines[1:])))
        fields = dict(reversed(given))
        answer = fields.get("answer", "").replace("&lt;", "<")
        expires, added = (date_or_none(fields.get(name)) for name in ("expires", "added"))
        if not answer:
            is_a_title = lines[0].startswith("# ") and "?" not in wording
            faults += [] if is_a_title else [f'"{wording}" has no `- answer:`']
            continue
        if sum(name == "answer" for name, _ in given) > 1:
            faults.append(f'"{wording}" has two answers below it. Make each question a heading')
        if fields.get("expires") and not expires:
            faults.append(f'"{wording}": write `expires` as YYYY-MM-DD')
        note = re.split(r"[|#]", fields.get("note", "").strip("[]` "))[0].strip() or None
        question = Question(wording, answer, note, expires, added)
        if found.setdefault(question.id, question).answer != answer:
            faults.append(f'"{wording}" is there twice, and only its first answer counts')
    return list(found.values()), faults


def with_question(text: str, entry: list[Any]) -> str:
    question = Question._make(entry)
    if any(Question(wording, "").id == question.id for wording, *_ in _sections(text)):
        return text
    fields = question._asdict() | {"text": None, "answer": written(question.answer)}
    fields["note"] = question.note and wikilink(question.note)
    bullets = [f"- {name}: {value}" for name, value in fields.items() if value]
    top = (text or _START).rstrip("\n")
    return "\n".join([top, *closing_fence(top), "", f"## {written(question.text)}", *bullets, ""])


def without_question(text: str, question_id: str) -> str:
    """Only its heading and bullets. Anything that the owner wrote beside them stays."""
    body = split_frontmatter(text)[1]
    lines, gone = body.split("\n"), set[int]()
    for wording, start, end, _ in _sections(text):
        if Question(wording, "").id == question_id:
            below = range(start + 1, end)
            gone |= {start, *(at for at in below if _is_a_field(lines[at]))}
    kept = "\n".join(line for at, line in enumerate(lines) if at not in gone)
    return text[: len(text) - len(body)] + kept + "\n" * bool(gone and not kept.endswith("\n"))


def _is_a_field(line: str) -> bool:
    return not line.strip() or bool((field := labelled(line)) and field[0] in Question._fields)
