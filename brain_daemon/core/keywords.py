"""Turn any text into something that FTS5 can index or be asked, and pick a hit's snippet."""

import re
import unicodedata
from itertools import pairwise

from brain_daemon.core.words import STOPWORDS, UNSPACED, fold, one_line, stems

MAX_QUERY_TERMS = 64
SNIPPET_CHARS = 280

_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_TERM = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_PART = re.compile(r"[^\W_]+")


def searchable(text: str) -> str:
    """FTS5 would take a whole run of Chinese or Japanese as one word, so each sign is set apart."""
    if text.isascii():
        return text
    return _UNSPACED_CHARACTER.sub(r" \g<0> ", fold(text))


def quoted_terms(query: str) -> list[str]:
    """For FTS5. There are none when the query has no letter or digit."""
    terms: list[str] = []
    for term in _TERM.findall(fold(query)):
        if _UNSPACED_CHARACTER.match(term):
            terms += [f"{first} {second}" for first, second in pairwise(term)] or [term]
            continue
        parts = _PART.findall(term.replace("'s", ""))
        if any(unicodedata.combining(c) or unicodedata.category(c) == "Mc" for c in term):
            terms.append(re.sub(r'["\x00]', " ", term))  # Python would split at the marks.
        else:
            # "stop-loss" and "10.0.0.7" count for more where they stand whole.
            terms += [*parts, " ".join(parts)] if parts else []
    distinct = list(dict.fromkeys(terms))
    telling = [term for term in distinct if term not in STOPWORDS] or distinct
    return [f'"{term}"' for term in telling[:MAX_QUERY_TERMS]]


def snippet(text: str, query: str) -> str:
    """The stretch of `text` that holds the most of the query's words."""
    flat = one_line(text)
    if len(flat) <= SNIPPET_CHARS:
        return flat
    # A stem without its last letter is a prefix of its words: "stori" of "story" and "stories".
    wanted = [s[:-1] if len(s) > 4 else s for s in stems(query)[:MAX_QUERY_TERMS]] or [
        query.strip()
    ]
    last_start = len(flat) - SNIPPET_CHARS
    starts = [0, *(end.end() for end in re.finditer(r"[.!?] |[。！？]", flat))]
    starts += [flat.find(" ", at) + 1 or at for at in range(100, len(flat), 100)]

    def words_from(start: int) -> int:
        window = flat[start : start + SNIPPET_CHARS].casefold()
        return sum(word in window for word in wanted)

    start = max((at for at in starts if at <= last_start + 100), key=words_from)
    shown = flat[start : start + SNIPPET_CHARS]
    if start < last_start:
        whole_words, _, _ = shown.rpartition(" ")
        shown = (whole_words if len(whole_words) > SNIPPET_CHARS - 30 else shown) + "…"
    return ("…" if start else "") + shown
