"""The part that a day, time or sum plays in a message: given up, or said to hold."""

import re
from typing import Generic, NamedTuple, TypeVar

from brain_daemon.core.world import cues
from brain_daemon.core.world.days import Day
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.facts import Sum, Time
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Passage
from brain_daemon.core.world.vocabulary import topics_of

_Value = TypeVar("_Value", Day, Time, Sum)
_FILLER = r"(?:\W|\b(?:the|on|at|for|of|y?our|my|usual|scheduled|planned|booked|due|quoted)\b)*$"
_WAS = re.compile(
    r"\b(?:was|were|previously|originally|original|formerly|instead of|rather than|not|old|replaces"
    r"|(?:up|down) from"
    rf"|(?:can't|cannot|can no longer|unable to) (?:do|make)(?: it)?){_FILLER}",
    re.I,
)
_FROM = re.compile(rf"\bfrom{_FILLER}", re.I)
_TO = re.compile(
    rf"(?:\b(?:to|until|till|now(?: \w+){{0,3}}|make it|new \w+(?: \w+)? is|do)|->|→){_FILLER}",
    re.I,
)
_GAVE_WAY = re.compile(
    r"(?:'s)?[^.,;]{0,25}?\b(?:no longer|(?:doesn't|won't|isn't|not) (?:work|good|possible|going)"
    r"|no good|is out|clash|has (?:been )?(?:moved|resched|postp|push)"
    r"|is (?:being )?(?:moved|moving))",
    re.I,
)
_BESIDE_THE_POINT = re.compile(
    r"\b(?:rsvp|reply|respond|know|confirm|effective|since|as of|dated|sent|arrive|doors(?: open)?"
    rf"|check-?in|away|back|out)(?: by| before| from| until)?{_FILLER}",
    re.I,
)
_IS = re.compile(
    r"(\w+)(?: (?:with|for|at) \w+)? (?:is|are|will be|will take place|takes place|starts)"
    r"(?: (?:set|due|held|planned))?(?: on| at| for)? $",
    re.I,
)


class Said(NamedTuple, Generic[_Value]):
    passage: Passage
    value: _Value
    is_old: bool
    is_aimed_at: bool  # "To" or "now" leads up to it.


def roles(exchange: Exchange, kind: type[_Value]) -> list[Said[_Value]]:
    """Each mention that is either given up, or said to hold."""
    found = []
    for passage in exchange.passages:
        values: list[_Value] = [one for one in passage.facts.figures if isinstance(one, kind)]
        for value, following in zip(values, [*values[1:], None], strict=False):
            before, after = passage.text[: value.start], passage.text[value.end :]
            between = passage.text[value.end : following.start] if following else ""
            leads_on = _TO.search(between) and not _WAS.search(between)
            is_aimed_at = bool(_TO.search(before))
            is_old = bool(
                _WAS.search(before)
                or (leads_on and (_FROM.search(before) or not is_aimed_at))
                or (_GAVE_WAY.match(after) and not is_aimed_at and is_ours(exchange, value))
            )
            if is_old or (
                exchange.holds(passage, value.start) and not _is_beside_the_point(exchange, before)
            ):
                found.append(Said(passage, value, is_old, is_aimed_at))
    return sorted(found, key=lambda one: (not one.is_aimed_at, one.passage.is_subject))


def _is_beside_the_point(exchange: Exchange, before: str) -> bool:
    found = _BESIDE_THE_POINT.search(before)
    return bool(found and not topics_of(found[0]) & exchange.matter.topics)


def is_ours(exchange: Exchange, value: _Value) -> bool:
    ours = (one for one in exchange.matter.facts.figures if isinstance(one, type(value)))
    return any(value.may_be(one) for one in ours)


def is_restated(exchange: Exchange, said: Said[_Value]) -> bool:
    """As in "The kickoff is on 11 May", which needs no word of a change."""
    found = _IS.search(said.passage.text[: said.value.start])
    return bool(found and exchange.tie.who and topics_of(found[1]) & exchange.matter.topics)


def agreeing(exchange: Exchange, passage: Passage) -> Finding:
    return Finding(exchange.material, passage.quote)


def is_for_others(exchange: Exchange, passage: Passage | None) -> bool:
    """What changes is something else of theirs, and the message says that no more does."""
    spared = next((found for found, _ in exchange.uses(cues.SPARES_THE_REST)), None)
    if spared is None or (passage and exchange.matter.has_a_figure_of(passage.facts)):
        return False
    has_every_word = passage and exchange.matter.topics & exchange.tie.of_interest <= passage.stems
    return bool(passage) and (exchange.names_it(spared) or not has_every_word)
