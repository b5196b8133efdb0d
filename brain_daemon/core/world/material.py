"""One thing that a source holds, read for comparing with notes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any

from brain_daemon.core.events import Event, moment_or_none
from brain_daemon.core.words import fold, one_line, stem
from brain_daemon.core.world.facts import Facts, digits, facts
from brain_daemon.core.world.vocabulary import WORD

CALENDAR, TRANSACTION, MAIL, MESSAGE = "calendar", "transaction", "mail", "message"
_SENTENCE_END = re.compile(
    r"(?<!\b[ap]\.m\.)(?<!\bDr\.)(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bNo\.)(?<!\bno\.)"
    r"(?<!\be\.g\.)(?<=[.!?…])\s+(?!\d\d?(?:st|nd|rd|th)?\b[ ,.](?:at|20))"
)
_NAMES = {MAIL: "a mail", MESSAGE: "a message", TRANSACTION: "a bank entry", "commit": "a commit"}
_NAMES |= {"voice": "a voice memo", "document": "a document", "page": "a web page"}
_WRAPPED_CHARS = 55
_MAX_SENTENCES = 60
_MAX_SENTENCE_CHARS = 500
_ANSWERS = re.compile(r"^(?:(?:re|fwd?|aw|wg):\s*)+", re.I)


def stems_of(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in WORD.findall(fold(text)))


def split_sentences(text: str) -> list[str]:
    """Each is in the text word for word, but for spacing."""
    blocks, was_wrapped = [""], False
    for line in text.split("\n"):
        if was_wrapped and line.strip() and not re.match(r"\s*[-*•] ", line):
            blocks[-1] += f" {line}"
        else:
            blocks.append(line)
        was_wrapped = len(line) >= _WRAPPED_CHARS
    pieces = (piece for block in blocks for piece in _SENTENCE_END.split(one_line(block)))
    return [piece for piece in pieces if piece]


@dataclass(frozen=True)
class Passage:
    quote: str
    text: str  # The quote with plain apostrophes, letter for letter.
    facts: Facts
    stems: frozenset[str]
    is_subject: bool


@dataclass(frozen=True)
class Material:
    id: int
    kind: str
    at: datetime  # When it became known, in the owner's zone.
    subject: str = ""
    text: str = ""
    speaker: str = ""
    parties: str = ""  # The names and addresses of those whom it is from or to.
    is_from_the_owner: bool = False  # So it says. Only `is_own` is vouched for.
    is_own: bool = False
    via: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def thread(self) -> str:
        if self.kind == MAIL:
            return fold(_ANSWERS.sub("", self.subject)) or str(self.id)
        return str(self.fields.get("chat") or self.fields.get("with") or self.id)

    @property
    def described(self) -> str:
        """In the brain's own words alone, so that it may be written in a note."""
        if self.kind == CALENDAR:
            return "the calendar"
        return f"{_NAMES.get(self.kind, 'a source')} of {self.at.date()}"

    @cached_property
    def passages(self) -> list[Passage]:
        said = [self.subject, *split_sentences(self.text)[:_MAX_SENTENCES]]
        return [
            Passage(quote, text, facts(text, self.at), stems_of(text), is_subject=not number)
            for number, whole in enumerate(said)
            if (quote := one_line(whole)[:_MAX_SENTENCE_CHARS])
            for text in [quote.replace("\u2019", "'")]
        ]

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset().union(*(passage.stems for passage in self.passages))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for one in self.passages for word in WORD.findall(fold(one.text)))

    @cached_property
    def small_words(self) -> frozenset[str]:
        """Those that it writes with no capital, but for the parts of an address."""
        return frozenset(
            re.findall(r"(?<![\w@.-])[a-z]+\b(?![.@-]\w)", f"{self.subject} {self.text}")
        )

    @cached_property
    def party_words(self) -> frozenset[str]:
        return frozenset(WORD.findall(fold(re.sub(r"\.\w+(?=\s|$)", "", self.parties))))

    @cached_property
    def names(self) -> frozenset[str]:
        """Words with a capital that no sentence's start explains."""
        return frozenset(
            fold(word)
            for passage in self.passages
            for word in WORD.findall(passage.text)[1:]
            if word[0].isupper() and not passage.is_subject
        )

    @cached_property
    def numbers(self) -> frozenset[str]:
        said = f"{self.subject} {self.text}"
        runs = re.findall(r"\d+(?:-\d+)+", said) + re.findall(
            r"(?<![\d,.])\d+(?![\d]|[.,]\d)", said
        )
        return frozenset(map(digits, runs))

    def holds(self, quote: str) -> bool:
        """Word for word, however its lines were wrapped."""
        wanted = one_line(quote)
        return bool(wanted) and any(wanted in one_line(part) for part in (self.subject, self.text))


def of_an_event(
    event: Event, earlier: Sequence[Event], zone: tzinfo, own_names: Collection[str]
) -> Material:
    """`earlier` are its earlier versions."""
    said, item, actor = event.payload, event.payload.get("item", {}), event.actor or ""
    kind, at, summary = event.type, event.ts, str(said.get("summary", ""))
    author, _, rest = summary.partition(": ")
    subject, text, parties, fields = summary, str(said.get("text", "")), [actor], dict(said)
    if (
        kind == CALENDAR
        and {"title", "start", "status"} <= set(said)
        and moment_or_none(said["start"])
    ):
        # An entry's own time is when it takes place. A change that it does not date is new.
        stamp = moment_or_none(said.get("modified"))
        is_dated = stamp and not any(e.payload.get("modified") == said["modified"] for e in earlier)
        subject, text, at = said["title"], "", stamp if stamp and is_dated else event.ingested_at
        fields["earlier_starts"] = [old.payload.get("start") for old in earlier]
    elif kind == TRANSACTION and re.fullmatch(r"-?\d+(?:\.\d+)?", str(said.get("amount"))):
        subject, parties = rest or summary, [rest or summary]
    elif kind == MAIL:
        subject, parties = str(said.get("subject", "")), [author, actor, *said.get("to", [])]
    elif kind == MESSAGE:
        subject, text = "", text or rest or summary
        parties += [said.get("with") or "", *str(said.get("chat", "")).split(", ")[:2]]
    elif kind in (CALENDAR, TRANSACTION):  # A plug-in's, with other fields.
        kind = "item"
    return Material(
        event.id,
        kind,
        datetime.fromisoformat(at).astimezone(zone),
        subject,
        text,
        actor,
        " ".join(str(party) for party in parties if fold(str(party)) not in own_names),
        bool(item.get("is_own") or fold(actor) in own_names),
        bool(item.get("is_own")) and kind in (CALENDAR, TRANSACTION, MAIL, MESSAGE),
        item.get("via", ""),
        fields,
    )
