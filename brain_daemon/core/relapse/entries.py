"""What the models are shown of a kill: its whole entry, and not only its heading."""

import re
from dataclasses import dataclass
from functools import lru_cache

from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import thresholds
from brain_daemon.core.relapse.passages import Passage, spelled_out
from brain_daemon.core.relapse.thresholds import Threshold
from brain_daemon.core.sentences import without_markup
from brain_daemon.core.words import STOPWORDS, fold, normalise_claim, stems

_GROUNDS_WORDS = 30
_NUMBERS_TOLD = 3
_THESIS = re.compile(r"\b(?:thesis|idea|belief|hypothesis|theory)(?: was)?: *", re.I)
_BOOKKEEPING = re.compile(
    r"\b(?:(?:lost|loss|cost|killed|date|what happened|why|reason|result|lesson): *)"
    r"(?:[-~]*\$[\d,.]+k? *)?|\b\d{4}-\d\d-\d\d\b\.?|(?<!\w)-\$[\d,.]+k?",
    re.I,
)
_TOKEN = re.compile(r"[^\W_]+")
# An address or a code, a ticker, or a name in the middle of a sentence.
_RARE = re.compile(r"\b(?:0x[\da-fA-F]+|[A-Za-z]+\d\w+|[A-Z]{3,}|(?<=[a-z,] )[A-Z][a-z]{3,})\b")
_ADDRESS_CHARS = 6


@dataclass(frozen=True)
class Description:
    heading: str
    wording: str  # The heading, as claims are compared.
    grounds: str  # The thesis first, then the reason.
    heading_stems: frozenset[str]
    rare_words: frozenset[str]
    watched: tuple[str, ...]
    thresholds: tuple[Threshold, ...]

    @property
    def text(self) -> str:
        """What the nominator reads."""
        return f"{self.heading}. {self.grounds}".strip()

    def watched_in(self, tokens: str) -> list[str]:
        return [word for word in self.watched if re.search(_as_pattern(word), tokens)]


def tokens_of(text: str) -> str:
    """Return a text's words in lower case. An address is cut short, as people write it."""
    found = _TOKEN.findall(fold(text))
    return " ".join(word[:_ADDRESS_CHARS] if word.startswith("0x") else word for word in found)


def _as_pattern(watched: str) -> str:
    return rf"\b{re.escape(tokens_of(spelled_out(watched))) or '(?!)'}s?\b"


@lru_cache(maxsize=4096)
def describe(kill: Kill) -> Description:
    heading, why = spelled_out(without_markup(kill.claim)).rstrip("."), without_markup(kill.why)
    reason, *thesis = _THESIS.split(why, maxsplit=1)
    grounds = spelled_out(_BOOKKEEPING.sub("", " ".join([*thesis, reason])))
    rule = [f"({spelled_out(kill.rule)[:80]})"] if kill.rule else []
    return Description(
        heading,
        normalise_claim(kill.claim),
        " ".join([*rule, *grounds.split()[:_GROUNDS_WORDS]]),
        frozenset(word for word in stems(heading) if word.isalpha()),
        frozenset(map(tokens_of, _RARE.findall(f"{heading}. {grounds}"))) - STOPWORDS,
        kill.watch,
        tuple(thresholds.of_kill(heading, kill.rule)),
    )


def pair(passage: Passage, entry: Description) -> tuple[str, str]:
    """Return the two texts that the judge reads: the passage, and the entry.

    The judge cannot compare numbers, so the passage ends with how they compare. The entry's
    rare and watched words that the passage uses follow its heading, if they are not there yet.
    """
    compared = sorted(thresholds.compare(passage, entry.thresholds), key=lambda c: not c.is_past)
    told = ", ".join(
        f"{one.written} is {'past' if one.is_past else 'safely within'} the limit"
        for one in compared[:_NUMBERS_TOLD]
    )
    tokens = tokens_of(passage.context)
    unshown = entry.rare_words.intersection(tokens.split()) - set(tokens_of(entry.text).split())
    names = ", ".join([*entry.watched_in(tokens), *sorted(unshown)])
    heading = f"{entry.heading} ({names})" if names else entry.heading
    return (
        f"{passage.context} ({told})" if told else passage.context,
        f"{heading}. {entry.grounds}".strip(),
    )
