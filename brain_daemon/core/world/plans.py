"""What a message says of a statement's day, time or sum."""

import re
from datetime import date, timedelta
from typing import Generic, NamedTuple, TypeVar

from brain_daemon.core.words import words
from brain_daemon.core.world import cues
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.days import Day
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.facts import PER_PERIOD, Sum, Time
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Passage
from brain_daemon.core.world.mood import Mood, clause, mood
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
_BY_A_SPAN = re.compile(
    r"\b(?:(?P<ahead>forward|earlier|up)|back|out|by|postponed|delayed|pushed|extended|slipped)"
    r"(?: by)? (?P<count>an?|one|two|three|four|\d\d?) (?P<unit>day|week|fortnight|hour)s?\b",
    re.I,
)
_IS = re.compile(
    r"(\w+)(?: (?:with|for|at) \w+)? (?:is|are|will be|will take place|takes place|starts)"
    r"(?: (?:set|due|held|planned))?(?: on| at| for)? $",
    re.I,
)
_SOMEONE_ELSE = re.compile(r"\b(?:he|she|who)(?:'s| has| had| is)?(?: to| just)? $", re.I)
_A_DIFFERENCE = re.compile(r"\b(?:by|another|save|saving|plus|less|minus) $", re.I)
_LIKELY_RATIO = 4


class _Said(NamedTuple, Generic[_Value]):
    passage: Passage
    value: _Value
    is_old: bool
    is_aimed_at: bool  # "To" or "now" leads up to it.


def _roles(exchange: Exchange, kind: type[_Value]) -> list[_Said[_Value]]:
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
                or (_GAVE_WAY.match(after) and not is_aimed_at and _is_ours(exchange, value))
            )
            if is_old or (
                exchange.holds(passage, value.start) and not _is_beside_the_point(exchange, before)
            ):
                found.append(_Said(passage, value, is_old, is_aimed_at))
    return sorted(found, key=lambda one: (not one.is_aimed_at, one.passage.is_subject))


def _is_beside_the_point(exchange: Exchange, before: str) -> bool:
    found = _BESIDE_THE_POINT.search(before)
    return bool(found and not topics_of(found[0]) & exchange.matter.topics)


def _is_ours(exchange: Exchange, value: _Value) -> bool:
    ours = (one for one in exchange.matter.facts.figures if isinstance(one, type(value)))
    return any(value.may_be(one) for one in ours)


def _is_restated(exchange: Exchange, said: _Said[_Value]) -> bool:
    """As in "The kickoff is on 11 May", which needs no word of a change."""
    found = _IS.search(said.passage.text[: said.value.start])
    return bool(found and exchange.tie.who and topics_of(found[1]) & exchange.matter.topics)


def _agreeing(exchange: Exchange, passage: Passage) -> Finding:
    return Finding(exchange.material, passage.quote)


def of_the_day(exchange: Exchange, moved_to: date | None) -> Finding | None:
    """`moved_to` is where an earlier message put it."""
    matter, written = exchange.matter, exchange.material.at.date()
    ours = set(matter.dates)
    said = [
        one
        for one in _roles(exchange, Day)
        if one.value.dates[0] > written or one.is_aimed_at or ours & set(one.value.dates)
    ]
    old = [one for one in said if one.is_old]
    if old and not any({*ours, moved_to} & set(one.value.dates) for one in old):
        said = [one for one in said if ours & set(one.value.dates)]
        return _agreeing(exchange, said[0].passage) if said else None
    new = [one for one in said if not one.is_old]
    same = [one for one in new if ours & set(one.value.dates)]
    other = [one for one in new if one not in same]
    moves = None if exchange.is_refused else exchange.says(cues.MOVES)
    is_a_move = bool(moves or (old and not exchange.is_refused) or exchange.is_accepted)
    if not old and _is_for_others(exchange, other[0].passage if other else None):
        return _agreeing(exchange, same[0].passage) if same else None
    if other and _displaces(exchange, other[0], same, is_a_move=is_a_move, is_given_up=bool(old)):
        day = _nearest(other[0].value, min(ours), written)
        time = _new_time(exchange, other[0].passage)
        is_certain = bool(moves) and len({one.value.dates[0] for one in other}) == 1
        minutes = time and time.value.minutes[0]
        return Finding(
            exchange.material, other[0].passage.quote, Change.MOVED, day, minutes, None, is_certain
        )
    if found := _called_off(exchange, ours, is_of_another_day=bool(other and not same and not old)):
        return found
    time = None if other and not same else _new_time(exchange, None)
    is_told = time and (
        _is_restated(exchange, time) or any(_is_restated(exchange, s) for s in same)
    )
    if time and (is_a_move or is_told or (same and exchange.says(cues.CONFIRMS))):
        minutes, quote = time.value.minutes[0], time.passage.quote
        return Finding(
            exchange.material, quote, Change.MOVED, None, minutes, None, time.is_aimed_at
        )
    agreeing = same[0].passage if same else exchange.says(cues.STAYS)
    return _by_a_span(exchange, min(ours)) or (_agreeing(exchange, agreeing) if agreeing else None)


