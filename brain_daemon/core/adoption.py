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
from brain_daemon.core.words import one_line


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
_DOLLARS = re.compile(r"\$ ?\d[\d,]*(?:\.\d+)?k?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2} [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d{1,2},? \d{4}")
_CHANCE = re.compile(
    r"(?:^|[(\[—–,;:|] ?|\s-+ )(?:(?:p|prob\w*|confidence) ?[=:]? ?)?"
    r"(\d{1,3}(?:\.\d+)? ?%|[01]?\.\d+)"
    r"(?: (?:likely|chance|confiden\w+|sure))?(?=$|\s*[)\]—–,;:|]|\s+(?:-|by\b|that\b))",
    re.I,
)
_OUTCOMES = {
    "yes": r"yes|true|right|correct|hit|✅|✓|✔",
    "no": r"no|false|wrong|incorrect|miss(?:ed)?|❌|✗|✘",
}


@dataclass(frozen=True)
class Candidate:
    """An entry that is not in effect as it stands."""

    shelf: Shelf
    line: int  # From 1.
    title: str
    text: str
    belief: str | None  # None when the entry's words do not give it.
    terms: dict[str, Any] = field(default_factory=dict)
    is_in_force: bool = False  # It does count already, though only by its name.


def shelf_of(path: str) -> Shelf | None:
    name = label(path.rpartition("/")[2].rpartition(".")[0])
    for shelf, pattern in _FILE_NAMES.items():
        if re.fullmatch(rf"(?:{_QUALIFIER} )*(?:{pattern})(?: {_QUALIFIER})*", name):
            return shelf
    return None


def candidates(path: str, shelf: Shelf, text: str) -> Iterator[Candidate]:
    """`text` must have Unix line ends."""
    counted: list[tuple[range, bool]] = []  # The lines of each entry in effect, and if it is vague.
    if path == places.KILL_LIST:
        counted = [(e.lines, e.is_name and not e.revived) for e in kill_entries.parse(text)]
    elif path == places.FINDINGS:
        counted = [
            (f.lines, not (f.is_promoted or is_statement(f.claim))) for f in findings.parse(text)
        ]
    taken = {number for lines, _ in counted for number in lines}
    vague = {lines.start for lines, is_vague in counted if is_vague}
    for entry in free_form.entries(text):
        if entry.line in vague or entry.line not in taken:
            yield replace(_read(shelf, entry), is_in_force=entry.line in vague)


def _read(shelf: Shelf, entry: FreeEntry) -> Candidate:
    title = plain(entry.title.replace("~~", ""))
    named = (value for key, value in entry.fields if re.fullmatch(_BELIEF_KEYS, key))
    wording = plain(next(named, title).replace("~~", ""))
    belief, terms = _READERS[shelf](entry, wording)
    usable = belief if belief and len(belief) <= MAX_CLAIM_CHARS else None
    return Candidate(shelf, entry.line + 1, title, entry.text[:2000], usable, terms)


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
    rest = rest or kill_entries.read_title(wording)[1]
    said = [rest, *entry.prose]
    recalled = (_ONCE_THOUGHT.search(s) for s in sentences("\n".join(said)))
    belief = next((found["belief"] for found in recalled if found), None)
    if belief is None and (split := parts(head)) and _OBITUARY.search(split.predicate):
        affirmed = _DENIAL.sub(_affirm, head, count=1)
        belief = affirmed if affirmed != head else head[: len(split.subject)]
    cost = _field(entry, r"cost|loss|lost|damage") or next(iter(_DOLLARS.findall(entry.text)), "")
    why = _field(entry, r"why.*|reason|results?|evidence|outcome|lessons?|notes?") or " ".join(said)
    day = _field(entry, r"killed.*|date.*|when") or next(iter(_DAY.findall(entry.text)), None)
    terms: dict[str, Any] = {"why": one_line(plain(why))[:1500], "date": date_or_none(day)}
    with suppress(UsageError):
        terms["cost"] = read_dollars(cost)
    belief = belief or (head if is_statement(head) or kill_entries.is_name(head) else None)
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


def _prediction(entry: FreeEntry, wording: str) -> tuple[str | None, dict[str, Any]]:
    in_title = _CHANCE.search(wording)
    chance = _field(entry, r"p|prob\w*|confidence|odds|chance|likelihood|") or (
        in_title and in_title[1]
    )
    days = [_field(entry, r"by|due.*|deadline|resol\w+ (?:by|on|date)|resolves")]
    days += reversed(_DAY.findall(entry.text))
    settled = _field(entry, r"outcome|result|resolved|status|correct") or ""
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
