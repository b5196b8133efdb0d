"""The promotion gate's rules. Whatever is not known to be sound is held or rejected."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core.evidence import sharing_a_key

MIN_NOTES = MIN_URLS = 3
MIN_SOURCE_TYPES = 2
HOLDING_RATING = 7
COUNTERFACTUAL = "counterfactual"
SWEEP = (0.65, 0.70, 0.75, 0.80, 0.85, 0.90)


class Outcome(StrEnum):
    PROMOTED = "promoted"
    HELD = "held"
    REJECTED = "rejected"


class Citation(NamedTuple):
    """One note's support for a cluster."""

    claim: str
    path: str
    cited_url: str | None
    url: str | None  # Canonical.
    site: str | None  # The URL's registrable domain.
    fingerprint: str | None
    source_type: str


class Stage(NamedTuple):
    name: str
    reason: str
    stops_as: Outcome | None = None  # None when it is passed.


class Alternative(NamedTuple):
    explanation: str
    rating: int


def independent(citations: Sequence[Citation]) -> list[Citation]:
    """One for each source that has a URL. The same page, or the same text, counts once."""
    groups = sharing_a_key([(citation.url, citation.fingerprint) for citation in citations])
    cited = ([citations[at] for at in group if citations[at].url] for group in groups)
    return [group[0] for group in cited if group]


def could_be_a_cluster(citations: Sequence[Citation]) -> bool:
    """Notes that all cite one page count here, so that the gate can say why it stops them."""
    return len({citation.path for citation in citations if citation.url}) >= MIN_NOTES


def breadth(citations: Sequence[Citation]) -> Stage:
    notes, urls = len({citation.path for citation in citations}), len(independent(citations))
    counted = f"{_count(notes, 'note')} citing {_count(urls, 'independent source URL')}"
    if urls >= MIN_URLS:
        return Stage("cluster", f"{counted} agree")
    if not urls:
        return Stage("cluster", "no source URL is cited for it", Outcome.REJECTED)
    opening = "echo chamber: " if notes > urls else ""
    return Stage("cluster", f"{opening}{counted}, where {MIN_URLS} are needed", Outcome.REJECTED)


def diversity(citations: Sequence[Citation]) -> Stage:
    sources = independent(citations)
    [(site, on_it)] = Counter(source.site for source in sources).most_common(1)
    types = sorted({source.source_type for source in sources})
    if 2 * on_it > len(sources):
        reason = f"echo chamber: {on_it} of {len(sources)} URLs are on one domain, {site}"
    elif len(types) < MIN_SOURCE_TYPES:
        reason = f"echo chamber: all {len(sources)} sources are of one type, {types[0]}"
    else:
        sites = len({source.site for source in sources})
        return Stage("diversity", f"{sites} domains; source types: {', '.join(types)}")
    return Stage("diversity", reason, Outcome.REJECTED)


def kill_list(killed: str | None) -> Stage:
    if killed is None:
        return Stage("kill list", "it brings back no killed belief")
    return Stage("kill list", f'it brings back the killed belief "{killed}"', Outcome.REJECTED)


def dispute(contradiction: str | None, confidence: float, *, has_lost: bool) -> Stage:
    if contradiction:
        reason = f"{contradiction}, and you have not said which holds"
    elif has_lost:
        reason = "you chose its opposite, and no newer source supports it"
    elif confidence < 0.5:
        reason = "the evidence against it outweighs the evidence for it"
    else:
        return Stage("dispute", "no open contradiction")
    return Stage("dispute", reason, Outcome.HELD)


def counterfactual(model: str, alternatives: Sequence[Alternative]) -> Stage:
    explanation, rating = max(alternatives, key=lambda alternative: alternative.rating)
    reason = f"{model} rates the likeliest other explanation {rating} of 10: {explanation}"
    return Stage(COUNTERFACTUAL, reason, Outcome.HELD if rating >= HOLDING_RATING else None)


def unreasoned(why: str) -> Stage:
    return Stage(COUNTERFACTUAL, f"other explanations were not weighed: {why}", Outcome.HELD)


def outcome(stages: Sequence[Stage]) -> Outcome:
    return stages[-1].stops_as or Outcome.PROMOTED


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
