"""Which beliefs to forecast, and what the fresh evidence makes of a forecast."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core.beliefs import Belief
from brain_daemon.core.evidence import AGAINST, FOR
from brain_daemon.core.scoring import Graded

PER_ROUND = 10
_SOURCES_NAMED = 3
_SHORTEST_DAYS, _LONGEST_DAYS = 7, 30


class Result(StrEnum):
    YES = "yes"
    NO = "no"
    VOID = "void"


class Author(StrEnum):
    BRAIN = "brain"
    OWNER = "owner"
    AGENT = "agent"  # Once the owner has approved it.


class Forecast(NamedTuple):
    id: int  # Of the event that made it, so whatever has a higher one came after.
    author: str
    claim: str
    text: str
    p: float
    raw_p: float  # Before the record corrected it.
    made: str
    due: str
    on_evidence: bool  # Fresh evidence settles it. Otherwise only the owner does.
    outcome: str | None
    reason: str | None
    resolved: str | None


def graded(forecasts: Iterable[Forecast], *, as_first_given: bool = False) -> list[Graded]:
    return [
        Graded(forecast.raw_p if as_first_given else forecast.p, forecast.outcome == Result.YES)
        for forecast in forecasts
        if forecast.outcome in (Result.YES, Result.NO)
    ]


def choose(
    beliefs: Sequence[Belief], still_open: Collection[str], last_made: Mapping[str, int], count: int
) -> list[Belief]:
    """Findings first, then what is in use. Within each, whatever has waited longest for its turn.

    Two open forecasts on one belief would be settled by the same evidence, and inflate the record.
    """

    def turn(belief: Belief) -> tuple[bool, bool, int, int, int]:
        last = max(last_made.get(claim.id, 0) for claim in belief.wordings)
        newest_first = -belief.claim.sequence
        return not belief.is_finding, not belief.in_use, last, -len(belief.sources), newest_first

    free = (
        belief
        for belief in beliefs
        if belief.is_valid
        and not belief.is_only_a_topic
        and not any(claim.id in still_open for claim in belief.wordings)
    )
    return sorted(free, key=turn)[: max(0, count)]


def due_date(today: date, half_life: float) -> date:
    """One half-life, within limits: time for evidence to come, and for the record to grow."""
    return today + timedelta(round(min(_LONGEST_DAYS, max(_SHORTEST_DAYS, half_life))))


def verdict(stances: Mapping[str, int]) -> tuple[Result, str]:
    """From each independent fresh source's path, and the side that it takes, if any."""
    yes, no = ([path for path in stances if stances[path] == side] for side in (FOR, AGAINST))
    tally = f"of {len(stances)} fresh sources, {len(yes)} support it and {len(no)} contradict it"
    if len(yes) == len(no):
        return Result.VOID, f"{'a tie' if yes else 'no fresh evidence'}: {tally}"
    result, deciding = (Result.YES, yes) if len(yes) > len(no) else (Result.NO, no)
    return result, f"{tally}; see {', '.join(deciding[:_SOURCES_NAMED])}"
