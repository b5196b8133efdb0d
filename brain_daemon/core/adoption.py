"""Read the belief, and its terms, out of an entry in someone's own list. The owner confirms it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from brain_daemon.core import findings, free_form, hypotheses, kill_entries, places
from brain_daemon.core.errors import UsageError
from brain_daemon.core.free_form import FreeEntry
from brain_daemon.core.grammar import is_statement, parts
from brain_daemon.core.sentences import sentences
from brain_daemon.core.values import date_or_none, read_dollars, read_probability
from brain_daemon.core.wording import MAX_CLAIM_CHARS, label, labelled, plain
from brain_daemon.core.words import normalise_claim, one_line


class Shelf(StrEnum):
    KILLS = "kills"
    FINDINGS = "findings"
    HYPOTHESES = "hypotheses"
    PREDICTIONS = "predictions"


_FILE_NAMES = {
    Shelf.KILLS: r"kill ?list|kills|graveyard|(?:killed|dead) (?:ideas|beliefs|strategies)",
    Shelf.FINDINGS: r"findings",
    Shelf.HYPOTHESES: r"hypotheses",
    Shelf.PREDICTIONS: r"predictions|forecasts",
}
_QUALIFIER = r"(?:my|our|brain|active|permanent|old|open|key|trading|log|list|\d+)"
_BELIEF_KEYS = r"claim|belief|idea|hypothesis|thesis|finding|prediction|forecast|statement|what"
_BREAK = re.compile(r"\s+[—–]\s*|\s+-{1,2}\s+|:\s+|\s+\(|\s+(?:→|->|=>)\s+|;\s+")
_ONCE_THOUGHT = re.compile(
    r"\b(?:thought|believed|assumed|hoped|(?:idea|theory|thesis|belief) was)(?: that|:)? "
    r"(?P<belief>.+?)(?:[,;] (?:but|until|yet)\b.*)?$",
    re.I,
)
_DENIAL = re.compile(
    r"\b(?:(is|are|was|were|can|will)(?: not|n't)|(does|do|did)(?: not|n't)) (\w+)"
)
_OBITUARY = re.compile(r"\b(?:fail\w*|los[et]s?|never|not|\w+n't|useless|unprofitable|no)\b", re.I)
_DOLLARS = re.compile(
    r"\$ ?\d(?:[\d,.']*\d)?(?:[ \u00a0\u202f]\d{3}(?=[.,]\d|\s*$|[.,;)]))?(?:[.,]\d+)?k?", re.M
)
_DAY = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|\d\d?(?:st|nd|rd|th)? [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d\d?(?:st|nd|rd|th)?,? \d{4}"
)
# The comma in "72,5%" opens no chance, but one after a date or after "Q3" does.
_CHANCE = re.compile(
    r"(?:^|[(\[—–;:|] ?|, |(?<!\d),|(?<=[\w/-]\d\d),|(?<=[A-Z]\d),|\s-+ )"
    r"(?:(?:p|prob\w*|confidence) ?[=:]? ?)?"
    r"(\d{1,3}(?:[.,]\d+)? ?%|[01]?\.\d+|0,\d+)"
    r"(?: (?:likely|chance|confiden\w+|sure))?(?=$|\s*[)\]—–,;:|]|\s+(?:-|by\b|that\b))",
    re.I,
)
# The first that fits counts, since "not correct" holds "correct".
_OUTCOMES = {
    "no": r"no|false|wrong|incorrect|miss(?:ed)?|❌|✗|✘"
    r"|not (?:correct|right|true)|did(?:n't| not) happen",
    "yes": r"yes|true|right|correct|hit|✅|✓|✔|happened|came true",
}
_MARKS = re.compile("[❌✗✘✅✓✔]\ufe0f?")
_LEADING_CHANCE = re.compile(r"^(\d{1,3} ?%) (?!of\b)")
_ONLY_A_LABEL = re.compile(r"[\d\W]+|(?:[A-Z][a-z]{2,8}\.? )?\d{4}|todo|note|update|idea", re.I)
_LESSON = re.compile(r"(?:never|always|don't|do not|avoid|stop) ", re.I)


@dataclass(frozen=True)
class Candidate:
    """An entry that is not in effect as it stands."""

    shelf: Shelf
    line: int  # From 1.
    title: str
    text: str
    key: str  # Tells it from the other entries, and outlasts an edit of its details.
    belief: str | None  # None when the entry's words do not give it.
    terms: dict[str, Any] = field(default_factory=dict)
    is_in_force: bool = False  # It does count already, though only by its name.
    is_backwards: bool = False  # It is on the kill list in the words of its disproof.


def shelf_of(path: str) -> Shelf | None:
    name = label(path.rpartition("/")[2].rpartition(".")[0])
    for shelf, pattern in _FILE_NAMES.items():
        if re.fullmatch(rf"(?:{_QUALIFIER} )*(?:{pattern})(?: {_QUALIFIER})*", name):
            return shelf
    return None


def candidates(path: str, shelf: Shelf, text: str) -> Iterator[Candidate]:
    """`text` must have Unix line ends."""
    taken: set[int] = set()  # The lines of the entries that are in effect,
    vague: dict[
        int, bool
    ] = {}  # and where one of those only names its belief, or has it backwards.
    if path == places.KILL_LIST:
        taken.update(kill_entries.lines_about_the_list(text))
        for kill in kill_entries.parse(text):
            taken.update(kill.lines)
            is_backwards = "killed" not in kill.bullets and _is_an_obituary(kill.claim)
            if not kill.revived and (kill.is_name or is_backwards):
                vague[kill.lines.start] = is_backwards
    elif path == places.FINDINGS:
        for finding in findings.parse(text):
            taken.update(finding.lines)
            if not finding.is_promoted and not is_statement(finding.claim):
                vague[finding.lines.start] = False
    for entry in free_form.entries(text):
        if entry.line in vague or entry.line not in taken:
            is_backwards = vague.get(entry.line, False)
            is_in_force = entry.line in vague and not is_backwards
            yield replace(_read(shelf, entry), is_in_force=is_in_force, is_backwards=is_backwards)


def _is_an_obituary(title: str) -> bool:
    """ "Grids don't work" tells of the death. What was believed is that they do."""
    split = parts(title)
    return bool(split and _OBITUARY.search(split.predicate))


def _read(shelf: Shelf, entry: FreeEntry) -> Candidate:
    title = plain(_unstruck(entry.title))
    named = (value for key, value in entry.fields if re.fullmatch(_BELIEF_KEYS, key))
    wording = plain(_unstruck(next(named, title)))
    belief, terms = _READERS[shelf](entry, wording)
    usable = belief if belief and len(belief) <= MAX_CLAIM_CHARS else None
    # Many rows may open with the same cell, such as a bot's name.
    is_vague = entry.is_row and not _field(entry, _BELIEF_KEYS)
    key = normalise_claim(
        entry.text if is_vague else f"{title} {wording} {belief} {terms.get('by')}"
    )
    shown = wording if entry.is_row else title
    return Candidate(shelf, entry.line + 1, shown, entry.text[:2000], key, usable, terms)


def _unstruck(text: str) -> str:
    """What is struck out is the belief, and what follows it a remark."""
    return re.sub(r"(?<=\S)~~\s+(?=\w)", " — ", text).replace("~~", "")


def _field(entry: FreeEntry, pattern: str) -> str | None:
    return next((value for key, value in entry.fields if re.fullmatch(pattern, key)), None)


def _split(wording: str) -> tuple[str, str]:
    head, *rest = _BREAK.split(wording, maxsplit=1)
    tail = "".join(rest).strip()
    return head.strip(), tail.replace(")", "", 1) if tail.count(")") > tail.count("(") else tail


def _first_statement(entry: FreeEntry, wording: str) -> str | None:
    head, rest = _split(wording)
    said = [*sentences(head)[:1], *sentences(_split(rest)[0]), *sentences("\n".join(entry.prose))]
    return next(filter(is_statement, said), None)


def _kill(entry: FreeEntry, wording: str) -> tuple[str | None, dict[str, Any]]:
    """Most of such an entry is the disproof, and killing that would turn the list upside down."""
    head, rest = _split(kill_entries.read_title(wording)[0])
    is_housekeeping = head.casefold() in ("todo", "note")
    if _ONLY_A_LABEL.fullmatch(head):
        head, rest = _split(rest)
    head, *remarks = sentences(head) or [""]
    rest = " ".join([*remarks, rest or kill_entries.read_title(wording)[1]]).strip()
    said = [rest, *entry.prose]
    recalled = (_ONCE_THOUGHT.search(s) for s in sentences("\n".join(said)))
    belief = next((found["belief"] for found in recalled if found), None)
    if belief is None and (split := parts(head)) and _is_an_obituary(head):
        affirmed = _DENIAL.sub(_affirm, head, count=1)
        belief = affirmed if affirmed != head else head[: len(split.subject)]
    cost = _field(entry, r"cost|loss|lost|damage") or next(iter(_DOLLARS.findall(entry.text)), "")
    why = _field(entry, r"why.*|reason|results?|evidence|outcome|lessons?|notes?") or " ".join(said)
    day = _field(entry, r"killed.*|date.*|when") or next(iter(_DAY.findall(entry.text)), None)
    terms: dict[str, Any] = {"why": one_line(plain(why))[:1500], "date": date_or_none(day)}
    with suppress(UsageError):
        terms["cost"] = read_dollars(cost)
    belief = belief or (head if is_statement(head) or kill_entries.is_name(head) else None)
    if is_housekeeping or _LESSON.match(belief or ""):
        return None, terms
    return belief and belief[0].upper() + belief[1:], terms


def _affirm(denial: re.Match[str]) -> str:
    copula, support, word = denial.groups()
    if support == "does":
        return "has" if word == "have" else word + ("es" if word[-1] in "sxho" else "s")
    return word if support == "do" else f"{copula or support} {word}"


def _finding(entry: FreeEntry, wording: str) -> tuple[str | None, dict[str, Any]]:
    day = _field(entry, r"date|verified|when") or next(iter(_DAY.findall(entry.text)), None)
    return _first_statement(entry, wording), {"date": date_or_none(day)}


def _hypothesis(entry: FreeEntry, wording: str) -> tuple[str | None, dict[str, Any]]:
    inline = re.findall(
        r"(?i)\b(kill|double[ -]down) (?:it )?(?:if|when):? ([^;)]+?)(?=[;)]|\. |$)", wording
    )
    stated = [*entry.fields, *((label(key), value) for key, value in inline)]
    return _first_statement(entry, wording), vars(hypotheses.terms_among(stated))


def forecast_in(sentence: str) -> tuple[str | None, dict[str, Any]]:
    """The claim and the terms in "Churn stays under 3% (80%) by 2026-09-30"."""
    return _prediction(FreeEntry(0, sentence), sentence)


def _prediction(entry: FreeEntry, wording: str) -> tuple[str | None, dict[str, Any]]:
    marks = _MARKS.findall(wording)
    wording = _LEADING_CHANCE.sub(r"\1: ", _MARKS.sub("", wording).strip())
    in_title = _CHANCE.search(wording)
    chance = _field(entry, r"p|prob\w*|confidence|odds|chance|likelihood|") or (
        in_title and in_title[1]
    )
    days = [_field(entry, r"by|due.*|deadline|resol\w+ (?:by|on|date)|resolves")]
    days += reversed(_DAY.findall(entry.text))
    settled = _field(entry, r"outcome|result|resolved|status|correct") or next(iter(marks), "")
    settled = settled or (labelled(_BREAK.split(wording)[-1]) or ("", _BREAK.split(wording)[-1]))[1]
    terms = {
        "by": next(filter(None, map(date_or_none, days)), None),
        "outcome": next(
            (k for k, v in _OUTCOMES.items() if re.fullmatch(rf"(?i)\W*?(?:{v})\W*", settled)), None
        ),
    }
    try:
        terms["p"] = read_probability(chance or "")  # type: ignore[assignment]
    except UsageError:
        return None, terms
    rest = _CHANCE.sub(" — ", wording, count=1) if in_title else wording
    pieces = [re.sub(r"^that ", "", piece.strip(" ),.")) for piece in _BREAK.split(rest)]
    claim = max(pieces, key=lambda piece: len(re.findall(r"[^\W\d]+", piece)))
    return claim if terms["by"] and claim else None, terms


_READERS = {
    Shelf.KILLS: _kill,
    Shelf.FINDINGS: _finding,
    Shelf.HYPOTHESES: _hypothesis,
    Shelf.PREDICTIONS: _prediction,
}
