"""Questions that a note's own wording suggests, with no model."""

import re
from collections.abc import Iterator
from datetime import datetime

from brain_daemon.core.markdown import outline
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.sentences import sentences
from brain_daemon.core.wording import labelled
from brain_daemon.core.world.facts import facts
from brain_daemon.core.world.statements import FRONTMATTER, headed_lines, plain

_ASKED_OF_A_HEADER = re.compile(r"(?i)status|stage|due|deadline|client|owner|contact|price|rate")
_NO_FIELD = re.compile(
    r"(?i)todo|note|nb|ps|source|see|tags?|date|waiting|blocked|q|a|example|https?"
)
_SUBJECT = r"(?P<subject>(?!(?:it|this|that|there|they|he|she|i|we)\b)[\w'&-]+(?: [\w'&-]+){0,7}?)"
_WHEN = re.compile(
    rf"{_SUBJECT} (?:(?P<be>is|are|was)(?: (?P<state>due|booked|scheduled|planned))?"
    r"|(?P<verb>starts|ends|expires|renews|arrives|launches|closes|opens))(?: on| for| by)? $",
    re.I,
)
_HOW_MUCH = re.compile(
    rf"{_SUBJECT} (?:(?P<be>is|are|was)|(?P<verb>costs|owes|charges|pays))(?: me| us)? $", re.I
)
_WHO = re.compile(rf"(?i:{_SUBJECT}) is (?P<name>[A-Z][a-z]+(?: [A-Z][a-z]+){{1,2}})\.?$")
_DECIDED = re.compile(
    r"(?i)(?:(?:we|i) )?(?:decided (?:to|on)|chose|settled on) (?P<what>.{3,120}?)\.?$"
)
_BECAUSE = re.compile(r"(?P<what>.{10,120}?),? because (?P<why>.{5,150}?)\.?$")
_MOST_WORDS = 6
_SENTENCE_CHARS = 400


def suggested(title: str, text: str, written: datetime) -> list[tuple[str, str]]:
    """Each a question and its answer."""
    return list(_of_a_note(title, text, written))


def _of_a_note(title: str, text: str, written: datetime) -> Iterator[tuple[str, str]]:
    header, body = split_frontmatter(text)
    shape = outline(body)
    lines = [(line, FRONTMATTER) for line in (header or "").split("\n")]
    lines += [(shape.lines[number], heading) for number, heading in headed_lines(shape)]
    for line, heading in lines:
        if field := labelled(plain(line)):
            key, value = field[0], field[1].strip("\"'. ")
            is_wanted = _ASKED_OF_A_HEADER.fullmatch(key) if heading == FRONTMATTER else value
            is_short = len(key.split()) <= 3 and 0 < len(value.split()) <= _MOST_WORDS
            is_a_tick = value.lower() in ("yes", "no", "true", "false")
            if is_wanted and is_short and not is_a_tick and not _NO_FIELD.fullmatch(key):
                is_a_doer = key.endswith("ed by")
                yield (
                    f"Who was {title} {key}?" if is_a_doer else f"What is the {key} for {title}?",
                    value,
                )
                continue
        for sentence in sentences(plain(line)) if heading != FRONTMATTER else ():
            yield from _of_a_sentence(title, sentence, written)


def _of_a_sentence(title: str, sentence: str, written: datetime) -> Iterator[tuple[str, str]]:
    if len(sentence) > _SENTENCE_CHARS:
        return
    found = facts(sentence, written)
    days = [day for day in found.days if re.search(r"\d", sentence[day.start : day.end])]
    sums = [one for one in found.sums if one.unit]
    for asks, form, figures in (("When", _WHEN, days), ("How much", _HOW_MUCH, sums)):
        if figures and (said := form.match(sentence[: figures[0].start])):
            subject, state = _inside(said["subject"]), said.groupdict().get("state") or ""
            verb = (said["verb"] or "").removesuffix("s").replace("launche", "launch")
            asked = f"{asks} {said['be'] or 'does'} {subject} {state or verb}".strip()
            yield _placed(asked, title), sentence[figures[0].start : figures[0].end]
            return
    if said := _BECAUSE.match(sentence):
        yield f'Why does {title} say "{said["what"]}"?', said["why"]
    elif said := _DECIDED.match(sentence):
        yield f"What was decided in {title}?", said["what"]
    elif said := _WHO.match(sentence):
        yield _placed(f"Who or what is {_inside(said['subject'])}", title), said["name"]


def _inside(subject: str) -> str:
    return re.sub(r"^(?:The|Our|My|An?)\b", lambda found: found[0].lower(), subject)


def _placed(asked: str, title: str) -> str:
    """ "When is the call?" fits any note."""
    return f"{asked}?" if title.split()[0].casefold() in asked.casefold() else f"{asked} ({title})?"
