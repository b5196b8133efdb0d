"""What an article itself says, as against what it only reports or sets up to knock down."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from brain_daemon.core.evidence import AGAINST, FOR
from brain_daemon.core.sentences import clauses, sentences, windows
from brain_daemon.core.words import fold, stems

_FALSE = r"(?:false|wrong|untrue|mistaken|not (?:true|so|the case)|a myth|nonsense)\b"
_DENIES_THE_LAST = re.compile(
    rf"(?:but |however,? |yet )?(?:(?:that|this|it|they)"
    r"(?:'s|'re| is| are| was| were| turns out to be)"
    rf" (?:\w+ )?{_FALSE}|not so\b|wrong\b|(?:that|this|it|they) (?:\w+n't|\w+ not)\W*$)"
)
_CALLED_FALSE = re.compile(
    rf"\b(?:{_FALSE} that|myth(?: that|:)) (?P<after>.+)|\bthat (?P<before>.+) (?:is|was) {_FALSE}"
)
_HEARSAY = re.compile(
    r"\b(?:(?:some|many|most|people|traders|critics|others|everyone|they)(?: \w+){0,2} "
    r"(?:claim|say|think|believe|argue|assume|insist)s?|(?:often|widely|commonly) (?:said|believed"
    r"|claimed|assumed|thought)|conventional wisdom"
    r"|(?:the|a) (?:\w+ )?(?:idea|belief|claim|theory) that"
    r"|whether|no evidence|used to (?:think|believe))\b"
)
_MIN_CLAUSE_WORDS = 4


class Passage(NamedTuple):
    text: str
    # What it counts as if it says the claim: FOR, AGAINST when the article denies it, or 0.
    if_it_agrees: int


def passages(text: str, claim: str, disowned: Collection[str], limit: int) -> list[Passage]:
    """Those that share the most words with the claim, in the text's order."""
    wanted = set(stems(claim))
    if wanted.isdisjoint(stems(text)):
        return []
    # A table row lists a claim without asserting it, as the brain's own pages do.
    prose = "\n".join(line for line in text.split("\n") if not line.startswith("|"))
    shared = {
        passage: len(wanted & set(stems(passage.text)))
        for passage in _passages(prose)
        if not any(quoted in passage.text for quoted in disowned)
    }
    best = set(sorted(shared, key=shared.__getitem__, reverse=True)[:limit])
    return [passage for passage in shared if shared[passage] and passage in best]


def _passages(text: str) -> Iterator[Passage]:
    for sentence, following in pairwise([*sentences(text), ""]):
        if myth := _CALLED_FALSE.search(fold(sentence[:500])):
            yield Passage(clauses(myth["after"] or myth["before"])[0], AGAINST)
            continue
        parts = [] if sentence.endswith("?") else clauses(sentence)
        for clause, after in pairwise([*parts, following]):
            is_denied = _DENIES_THE_LAST.match(fold(after))
            counts = AGAINST if is_denied else 0 if _HEARSAY.search(fold(clause)) else FOR
            if len(clause.split()) >= _MIN_CLAUSE_WORDS or len(parts) == 1:
                yield from (Passage(piece, counts) for piece in windows(clause))


def overall(stances: Sequence[int]) -> int:
    """A text's side, from its passages' in order. An even split goes to its last word."""
    taken = [stance for stance in stances if stance]
    lead = sum(taken)
    return (FOR if lead > 0 else AGAINST) if lead else next(reversed(taken), 0)
