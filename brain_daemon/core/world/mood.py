"""Whether a phrase in a sentence is said to be so, or is denied, promised, asked or supposed."""

import re
from enum import Enum, auto

from brain_daemon.core.world.cues import phrases

_CLAUSE_BREAK = re.compile(
    r"[;:!(] ?(?!\d)|, (?!\d)| [—–-] |—| (?=(?:but|so|though|although|because|since|whereas)\b)"
    r"| (?=and (?:i|we|it|they|she|he|you|the|will|have|has)\b)",
    re.I,
)
_ASKS = re.compile(
    r"\W*(?:can|could|would|will|shall|should|do|does|did|is|are|was|has|have|any|how|what)\b", re.I
)
_SUPPOSES = phrases("""if, unless, once, when(?:ever)?, until(?! (?:the )?$), whether, in case,
    soon as, assuming, provided, should (?:i|we|you|it|they), before, subject to, in the event""")
_HEDGES = phrases("""might, (?-i:may), could, would(?! like to (?:confirm|offer|inform)), maybe,
    perhaps, possibl[ey], probably, likely, think(?:ing)?, consider(?:ing)?, hop(?:e|ed|ing|efully),
    propos(?:e|ing), suggest(?:ed|ing)?, wondering, tempted, risk (?:of|that), chance, thought,
    meant to, supposed to, rumou?r, (?:i|we|they|it|that|he|she)'d,
    want(?:s|ed)? to(?! (?:let|confirm|say|tell)), how about, what about, ask(?:ed|ing)?,
    request(?:ing|ed)(?! (?:has|have|was|is)), trying, tried, (?:can|to) (?:do|offer), talk of,
    nearly, almost""")
_DENIES = phrases("""not, no(?! (?:problem|worries)), never, nothing, nobody, neither, nor, none,
    \\w+n't, cannot, without, yet to, unable, havent, hasnt, didnt, isnt, wont, cant, dont""")
_PROMISES = phrases("""will, \\w+'ll, shall, should, going to, gonna, about to, to be, to get, must,
    plan(?:ning)? to, aim(?:ing)? to, expect\\w*, needs?, ha(?:ve|s) to,
    please(?! (?:find|see|note)), can be, being, getting, due to be, to have""")
_FINISHED = phrases("(?:thank(?:s| you)|sorry|apologies)(?: \\w+){0,2} for")
_REACH_WORDS = 7


class Mood(Enum):
    SAID = auto()
    PROMISED = auto()
    UNSURE = auto()
    DENIED = auto()


def clause(sentence: str, at: int) -> tuple[int, int]:
    start, end = 0, len(sentence)
    for found in _CLAUSE_BREAK.finditer(sentence):
        if found.end() > at:
            return start, max(found.start(), at)
        start = found.end()
    return start, end


def mood(sentence: str, at: int, end: int | None = None) -> Mood:
    """Of the phrase that starts `at`. With `end`, the phrase's own words count too."""
    start, stop = clause(sentence, at)
    before, after = sentence[start : end or at], sentence[at:stop]
    is_asked = sentence.rstrip(" )!").endswith("?") and stop >= len(sentence) - 1
    if is_asked or ("?" in sentence and _ASKS.match(sentence[start:])):
        return Mood.UNSURE
    is_conditional = _SUPPOSES.match(sentence) and not re.search(r"\bbut\b", sentence[:at])
    if (
        is_conditional
        or _SUPPOSES.search(before)
        or re.search(r"(?<!know) (?:if|unless) (?!you (?:want|like))", after)
    ):
        return Mood.UNSURE
    if re.search(r"(?i)\b(?:until|till) (?:the )?$", before):
        return Mood.SAID  # "Not until May" is May.
    if _DENIES.search(" ".join(before.split()[-_REACH_WORDS:])):
        return Mood.DENIED
    if _HEDGES.search(before):
        return Mood.UNSURE
    is_promised = _PROMISES.search(before) and not _FINISHED.search(before)
    return Mood.PROMISED if is_promised else Mood.SAID
