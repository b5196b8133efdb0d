"""A hypothesis's file: its terms, as the brain writes them and as people do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import yaml

from brain_daemon.core.markdown import Outline
from brain_daemon.core.values import date_or_none
from brain_daemon.core.wording import label, labelled, written
from brain_daemon.core.words import one_line, words

ACTIVE, KILLED, CONFIRMED, CLOSED = "active", "killed", "confirmed", "closed"
_STATUSES = {
    KILLED: ("killed", "dead", "disproven"),
    CONFIRMED: ("confirmed", "proven"),
    CLOSED: ("closed", "done", "archived", "abandoned", "dropped"),
}
_DAYS = ("review", "since")
_KEYS = {
    "status": "status",
    "kill_if": r"kill(?: (?:if|when|criteri\w+|conditions?))?",
    "double_down_if": r"double down(?: (?:if|when|criteri\w+|conditions?))?",
    "review": r"review(?: (?:date|by|on))?",
    "bot": "bot",
    "since": "since",
    "where": "where",
}


@dataclass(frozen=True)
class Terms:
    status: str = ACTIVE
    kill_if: str | None = None
    double_down_if: str | None = None
    review: str | None = None
    bot: str | None = None  # Whose results the criteria are about,
    since: str | None = None  # from which day on,
    where: str | None = None  # and on which of its trades.


def read_terms(properties: Mapping[str, Sequence[str]], shape: Outline) -> Terms:
    """From the frontmatter, else from lines such as "Kill if: …" or sections of such names."""
    return terms_among(_stated(properties, shape))


def faults(properties: Mapping[str, Sequence[str]], shape: Outline) -> Iterator[str]:
    """With `since` left aside unsaid, a criterion would be met by the wrong trades."""
    found = _by_name(_stated(properties, shape))
    for name in _DAYS:
        # "Review: when the season ends" was never meant as a date.
        if re.search(r"\d[-/.]\d|\d{4}", found[name] or "") and not date_or_none(found[name]):
            yield f"its `{name}` is no clear date, so it is left aside; write it as YYYY-MM-DD"


def _stated(properties: Mapping[str, Sequence[str]], shape: Outline) -> list[tuple[str, str]]:
    stated = [(label(key), " or ".join(values)) for key, values in properties.items()]
    return [*stated, *_labelled_parts(shape)]


def _by_name(stated: Sequence[tuple[str, str]]) -> dict[str, str | None]:
    return {
        name: next((one_line(v) for key, v in stated if v and re.fullmatch(pattern, key)), None)
        for name, pattern in _KEYS.items()
    }


def terms_among(stated: Sequence[tuple[str, str]]) -> Terms:
    found = _by_name(stated)
    said = next(iter(words(found.pop("status") or "")), "")
    status = next((name for name, spellings in _STATUSES.items() if said in spellings), ACTIVE)
    days = {name: date_or_none(found[name]) for name in _DAYS}
    return Terms(status, **found | days)


def _labelled_parts(shape: Outline) -> Iterator[tuple[str, str]]:
    yield from filter(None, map(labelled, shape.lines))
    starts = {heading.line: heading for heading in shape.headings}
    for start, end in pairwise([*starts, len(shape.lines)]):
        below = (line.strip(" -*") for line in shape.lines[start + 1 : end])
        yield label(starts[start].text), " or ".join(filter(None, below))


def render(claim: str, terms: Terms, day: str, domain: str | None) -> str:
    properties = {"claim": claim, **vars(terms), "date": day, "domain": domain}
    stated = {key: value for key, value in properties.items() if value}
    header = yaml.safe_dump(stated, sort_keys=False, allow_unicode=True, width=10_000)
    return f"---\n{header}---\n# {written(claim)}\n"


def with_field(text: str, header: str | None, key: str, value: str) -> str:
    """`header` is the text's frontmatter. Only this key's value changes."""
    line, stated = f"{key}: {value}", re.compile(rf"^{key}[ \t]*:.*?(?=[ \t]+#|$)", re.M | re.I)
    if header is None:
        return f"---\n{line}\n---\n{text}"
    start = text.index("\n", text.index("---")) + 1
    changed = stated.sub(line, header) if stated.search(header) else f"{line}\n{header}"
    return text[:start] + changed + text[start + len(header) :]
