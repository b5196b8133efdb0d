"""Words: how text is split, stemmed and normalised for comparing and for keyword search."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

# Scripts that put no space between words: kana, Han, Hangul, Thai, Lao.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af\u0e00-\u0eff"

_WORD = re.compile(rf"[{UNSPACED}]|\d+(?:[.,]\d+)*|[^\W\d_{UNSPACED}]+(?:'[a-z]+)?")
_CLAIM_TOKEN = re.compile(
    r"(?:(?<![\w%])[-+])?\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[a-z]+)?|[<>!=]=|[<>=≤≥≠%$€£+]"
)
_STEMMER = SnowballStemmer("english")

STOPWORDS = frozenset(
    """a about also am an and any are as at be been being but by can could did do does for from
    had has have he her hers him his how i if in into is it it's its let let's lets may me might
    my of on or our ours shall she should so some than that that's the their them then there
    there's these they they're this those to us was we we'll we're were what when where which
    who whom whose why will with would you your""".split()
)
NEGATIONS = frozenset("no not never cannot neither nor none nothing nobody without".split())
_NUMBER_WORDS = {
    word: str(value)
    for value, word in [
        *enumerate("zero one two three four five six seven eight nine ten eleven twelve".split()),
        *zip(
            (15, 20, 30, 40, 50, 60), "fifteen twenty thirty forty fifty sixty".split(), strict=True
        ),
    ]
}


def fold(text: str) -> str:
    """One spelling for case, width, apostrophes and the minus sign."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded.replace("\u2019", "'").replace("\u2212", "-")


def one_line(text: str) -> str:
    return " ".join(text.split())


def words(text: str) -> list[str]:
    return [_NUMBER_WORDS.get(word, word) for word in _WORD.findall(fold(text))]


def is_negation(word: str) -> bool:
    return word in NEGATIONS or word.endswith("n't")


def is_negated(text: str) -> bool:
    return sum(map(is_negation, words(text))) % 2 == 1


def content_words(text: str) -> list[str]:
    """The words that carry the subject matter, in order, each once."""
    kept = (word for word in words(text) if word not in STOPWORDS and not is_negation(word))
    return list(dict.fromkeys(word.removesuffix("'s") for word in kept))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    return str(_STEMMER.stem_word(word))


def stems(text: str) -> list[str]:
    return list(dict.fromkeys(map(stem, content_words(text))))


def normalise_claim(claim: str) -> str:
    """Drop case and punctuation. Numbers, signs, comparison marks and negations survive."""
    return " ".join(_CLAIM_TOKEN.findall(fold(claim)))


def claim_id(claim: str) -> str:
    return text_hash(normalise_claim(claim))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
