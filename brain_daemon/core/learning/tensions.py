"""Does a finding in one domain bear on a decision in another, and which kinds are still wanted?"""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from brain_daemon.core.distilling import DEFAULT_DOMAIN
from brain_daemon.core.entailment import Reading
from brain_daemon.core.proposals import Record
from brain_daemon.core.scoring import wilson
from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import STOPWORDS, is_negation, stem, stems, words

_LONGEST_CHARS = 400
_CLEAR_TONE = 0.9  # On a scale from -2 to 2.
# The words by which FTS5 finds the passages that `_DECIDES` may match.
DECIDING_WORDS = (
    *"decide decision chose chosen agreed plan switch".split(),
    *("now on", "going forward", "we will", "i will", "we ll", "i ll"),
)
_DECIDES = re.compile(
    r"^(?:decision|decided|plan)\b ?:"
    r"|^(?:decided|chose|agreed|switch(?:ed|ing)) (?:to|on|that|not|against)\b"
    r"|\b(?:we|i)(?:['’]ve| have)? (?:decided|chose|chosen|agreed|switched|plan to)\b"
    r"|\b(?:we|i)(?: will|['’]ll| are switching| am switching)\b|\bfrom now on\b|\bgoing forward\b",
    re.I,
)
_GIVES_UP = frozenset(
    map(
        stem,
        """stop drop remove disable avoid skip cancel abandon quit ditch retire scrap end cut
        against instead off away replace rather""".split(),
    )
)
_COMMON = frozenset(
    stems(
        """decided decision plan add use new make keep get go start every all each more less most
        only now next per good better best work time day week month year bot money cost account"""
    )
)


class Pattern(StrEnum):
    """The kinds of tension, which the owner's ratings switch off one by one."""

    ADOPTS = "adopts what a finding faults"
    DROPS = "drops what a finding backs"
    REPEATS = "repeats a killed belief"
    BY_MODEL = "seen by the language model"


class Side(NamedTuple):
    id: str
    quote: str
    domain: str
    source: str  # A note's path, or an event.
    is_killed: bool = False


def decisions_in(text: str) -> Iterator[str]:
    for said in sentences(text):
        if len(said) <= _LONGEST_CHARS and _DECIDES.search(said) and not said.endswith("?"):
            yield said


def are_apart(decision: Side, lesson: Side) -> bool:
    """A side with no domain belongs to the other's if it names it."""
    return decision.domain != lesson.domain and not any(
        one.domain == DEFAULT_DOMAIN and set(stems(other.domain)) & set(stems(one.quote))
        for one, other in ((decision, lesson), (lesson, decision))
    )


def shared_practice(decision: str, lesson: str) -> str | None:
    """The longest run of the lesson's words that the decision also has, such as "market orders"."""
    theirs = set(stems(decision))

    def is_shared(word: str) -> bool:
        is_light = word in STOPWORDS or is_negation(word) or word[0].isdigit()
        return not is_light and stem(word) in theirs

    runs = [list(run) for shared, run in groupby(words(lesson), is_shared) if shared]
    telling = [run for run in runs if not _COMMON.issuperset(map(stem, run))]
    longest = next(iter(sorted(telling, key=lambda run: -len(run))), [])
    if len(longest) == 1 and _qualified(decision, longest[0]) & _qualified(lesson, longest[0]):
        return None  # Limit orders are not market orders.
    return " ".join(longest) or None


def _qualified(text: str, word: str) -> set[int]:
    """The sides on which the word has a neighbour that may make another thing of it."""
    said = words(text)
    at = [*map(stem, said), stem(word)].index(stem(word))
    return {
        side
        for side in (-1, 1)
        if 0 <= at + side < len(said) and (beside := said[at + side]) not in STOPWORDS
        if stem(beside) not in _COMMON | _GIVES_UP
    }


def gives_up(decision: str, practice: str) -> bool:
    """Is the practice what the decision turns from, as in "stop using market orders"?"""
    said, wanted = words(decision), set(stems(practice))
    at = next((at for at, word in enumerate(said) if stem(word) in wanted), 0)
    lead = re.split(r"\b(?:and|but|with|favou?r|for|so|then)\b", " ".join(said[:at]))[-1].split()
    is_left = lead[-1:] == ["from"] and "to" in said[at:]
    turns = sum(stem(word) in _GIVES_UP or is_negation(word) for word in lead)
    return is_left or turns % 2 == 1


def probes(practice: str) -> list[str]:
    """For the judge, which reads statements and can make nothing of a decision."""
    return [f"{practice.capitalize()} {verdict}." for verdict in ("helped", "had a bad effect")]


def pattern(
    decision: str, practice: str, readings: Sequence[Reading], *, is_killed: bool
) -> Pattern | None:
    """`readings` are the judge's, of the lesson against each of the practice's probes."""
    good, bad = (reading.entailment - reading.contradiction for reading in readings)
    is_backed, is_faulted = good - bad >= _CLEAR_TONE, bad - good >= _CLEAR_TONE
    if gives_up(decision, practice):
        return Pattern.DROPS if is_backed and not is_killed else None
    if is_killed:
        return Pattern.REPEATS if is_backed else None
    return Pattern.ADOPTS if is_faulted else None


def is_muted(record: Record) -> bool:
    """Once it is fairly sure that fewer than half are useful: none of 4, or 1 of 8."""
    rated = sum(record)
    return rated > 0 and wilson(record.approved / rated, rated)[1] < 0.5