def _is_for_others(exchange: Exchange, passage: Passage | None) -> bool:
    """What changes is something else of theirs, and the message says that no more does."""
    spared = next((found for found, _ in exchange.uses(cues.SPARES_THE_REST)), None)
    if spared is None or (passage and exchange.matter.has_a_figure_of(passage.facts)):
        return False
    has_every_word = passage and exchange.matter.topics & exchange.tie.of_interest <= passage.stems
    return bool(passage) and (exchange.names_it(spared) or not has_every_word)


def _displaces(
    exchange: Exchange,
    other: _Said[Day],
    same: list[_Said[Day]],
    *,
    is_a_move: bool,
    is_given_up: bool,
) -> bool:
    matter, text = exchange.matter, other.passage.text
    if exchange.is_accepted and mood(text, other.value.start) == Mood.UNSURE:
        return True
    if any(one.is_aimed_at or cues.STAYS.search(one.passage.text) for one in same):
        return False
    in_its_sentence = cues.MOVES.search(text)
    if same:
        return (
            is_a_move and bool(in_its_sentence) and (other.is_aimed_at or "instead" in text.lower())
        )
    is_on_the_matter = exchange.tie.is_close
    if _is_restated(exchange, other) and not other.value.is_weekday:
        return True
    if is_a_move and (is_given_up or (in_its_sentence and not exchange.says(cues.STAYS))):
        return is_given_up or is_on_the_matter or not other.value.is_weekday or other.is_aimed_at
    if is_a_move and in_its_sentence and other.is_aimed_at:
        return True
    has_every_word = matter.topics <= exchange.material.stems | exchange.material.party_words
    is_plain = not other.value.is_weekday and (has_every_word or exchange.tie.has_reference)
    return (is_a_move and is_on_the_matter and not exchange.says(cues.STAYS)) or (
        is_plain and bool(exchange.says(cues.CONFIRMS))
    )


def _nearest(day: Day, planned: date, written: date) -> date:
    """A bare weekday is the one nearest to the day that was planned."""
    if not day.is_weekday:
        return day.dates[0]
    return min(
        (d for d in day.dates if d >= written), key=lambda d: abs(d - planned), default=written
    )


def _new_time(exchange: Exchange, within: Passage | None) -> _Said[Time] | None:
    ours, said = exchange.matter.times, _roles(exchange, Time)
    new = [one for one in said if not one.is_old and within in (None, one.passage)]
    same = [one for one in new if any(time.may_be(one.value) for time in ours)]
    other = [one for one in new if one not in same]
    old = [one for one in said if one.is_old]
    if old and not any(_is_ours(exchange, one.value) for one in old):
        return None
    if other and not old and not within and _is_for_others(exchange, other[0].passage):
        return None
    if not ours or not other or (same and (same[0].is_aimed_at or not other[0].is_aimed_at)):
        return None
    likeliest = min(other[0].value.minutes[:2], key=lambda m: abs(m - ours[0].minutes[0]))
    return other[0]._replace(value=other[0].value._replace(minutes=(likeliest,)))


