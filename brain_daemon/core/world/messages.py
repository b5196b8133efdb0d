"""What the messages on a matter come to: by the rules, and then by how their wording leans."""

from collections.abc import Iterator, Sequence
from datetime import date

from brain_daemon.core.world import cues, plans, prices, progress
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.exchange import Exchange
from brain_daemon.core.world.finding import Finding, last_word
from brain_daemon.core.world.leaning import Reading, Weights
from brain_daemon.core.world.material import Passage

# In log odds. A day or a sum that code has read needs the least, and wording alone the most.
_FOR_A_VALUE, _FOR_A_RULE, _FOR_WORDING_ALONE, _FOR_CERTAINTY = -1.1, 0.4, 0.8, 1.5
_REPLIES = 2


def compare(about: Sequence[Exchange], weights: Weights) -> list[Finding]:
    if not about:
        return []
    findings = list(by_the_rules(about))
    reading = read(about, findings)
    odds, found = reading.odds(weights), reading.finding
    if found and found.change:
        has_a_value = any(found.news[1:]) if found.news else False
        if has_a_value and (found.is_certain or odds > _FOR_A_VALUE):
            return findings
        if odds > _FOR_A_RULE:
            return [
                one._replace(is_certain=one.is_certain and odds > _FOR_CERTAINTY)
                for one in findings
            ]
        return []
    if odds > _FOR_WORDING_ALONE and (telling := reading.most_telling(weights)):
        exchange, passage = telling
        change = Change.DONE if exchange.matter.statement.is_flag else Change.OUTDATED
        return [Finding(exchange.material, passage.quote, change)]
    return [found] if found else []


def read(about: Sequence[Exchange], findings: Sequence[Finding]) -> Reading:
    """The talk that the rules found it behind in, or else the latest."""
    found = last_word(findings)
    if not (found and found.change):
        return Reading(about, found)
    at = [one.material for one in about].index(found.material)
    replies = [one for one in about[at + 1 :] if one.material.thread == found.material.thread]
    return Reading([*about[: at + 1], *replies[:_REPLIES]], found)


def by_the_rules(about: Sequence[Exchange]) -> Iterator[Finding]:
    last: Finding | None = None
    for exchange in about:
        if taken_back := _taking_back(exchange, last):
            last = Finding(exchange.material, taken_back.quote)
        else:
            found = list(filter(None, _readings(exchange, last.day if last else None)))
            behind = [finding for finding in found if finding.change]
            # "Fine, see you then" agrees with the change, and not with the note.
            is_aside = last and last.change and not behind and not exchange.tie.is_close
            if not found or is_aside:
                continue
            last = max(behind, key=lambda finding: any(finding[3:6])) if behind else found[0]
        yield last


def _taking_back(exchange: Exchange, last: Finding | None) -> Passage | None:
    if last is None or last.change is None:
        return None
    resumed = exchange.says(cues.RESUMES) if last.change == Change.PAUSED else None
    return resumed or exchange.says(cues.TAKES_BACK)


def _readings(exchange: Exchange, moved_to: date | None) -> Iterator[Finding | None]:
    matter = exchange.matter
    advance = progress.compare(exchange)
    yield advance
    is_a_task = matter.is_open and advance is not None
    if matter.days and (found := plans.of_the_day(exchange, moved_to)):
        # "I will pay on the 30th" moves no due date.
        yield (
            None if is_a_task and cues.PAYS.search(matter.text) and not found.is_certain else found
        )
    yield plans.of_the_weekday(exchange)
    if matter.sums:
        yield prices.of_the_sum(exchange)
