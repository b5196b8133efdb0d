"""What can be said about a captured text with no language model: its gist, domain and type."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import fold, one_line, stem, stems, words

DEFAULT_DOMAIN = "general"
# A text shorter than this is its own summary.
WORTH_SUMMARISING_CHARS = 500
_READ_CHARS = 60_000
_SUMMARY_SENTENCES = 3

_SOURCE_TYPES = {
    "paper": r"(^|\.)(arxiv|doi|ssrn|biorxiv|nature|sciencedirect|acm|ieee|nber|jstor)\.",
    "social": r"(^|\.)(x|twitter|reddit|bsky|linkedin|facebook|youtube|ycombinator|discord)\.\w+/",
    "news": r"(^|\.)(reuters|bloomberg|bbc|nytimes|ft|wsj|theguardian|apnews|cnbc|coindesk)\."
    r"|/news/",
    "blog": r"^blog\.|(^|\.)(medium|substack|wordpress|blogspot)\.|/(blog|posts?)/",
    "docs": r"^(docs|developers?)\.|(^|\.)(readthedocs|github|wikipedia)\.|/(docs|manual)/",
}


def extractive_summary(text: str) -> list[str]:
    """The sentences that hold the most of the text's recurring words, in their own order."""
    whole = [s for s in dict.fromkeys(sentences(text[:_READ_CHARS])) if s[-1] in ".!?。！？"]
    candidates = [sentence for sentence in whole if 30 <= len(sentence) <= 400]
    terms = [stems(sentence) for sentence in candidates]
    frequency = Counter(term for sentence in terms for term in sentence)

    def weight(at: int) -> float:
        centrality = sum(math.log(frequency[term]) for term in terms[at])
        return (1 + centrality) / math.sqrt(len(terms[at]) + 1) * (1 + 1 / (2 + at))

    best = sorted(range(len(candidates)), key=weight, reverse=True)[:_SUMMARY_SENTENCES]
    return [candidates[at] for at in sorted(best)]


def choose_domain(text: str, keywords: Mapping[str, Sequence[str]]) -> str:
    """The domain whose keywords come up most. One passing mention in a long text is not enough."""
    said = [stem(word) for word in words(text[:_READ_CHARS])]
    flat = f" {'  '.join(said)} "

    def mentions(domain: str) -> int:
        phrases = ("  ".join(map(stem, words(keyword))) for keyword in keywords[domain])
        return sum(flat.count(f" {phrase} ") for phrase in phrases)

    best = max(keywords, key=mentions, default=DEFAULT_DOMAIN)
    return best if keywords and mentions(best) >= max(1, len(said) / 200) else DEFAULT_DOMAIN


def source_type(url: str | None, text: str) -> str:
    if url:
        parts = urlsplit(url)
        place = f"{parts.hostname}{parts.path or '/'}".lower()
        for name, pattern in _SOURCE_TYPES.items():
            if re.search(pattern, place):
                return name
    if re.search(r"\babstract\b", text[:3000], re.I) and re.search(r"\n\W*References\b", text):
        return "paper"
    return "web" if url else "document"


def is_quoted(quote: str, source: str) -> bool:
    """Does the source hold this quote, word for word?"""
    wanted = one_line(fold(quote)).strip("\"“”'….")
    return len(wanted) >= 12 and wanted in one_line(fold(source))