def _called_off(exchange: Exchange, ours: set[date], *, is_of_another_day: bool) -> Finding | None:
    if cues.CANCELS.search(exchange.matter.text) or exchange.says(cues.STAYS):
        return None
    endings = [(Change.CANCELLED, cues.CANCELS), (Change.POSTPONED, cues.POSTPONES)]
    is_of_the_day = any(exchange.matter.has_a_figure_of(p.facts) for p in exchange.passages)
    for change, cue in endings + [(Change.CANCELLED, cues.NOT_NEEDED)] * is_of_the_day:
        for passage, found in exchange.uses(cue):
            days = [day for day in passage.facts.days if day.dates[0] > exchange.material.at.date()]
            is_of_ours = any(ours & set(day.dates) for day in days)
            is_of_another = not is_of_ours and (is_of_another_day and (days or passage.is_subject))
            before = passage.text[: found.start()]
            is_a_rule = re.match(
                r"(?i) (?:later|less|within|after|with)\b", passage.text[found.end() :]
            )
            is_aside = is_of_another or is_a_rule or _SOMEONE_ELSE.search(before)
            if not is_aside and exchange.holds(passage, found.start()):
                return Finding(exchange.material, passage.quote, change, is_certain=is_of_ours)
    return None


def _by_a_span(exchange: Exchange, planned: date) -> Finding | None:
    for passage, found in exchange.uses(_BY_A_SPAN):
        if cues.MOVES.search(passage.text) and exchange.holds(passage, found.start()):
            [count], unit = words(found["count"]), found["unit"].lower()
            steps = (int(count) if count.isdigit() else 1) * (-1 if found["ahead"] else 1)
            moved = Finding(exchange.material, passage.quote, Change.MOVED)
            if unit != "hour":
                days = {"day": 1, "week": 7, "fortnight": 14}[unit]
                return moved._replace(day=planned + timedelta(steps * days))
            if times := exchange.matter.times:
                return moved._replace(minutes=(times[0].minutes[0] + 60 * steps) % (24 * 60))
    return None


def of_the_sum(exchange: Exchange) -> Finding | None:
    ours, said = exchange.matter.sums, _roles(exchange, Sum)
    said = [one for one in said if any(_is_comparable(one, sum_) for sum_ in ours)]
    same = [one for one in said if any(sum_.may_be(one.value) for sum_ in ours)]
    if kept := [one for one in same if not one.is_old]:
        is_outdone = any(one.is_aimed_at for one in said if one not in same)
        if not is_outdone or kept[0].is_aimed_at or exchange.says(cues.STAYS):
            return _agreeing(exchange, kept[0].passage)
    if not same and (stays := exchange.says(cues.STAYS)) and not any(o.is_aimed_at for o in said):
        return _agreeing(exchange, stays) if cues.ABOUT_MONEY.search(stays.text) else None
    other = [one for one in said if one not in same and not one.is_old and _is_a_price(one)]
    is_of_another = any(one.is_old for one in said) and not same
    if not other or is_of_another or exchange.is_refused:
        return None
    if not same and _is_for_others(exchange, other[0].passage):
        return None
    is_periodic = PER_PERIOD.search(exchange.matter.text) and PER_PERIOD.search(
        other[0].passage.text
    )
    if (
        same
        or exchange.is_accepted
        or exchange.says(cues.REPRICES)
        or _is_restated(exchange, other[0])
        or (is_periodic and exchange.tie.what)
    ):
        amount, is_certain = other[0].value.value, bool(same) and len(other) == 1
        quote = other[0].passage.quote
        return Finding(exchange.material, quote, Change.REPRICED, None, None, amount, is_certain)
    return None


def _is_comparable(said: _Said[Sum], ours: Sum) -> bool:
    value = said.value
    is_near = ours.value / _LIKELY_RATIO <= value.value <= ours.value * _LIKELY_RATIO
    return ours.may_be(value) or (ours.is_like(value) and is_near and not value.is_a_year)


def _is_a_price(said: _Said[Sum]) -> bool:
    text, at = said.passage.text, said.value.start
    start, end = clause(text, at)
    is_aside = (
        cues.NOT_THE_PRICE.search(text[start:end])
        or said.passage.is_subject
        or _A_DIFFERENCE.search(text[:at])
    )
    return not is_aside and mood(text, at) != Mood.DENIED
