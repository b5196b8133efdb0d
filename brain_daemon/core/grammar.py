"""Just enough English grammar to tell a statement from a topic, and to find its subject.

A tagger would need a model of its own, and indexing waits for none. So this goes by lists of verbs
and by the words around each one.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from brain_daemon.core import lexicon
from brain_daemon.core.lexicon import AUXILIARIES, PREPOSITIONS
from brain_daemon.core.words import fold

_TOKEN = re.compile(
    r"[$€£]?\d+(?:[.,:]\d+)*[%a-z]*(?:-\w+)*|\w+(?:['./@-]\w+)*|[<>≤≥]=?(?= ?[-$\d])|[:—–|(,&+]"
)
_BREAKS = frozenset(":—–|(,&+")
_PRONOUNS = frozenset("i we they you he she it".split())
_CONTRACTED = re.compile(r"(?:it|there|that)'s|(?:i|we|they|you)'(?:m|re|ve|ll|d)")
_OPENS_A_TOPIC = frozenset("how why what which who where whether re check".split())
_OPENS_A_CLAUSE = frozenset("that which who what where how why".split())
_CONDITIONS = frozenset("when if after before unless once while".split())
_OPENS_A_RULE = frozenset("never always don't".split())
_MAX_WORDS = 80
_WORDS_OF_A_SENTENCE = 4


class _Verb(IntEnum):
    NO = 0
    POSSIBLY = 1
    LIKELY = 2
    SURELY = 3


class Parts(NamedTuple):
    subject: str
    predicate: str


def is_statement(title: str) -> bool:
    """Could this be true or false? "Fees eat the edge" could; "Fees" and "Why fees matter" not."""
    if title.rstrip().endswith(("?", ":", "…", "...")):
        return False
    opening = fold(title).split()
    return parts(title) is not None or (len(opening) > 2 and opening[0] in _OPENS_A_RULE)


def parts(sentence: str) -> Parts | None:
    """What comes before the main verb, and the rest. None when no such verb is found."""
    text = fold(sentence[: 20 * _MAX_WORDS])
    found = list(_TOKEN.finditer(text))
    tokens = [token.group() for token in found]
    if not 2 <= len(tokens) <= _MAX_WORDS or tokens[0] in _OPENS_A_TOPIC:
        return None
    if tokens[0] in AUXILIARIES - {"may", "will"}:
        return None
    at = _main_verb(tokens, _enough(sentence, tokens))
    if at is None:
        return None
    while at > 1 and lexicon.is_adverb(tokens[at - 1]):
        at -= 1
    return Parts(text[: found[at].start()].strip(), text[found[at].start() :])


def _enough(sentence: str, tokens: Sequence[str]) -> _Verb:
    """What is written like a sentence needs less proof of a verb, and a Title Like This more."""
    if tokens[-1] in lexicon.KINDS_OF_NOTE:
        return _Verb.SURELY
    long_words = [word for word in sentence.split()[1:] if len(word) > 3]
    if len(long_words) > 1 and all(word[0].isupper() for word in long_words):
        return _Verb.SURELY if len(tokens) < 5 or not _BREAKS.isdisjoint(tokens) else _Verb.LIKELY
    opens_like_one = tokens[0] in ("the", "our", "my") and len(tokens) > _WORDS_OF_A_SENTENCE
    is_stopped = sentence.rstrip().endswith(".") and len(tokens) >= _WORDS_OF_A_SENTENCE
    return _Verb.POSSIBLY if opens_like_one or is_stopped else _Verb.LIKELY


def _main_verb(tokens: Sequence[str], enough: _Verb) -> int | None:
    verbs: dict[int, _Verb] = {}
    in_clause = False
    for at, token in enumerate(tokens):
        verb = _verb_at(tokens, at)
        # "Tools that save time" has a verb, but it belongs to a clause inside the subject.
        if in_clause and (verb or _follows_a_relative(tokens, at)):
            in_clause = False
        elif verb >= enough:
            verbs[at] = verb
        starts_anew = not at or tokens[at - 1] in _BREAKS or tokens[0] in _CONDITIONS
        in_clause |= at > 0 and token in _OPENS_A_CLAUSE
        in_clause |= token in _PRONOUNS and not starts_anew and not verbs
    first = next((at for at in verbs if verbs[at] >= _Verb.LIKELY), next(iter(verbs), None))
    if first is None or verbs[first] == _Verb.SURELY:
        return first
    # "Trading costs are high": what looked like the verb was the subject's last noun.
    return next((at for at in verbs if verbs[at] == _Verb.SURELY and at - first <= 3), first)


def _follows_a_relative(tokens: Sequence[str], at: int) -> bool:
    """Then it is a verb, listed or not."""
    word = tokens[at]
    is_other = word in _PRONOUNS or lexicon.comes_before_a_noun(word) or lexicon.is_adverb(word)
    return tokens[at - 1] in ("that", "which", "who") and not is_other


def _verb_at(tokens: Sequence[str], at: int) -> _Verb:
    word, before, after = tokens[at], tokens[at - 1], tokens[at + 1 :]
    if _CONTRACTED.fullmatch(word):
        return _Verb.SURELY
    if word in AUXILIARIES or word.endswith("n't") or word[0] in "<>≤≥":
        is_month = word == "may" and (before in PREPOSITIONS or not after[:1] or after[0] < "a")
        return _Verb.SURELY if at and after and not is_month else _Verb.NO
    if not at or word in _BREAKS or before in _BREAKS or lexicon.comes_before_a_noun(before):
        return _Verb.NO
    if before in _PRONOUNS and not lexicon.is_adverb(word) and word not in PREPOSITIONS:
        return _Verb.LIKELY
    following = after[0] if after else ":"
    if lexicon.is_past(word):
        return _past(word, following)
    takes_a_bare_verb = any(map(lexicon.is_plural, tokens[:at])) or before in lexicon.ADVERBS
    base = lexicon.verb_of(word) or (word if takes_a_bare_verb else None)
    if base in lexicon.VERBS:
        is_sure = word != base or lexicon.is_plural(before)
        return _Verb.NO if following == "of" else _Verb.SURELY if is_sure else _Verb.LIKELY
    return _maybe_a_noun(word, base in lexicon.NOUNS_TOO, before, following)


def _past(word: str, following: str) -> _Verb:
    """It may as well be an adjective, or open a clause: "Trades closed in March"."""
    if word in lexicon.IRREGULAR_PASTS or lexicon.opens_an_object(following):
        return _Verb.LIKELY
    is_transitive = following not in PREPOSITIONS | _BREAKS and bool(lexicon.verb_of(word))
    return _Verb.LIKELY if is_transitive else _Verb.POSSIBLY


def _maybe_a_noun(word: str, is_listed: bool, before: str, following: str) -> _Verb:
    ends_in_s = lexicon.is_plural(word)
    if not is_listed and not ends_in_s:
        return _Verb.NO
    if not is_listed:
        return _unlisted(word, following)
    if (
        lexicon.opens_an_object(following)
        or lexicon.is_adverb(before)
        or lexicon.is_adverb(following)
    ):
        return _Verb.LIKELY
    if not ends_in_s:
        return _Verb.LIKELY if lexicon.is_plural(before) and following != "of" else _Verb.POSSIBLY
    goes_on = following not in PREPOSITIONS | _BREAKS or following in _CONDITIONS
    is_idiom = word in lexicon.VERBS_ON_THEIR_OWN or f"{word} {following}" in lexicon.IDIOMS
    return _Verb.LIKELY if goes_on or is_idiom else _Verb.POSSIBLY


def _unlisted(word: str, following: str) -> _Verb:
    if re.search(r"..(?:izes|ifies|ulates|ivates)$", word):
        return _Verb.SURELY
    # A plural seldom qualifies a noun, so "sizing ruins accounts" has a verb.
    goes_on = following not in PREPOSITIONS | _BREAKS and following[0].isalpha()
    is_likely = goes_on and word not in lexicon.PLURALS_THAT_QUALIFY
    is_subject = following in AUXILIARIES | lexicon.VERBS | lexicon.NOUNS_TOO
    if is_likely and not is_subject and not lexicon.is_past(following):
        return _Verb.LIKELY
    return _Verb(following not in _BREAKS | {"of"})
