"""What a message says of a statement's day or time."""

import re
from datetime import date, timedelta

from brain_daemon.core.words import words
from brain_daemon.core.world import cues
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.days import EACH_WEEK, Day
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.facts import Time
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Passage
from brain_daemon.core.world.mentions import (
    Said,
    agreeing,
    is_for_others,
    is_ours,
    is_restated,
    roles,
)
from brain_daemon.core.world.mood import Mood, mood

_BY_A_SPAN = re.compile(
    r"\b(?:(?P<ahead>forward|earlier|up)|back|out|by|postponed|delayed|pushed|extended|slipped)"
    r"(?: by)? (?P<count>an?|one|two|three|four|\d\d?) (?P<unit>day|week|fortnight|hour)s?\b",
    re.I,
)
_SOMEONE_ELSE = re.compile(r"\b(?:he|she|who)(?:'s| has| had| is)?(?: to| just)? $", re.I)


def of_the_day(exchange: Exchange, moved_to: date | None) -> Finding | None:
    """`moved_to` is where an earlier message put it."""
    matter, written = exchange.matter, exchange.material.at.date()
    ours = set(matter.dates)
    said = [
        one
        for one in roles(exchange, Day)
        if one.value.dates[0] > written or one.is_aimed_at or ours & set(one.value.dates)
    ]
    old = [one for one in said if one.is_old]
    if old and not any({*ours, moved_to} & set(one.value.dates) for one in old):
        said = [one for one in said if ours & set(one.value.dates)]
        return agreeing(exchange, said[0].passage) if said else None
    new = [one for one in said if not one.is_old]
    same = [one for one in new if ours & set(one.value.dates)]
    other = [one for one in new if one not in same]
    moves = None if exchange.is_refused else exchange.says(cues.MOVES)
    is_a_move = bool(moves or (old and not exchange.is_refused) or exchange.is_accepted)
    if not old and is_for_others(exchange, other[0].passage if other else None):
        return agreeing(exchange, same[0].passage) if same else None
    if other and _displaces(exchange, other[0], same, is_a_move=is_a_move, is_given_up=bool(old)):
        day = _nearest(other[0].value, min(ours), written)
        time = _new_time(exchange, other[0].passage)
        is_certain = bool(moves) and len({one.value.dates[0] for one in other}) == 1
        minutes = time and time.value.minutes[0]
        return Finding(
            exchange.material, other[0].passage.quote, Change.MOVED, day, minutes, None, is_certain
        )
    is_kept = any(re.search(r"(?i)\bsee you\b", one.passage.text) for one in same)
    is_of_another_day = bool(other and not same and not old)
    if not is_kept and (found := _called_off(exchange, ours, is_of_another_day=is_of_another_day)):
        return found
    time = None if other and not same else _new_time(exchange, None)
    is_told = time and (is_restated(exchange, time) or any(is_restated(exchange, s) for s in same))
    if time and (is_a_move or is_told or (same and exchange.says(cues.CONFIRMS))):
        minutes, quote = time.value.minutes[0], time.passage.quote
        return Finding(
            exchange.material, quote, Change.MOVED, None, minutes, None, time.is_aimed_at
        )
    kept = same[0].passage if same else exchange.says(cues.STAYS)
    return _by_a_span(exchange, min(ours)) or (agreeing(exchange, kept) if kept else None)


def _displaces(
    exchange: Exchange,
    other: Said[Day],
    same: list[Said[Day]],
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
    if is_restated(exchange, other) and not other.value.is_weekday:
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


def _new_time(exchange: Exchange, within: Passage | None) -> Said[Time] | None:
    ours, said = exchange.matter.times, roles(exchange, Time)
    new = [one for one in said if not one.is_old and within in (None, one.passage)]
    same = [one for one in new if any(time.may_be(one.value) for time in ours)]
    other = [one for one in new if one not in same]
    old = [one for one in said if one.is_old]
    if old and not any(is_ours(exchange, one.value) for one in old):
        return None
    if other and not old and not within and is_for_others(exchange, other[0].passage):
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


def of_the_weekday(exchange: Exchange) -> Finding | None:
    """A standing "Tuesdays at 6" that has gone to another day of the week."""
    ours = {day.lower() for day in EACH_WEEK.findall(exchange.matter.text)}
    for passage, found in exchange.uses(EACH_WEEK) if ours and not exchange.is_refused else ():
        is_a_move = exchange.is_accepted or exchange.says(cues.MOVES) or "from" in passage.text
        if found[0].lower() not in ours and is_a_move and exchange.holds(passage, found.start()):
            return Finding(exchange.material, passage.quote, Change.MOVED)
    return None
