"""Which proposed questions enter by themselves. No model has a say in it."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from enum import StrEnum

from brain_daemon.core.exam import marking
from brain_daemon.core.exam.paper import Question
from brain_daemon.core.words import normalise_claim, stems, words
from brain_daemon.core.world.cues import phrases
from brain_daemon.core.world.facts import facts

_INTERPRETS = phrases("""why, how(?! (?:much|many|long)), should, explain, describe, best, think,
    feel, mean, lesson, impl\\w+, compare""")
_YES_OR_NO = re.compile(r"(?i)(?:is|are|was|were|do|does|did|has|have|can|will)\b")
_A_VERDICT = re.compile(r"(?i)(?:yes|no|true|false|none|n/a|unknown|tb[cd])\W*")
_NAMES_ITS_KIND = phrases("status, state, stage, decided?, decision, cho(?:se|sen|ose)")
_SEVERAL = phrases("and, or, because, but, since")
_MOST_WORDS = 8
_STATUS_LASTS = timedelta(30)
_SAME_WORDS = 0.8


class Ruling(StrEnum):
    ENTERS = "enters"
    WAITS = "waits"
    EXPIRED = "expired"
    DUPLICATE = "duplicate"


def with_expiry(question: Question, written: datetime) -> Question:
    """A day that lay ahead is asked about until it comes, and a status for a month."""
    ahead = [
        d.dates[0] for d in facts(question.answer, written).days if d.dates[0] >= written.date()
    ]
    if ahead:
        return question._replace(expires=max(ahead).isoformat())
    if re.search(r"(?i)\b(?:status|state|stage)\b", question.text):
        return question._replace(expires=(written + _STATUS_LASTS).date().isoformat())
    return question


def ruling(
    question: Question, note: str, written: datetime, today: date, present: Iterable[Question]
) -> tuple[Ruling, str]:
    if question.has_expired(today.isoformat()):
        return Ruling.EXPIRED, ""
    if any(_is_the_same(question, other) for other in present):
        return Ruling.DUPLICATE, ""
    doubt = _doubt(question, note, written)
    return (Ruling.WAITS, doubt) if doubt else (Ruling.ENTERS, "")


def _is_the_same(ours: Question, theirs: Question) -> bool:
    one, other = set(stems(ours.text)), set(stems(theirs.text))
    shared = len(one & other) / max(1, len(one | other))
    has_its_answer = normalise_claim(ours.answer) == normalise_claim(theirs.answer)
    is_of_its_note = (
        (ours.note or "").removesuffix(".md").endswith((theirs.note or "\n").removesuffix(".md"))
    )
    return (
        ours.id == theirs.id
        or shared == 1
        or (has_its_answer and (is_of_its_note or shared >= _SAME_WORDS))
    )


def _doubt(question: Question, note: str, written: datetime) -> str | None:
    asked, answer = question.text, question.answer
    found = facts(answer, written)
    if _INTERPRETS.search(asked) or _YES_OR_NO.match(asked) or _A_VERDICT.fullmatch(answer):
        return "It asks for a judgement"
    is_several = len(found.days) > 1 or len(found.sums) > 1 or _SEVERAL.search(answer)
    if is_several or len(words(answer)) > _MOST_WORDS:
        return "Its answer is more than one fact"
    is_a_name = all(word[0].isupper() for word in answer.split() if len(word) > 3)
    if not (found.days or found.sums or is_a_name or _NAMES_ITS_KIND.search(asked)):
        return "Its answer is no date, amount, name, status or decision"
    if not marking.is_in(answer, note, written):
        return "Its answer's words are not all in the note"
    return "The question gives its answer away" if marking.is_in(answer, asked, written) else None
