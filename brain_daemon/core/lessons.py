"""Pick from a conversation the sentences that may be worth keeping."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brain_daemon.core.narration import is_narration
from brain_daemon.core.sentences import sentences
from brain_daemon.core.transcripts import Turn, prose
from brain_daemon.core.words import fold

_ANNOUNCED = re.compile(
    r"(?:(?:so|ok(?:ay)?|and|also|please|well),? )*"
    r"(?:(?:the |a |one )?(?:key |main |big )?(?:lessons?(?: learn(?:ed|t))?|takeaway|gotcha|til"
    r"|note to self|rule of thumb|for the record|decision)(?: here)?(?: is that| is)?[:,]"
    r"|(?:the )?(?:lesson|takeaway)(?: here)? is that"
    r"|(?:remember|keep in mind|don't forget)(?: that|:)"
    r"|(?:it )?turns? out(?: that|,)?|(?:i|we)(?:'ve| have)? (?:learn(?:ed|t)|found out) that) ",
    re.I,
)
_LEARNED = re.compile(
    r"\b(?:root cause|(?:was|is) caused by|the (?:real )?(?:cause|culprit|problem|bug|fix) "
    r"(?:was|is)|we(?:'ve| have)? (?:decided|agreed)|from now on|going forward|turned out)\b"
)
# From the user these are standing orders. An assistant says them in every explanation.
_ORDERED = re.compile(
    r"^(?:(?:no|and|please|also),? )*(?:always|never)\b(?! mind)|^no,? (?:don't|do not)\b"
    r"|\b(?:we|you) (?:must|should) "
    r"(?:always|never)\b|\bwe (?:always|never) \w|\bi (?:prefer|decided)\b"
)
# An intention, or a remark that means nothing without the one before it.
_SAYS_NOTHING = re.compile(r"(?:now,? )?(?:let(?: me|'s)|i'll|i will|i need|it|that|this|they)\b")
_FEWEST_WORDS, _MOST_CHARS = 4, 300


class Lesson(NamedTuple):
    text: str
    role: str
    is_narration: bool


def candidates(turns: Sequence[Turn]) -> Iterator[Lesson]:
    """Without what only repeats the brain's own words."""
    injected = _letters(" ".join(turn.text for turn in turns if turn.role == "brain"))
    for turn in turns:
        for sentence in sentences(prose(turn.text[:50_000])) if turn.role != "brain" else ():
            lesson = _lesson(sentence.replace("\u2019", "'"), turn.role)
            if lesson and _letters(lesson.text) not in injected:
                yield lesson


def _lesson(sentence: str, role: str) -> Lesson | None:
    if sentence.endswith(("?", ":")) or len(sentence) > _MOST_CHARS:
        return None
    announced = _ANNOUNCED.match(sentence)
    text = sentence[announced.end() :] if announced else sentence
    is_cued = announced or _LEARNED.search(fold(text))
    if (
        _SAYS_NOTHING.match(fold(text))
        or len(text.split()) < _FEWEST_WORDS
        or not (is_cued or (role == "user" and _ORDERED.search(fold(text))))
    ):
        return None
    is_a_word = text.split()[0].isalpha() and text.split()[0].islower()  # And not a name in code.
    return Lesson(text[0].upper() + text[1:] if is_a_word else text, role, is_narration(text))


def _letters(text: str) -> str:
    return "".join(re.findall(r"[^\W_]+", fold(text)))
