"""What a text stands behind, in pieces that are short enough for the judge.

The judge reads "I was wrong that X" as X, and loses X inside a longer sentence. So what the text
disowns is dropped here, and each clause is also offered alone.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from brain_daemon.core.sentences import clauses, follows_up, is_short, sentences, windows
from brain_daemon.core.words import fold, is_negation, words

_PROPOSAL = re.compile(
    r"(?:(?:ok(?:ay)?|so|well|hey|now|then|maybe|perhaps|i think|idea|plan|todo)[,:]? )*"
    r"(?:(?:idea|plan|proposal|todo):(?! (?:let|we|i|what)\b)|let'?s|let us"
    r"|what if (?:we|i)|(?:how|what) about(?: we)?"
    r"|why don't (?:we|i)|why not"
    r"|(?:should|shall|could) (?:we|i)"
    r"|(?:we|i|you) (?:should|could|ought to|need to|want to|plan to)"
    r"|i'd like to|i (?:propose|suggest|recommend)(?: that)?(?: we| you)?)"
    r"(?: just| also)?(?: try(?: to)?| start)? (?P<action>.+)",
    re.I,
)
_FALSE = r"(?:wrong|false|untrue|mistaken|a myth|a mistake|nonsense)\b(?! to\b)"
# It must be the speaker or the statement that is wrong: "the crowd is wrong" disowns nothing.
_DISOWNED = re.compile(
    rf"\b(?:(?:i|we|that|this|it|which)(?:'s| was| were| is| proved) {_FALSE}"
    rf"|(?:idea|belief|claim|theory|assumption) that .{{1,200}} (?:is|was|proved) {_FALSE}"
    rf"|turned out (?:to be )?{_FALSE}"
    r"|(?:i|we) (?:used to|no longer|don't|do not|wrongly|mistakenly) (?:think|thought|believe)"
    r"|no evidence that|not true|disprove[dn]|debunked)"
)
_FLAT_DENIAL = re.compile(
    r"(?:but )?(?:it|that|this|they) (?:\w+n't|\w+ not|never \w+)(?: work)?\W*$"
)
_TAKES_IT_BACK = re.compile(r"(?:but|although|though) (?:it|that|this|they|we|i)\b", re.I)
_DISMISSING_LABEL = re.compile(r"(?:myth|false|wrong|dead|killed|mistake)$")
_BELIEVES = re.compile(r"\b(?:think|believe|reckon|convinced|sure)(?: that)? (?P<belief>.+)", re.I)
_MIN_CLAUSE_WORDS = 4


@dataclass(frozen=True)
class Assertion:
    """Something that a text says or proposes."""

    quote: str
    action: str | None = None  # For a proposal, what it would do, without "what if we".

    @property
    def wording(self) -> str:
        """What the judge is shown: it reads "Let's …" best of all the ways to propose."""
        return f"Let's {self.action}" if self.action else self.quote

    @property
    def substance(self) -> str:
        return self.action or self.quote


def assertions(text: str, claims: Collection[str]) -> list[Assertion]:
    def disowns(stretch: str) -> bool:
        """Words that are part of a killed claim are no retreat from it."""
        phrase = _DISOWNED.search(fold(stretch))
        return phrase is not None and not any(phrase.group() in fold(claim) for claim in claims)

    quotes: list[str] = []
    for sentence, following in pairwise([*sentences(text), ""]):
        remark = following if follows_up(following) else ""
        if disowns(remark) or _FLAT_DENIAL.match(fold(remark)):
            continue
        if not disowns(sentence):
            quotes += windows(sentence)
            # A question or a proposal often has its reason in the next few words.
            is_open = sentence.endswith("?") or _as_assertion(sentence).action
            if remark or (is_open and following and is_short(following) and not disowns(following)):
                quotes.append(f"{windows(sentence)[-1]} {following}")
        quotes += [piece for clause in _upheld(sentence, disowns) for piece in windows(clause)]
    return [_as_assertion(quote) for quote in dict.fromkeys(quotes)]


def _upheld(sentence: str, disowns: Callable[[str], bool]) -> Iterator[str]:
    """The clauses that neither neighbour takes back, and what they say that someone thinks."""
    parts = clauses(sentence)
    for before, clause, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        dismissed = _DISMISSING_LABEL.search(fold(before)) and not clause.startswith("but")
        taken_back = _TAKES_IT_BACK.match(after) or (follows_up(after) and disowns(after))
        if disowns(clause) or dismissed or taken_back:
            continue
        if len(clause.split()) >= _MIN_CLAUSE_WORDS:
            yield clause
        held = _BELIEVES.search(clause)
        if held and not any(map(is_negation, words(clause[: held.start()]))):
            yield held["belief"]


def _as_assertion(quote: str) -> Assertion:
    proposal = _PROPOSAL.match(quote.replace("\u2019", "'"))
    return Assertion(quote, proposal["action"].replace("?", ".") if proposal else None)
