"""Messages that end an open line with no word for "done": a date given, an answer, thanks."""

from brain_daemon.core.world import cues, endings
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Passage
from brain_daemon.core.world.mood import Mood, mood

_ANSWER_WORDS = 5


def is_partial(exchange: Exchange, passage: Passage) -> bool:
    ours = exchange.matter.sums
    sums = [one for one in passage.facts.sums if one.unit != "%" and not one.is_a_year]
    is_less = ours and sums and all(one.value < ours[0].value for one in sums)
    is_a_part = cues.A_PART.search(passage.text) and not cues.A_PART.search(exchange.matter.text)
    return bool(is_less or is_a_part)


def arranged(exchange: Exchange) -> Finding | None:
    """What was to be booked, or had no date, has been given one."""
    material, text = exchange.material, exchange.matter.text
    is_wanted = endings.TO_ARRANGE.search(text) or endings.AWAITS_A_DATE.search(text)
    if not (is_wanted and exchange.tie.who and exchange.says(endings.FIXES_A_DATE)):
        return None
    for passage in exchange.passages:
        for day in passage.facts.days:
            if day.dates[0] > material.at.date() and exchange.holds(passage, day.start):
                return Finding(material, passage.quote, Change.DONE)
    return None


def answered(exchange: Exchange) -> Finding | None:
    """The one who was waited for has written on the matter, and has not put it off."""
    matter, material, tie = exchange.matter, exchange.material, exchange.tie
    said = [passage for passage in exchange.passages if not passage.is_subject]
    if not tie.who or not said:
        return None
    if material.is_from_the_owner:
        is_to_ask = endings.TO_ASK.search(matter.text) and tie.what
        asked = next(
            (p for p in said if is_to_ask and "?" in p.text and exchange.names_it(p)), None
        )
        return Finding(material, asked.quote, Change.DONE) if asked else None
    priced = [p for p in said if any(one.unit not in ("", "%") for one in p.facts.sums)]
    if endings.AWAITS_A_PRICE.search(matter.text) and priced and not matter.sums and tie.is_close:
        return Finding(material, priced[0].quote, Change.RECEIVED)
    telling = [p for p in said if len(p.text.split()) >= _ANSWER_WORDS and "?" not in p.text]
    is_put_off = any(endings.PROMISES_MORE.search(passage.text) for passage in said)
    is_theirs = tie.is_party and tie.is_close and not is_put_off
    if endings.AWAITS_AN_ANSWER.search(matter.text) and is_theirs and telling:
        best = max(telling, key=lambda passage: len(passage.stems & matter.topics))
        return Finding(material, best.quote, Change.ANSWERED)
    return None


def acknowledged(exchange: Exchange) -> Finding | None:
    """Something was done about it in words of its own, and one side has thanked the other."""
    if not exchange.tie.who or any(cues.PUTS_OFF.search(p.text) for p in exchange.passages):
        return None
    is_thanked = exchange.is_acknowledged or exchange.says(cues.THANKS)
    for passage, found in exchange.uses(endings.A_DEED):
        is_of_it = exchange.names_it(passage) or (
            exchange.is_acknowledged and not exchange.tie.what
        )
        is_told = is_thanked or (
            exchange.material.is_from_the_owner and exchange.tie.what & passage.stems
        )
        is_said = mood(passage.text, found.start()) == Mood.SAID
        if is_told and is_of_it and is_said and not is_partial(exchange, passage):
            return Finding(exchange.material, passage.quote, Change.DONE)
    return None
