"""What a message says of a statement's sum."""

import re

from brain_daemon.core.world import cues
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.facts import PER_PERIOD, Sum
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.mentions import (
    Said,
    agreeing,
    is_for_others,
    is_restated,
    roles,
)
from brain_daemon.core.world.mood import Mood, clause, mood

_A_DIFFERENCE = re.compile(r"\b(?:by|another|save|saving|plus|less|minus) $", re.I)
_LIKELY_RATIO = 4


def of_the_sum(exchange: Exchange) -> Finding | None:
    ours, said = exchange.matter.sums, roles(exchange, Sum)
    said = [one for one in said if any(_is_comparable(one, sum_) for sum_ in ours)]
    same = [one for one in said if any(sum_.may_be(one.value) for sum_ in ours)]
    if kept := [one for one in same if not one.is_old]:
        is_outdone = any(one.is_aimed_at for one in said if one not in same)
        if not is_outdone or kept[0].is_aimed_at or exchange.says(cues.STAYS):
            return agreeing(exchange, kept[0].passage)
    if not same and (stays := exchange.says(cues.STAYS)) and not any(o.is_aimed_at for o in said):
        return agreeing(exchange, stays) if cues.ABOUT_MONEY.search(stays.text) else None
    other = [one for one in said if one not in same and not one.is_old and _is_a_price(one)]
    is_of_another = any(one.is_old for one in said) and not same
    if not other or is_of_another or exchange.is_refused:
        return None
    if not same and is_for_others(exchange, other[0].passage):
        return None
    is_periodic = PER_PERIOD.search(exchange.matter.text) and PER_PERIOD.search(
        other[0].passage.text
    )
    if (
        same
        or exchange.is_accepted
        or exchange.says(cues.REPRICES)
        or is_restated(exchange, other[0])
        or (is_periodic and exchange.tie.what)
    ):
        amount, is_certain = other[0].value.value, bool(same) and len(other) == 1
        quote = other[0].passage.quote
        return Finding(exchange.material, quote, Change.REPRICED, None, None, amount, is_certain)
    return None


def _is_comparable(said: Said[Sum], ours: Sum) -> bool:
    value = said.value
    is_near = ours.value / _LIKELY_RATIO <= value.value <= ours.value * _LIKELY_RATIO
    return ours.may_be(value) or (ours.is_like(value) and is_near and not value.is_a_year)


def _is_a_price(said: Said[Sum]) -> bool:
    text, at = said.passage.text, said.value.start
    start, end = clause(text, at)
    is_aside = (
        cues.NOT_THE_PRICE.search(text[start:end])
        or said.passage.is_subject
        or _A_DIFFERENCE.search(text[:at])
    )
    return not is_aside and mood(text, at) != Mood.DENIED
