"""What a note tells the ledger: its claims, which way it speaks to each, and where it is from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from brain_daemon.core import findings, hypotheses, places
from brain_daemon.core.distilling import is_quoted, source_type
from brain_daemon.core.evidence import AGAINST, FOR, UNCOUNTED, Role
from brain_daemon.core.grammar import is_statement
from brain_daemon.core.markdown import SUMMARY_BLOCK, Outline, block_content, captured_text
from brain_daemon.core.narration import is_narration
from brain_daemon.core.urls import canonical_url
from brain_daemon.core.values import date_or_none
from brain_daemon.core.wording import MAX_CLAIM_CHARS, label, plain
from brain_daemon.core.words import claim_id, fold, normalise_claim, text_hash

Properties = Mapping[str, Sequence[str]]

_POLARITIES = {
    **dict.fromkeys(["positive", "for", "supports", "supporting", "+", "1", "+1"], FOR),
    **dict.fromkeys(["negative", "against", "refutes", "contradicts", "-", "-1"], AGAINST),
    "neutral": UNCOUNTED,
}
_DISTILLED = re.compile(r"^- (?P<claim>.+)\n +> (?P<quote>.+)$", re.M)
# A dropped note's own frontmatter, which its capture shows at the end.
_QUOTED_FRONTMATTER = re.compile(r"(?<!`)(`{3,}+)text\n(?:  .*\n)*+\1\Z")
# What the brain's own pages and promoted findings hold, even after a trip through the inbox.
_OUR_OUTPUT = re.compile(
    r"!-- brain:(?:page [0-9a-f]{12}|hypotheses|mirror)|brain-context>"
    r"|^- status: \w+\n- promoted: \d{4}-",
    re.M,
)
_TELLING_LETTERS = 100
_HYPOTHESIS_ROLES = {
    hypotheses.ACTIVE: Role.HYPOTHESIS,
    hypotheses.KILLED: Role.ABANDONED,
    hypotheses.CLOSED: Role.ABANDONED,
}
_FINDING_ROLES = {findings.CONFIRMED: Role.FINDING, findings.UNCONFIRMED: Role.UNCONFIRMED}


@dataclass(frozen=True)
class Statement:
    text: str
    fingerprint: str
    polarity: int = FOR
    role: str = Role.NOTE
    date: str | None = None
    verified: str | None = None
    domain: str | None = None
    is_narration: bool = False

    @property
    def id(self) -> str:
        return claim_id(self.text)


@dataclass(frozen=True)
class Testimony:
    fingerprint: str
    url: str | None = None  # As it is cited.
    source_type: str = "own note"
    is_capture: bool = False
    is_source: bool = False  # It tells of the world, so it may settle a forecast.
    statements: list[Statement] = field(default_factory=list)
    headline_id: str | None = None
    terms: hypotheses.Terms | None = None

    @property
    def headline(self) -> Statement | None:
        """The claim that the whole note is about."""
        return next((s for s in self.statements if s.id == self.headline_id), None)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Testimony":
        statements = [Statement(**statement) for statement in stored["statements"]]
        terms = stored["terms"] and hypotheses.Terms(**stored["terms"])
        return replace(cls(**stored), statements=statements, terms=terms)


def first(properties: Properties, key: str) -> str | None:
    return next(iter(properties.get(key, [])), None)


def domain_of(path: str, properties: Properties) -> str | None:
    named = first(properties, "domain") or places.learning_folder(path)
    return named.casefold() if named else None


def stated_narration(properties: Properties) -> bool | None:
    return {"session": True, "durable": False}.get(label(first(properties, "durability") or ""))


def faults(properties: Properties) -> Iterator[str]:
    """What would change the weight of this note's claims, and cannot be read."""
    if properties.get("claim", [])[1:]:
        yield "its `claim` is a list, of which only the first counts; a note has one claim"
    for key in ("date", "verified"):
        if (value := first(properties, key)) and not date_or_none(value):
            yield f"its `{key}` is no clear date, so it is left aside; write it as YYYY-MM-DD"
    if (first(properties, "evidence_polarity") or "+").casefold() not in _POLARITIES:
        yield "its `evidence_polarity` is neither positive nor negative, so it counts neither way"


def read(path: str, properties: Properties, body: str, shape: Outline) -> Testimony | None:
    """None for a note that the ledger has no interest in. `shape` is the outline of `body`."""
    if places.never_counts(path):
        return None
    if path == places.FINDINGS:
        return Testimony(text_hash(body), statements=list(_findings(body)))
    heading = plain(next((h.text for h in shape.headings if h.level == 1), ""))
    headline = plain(first(properties, "claim") or "")
    if not headline and not (places.is_read_for_claims(path) and body.strip()):
        return None
    if not headline and (is_statement(heading) or is_narration(heading)):
        headline = heading
    is_capture, url = "capture_id" in properties, first(properties, "source_url")
    text = _QUOTED_FRONTMATTER.sub("", captured_text(body)) if is_capture else body
    polarity = _POLARITIES.get(
        (first(properties, "evidence_polarity") or "+").casefold(), UNCOUNTED
    )
    terms = hypotheses.read_terms(properties, shape) if places.is_hypothesis(path) else None
    role = _HYPOTHESIS_ROLES.get(terms.status if terms else "", Role.NOTE)
    polarity = UNCOUNTED if role == Role.ABANDONED else polarity
    common = Statement(
        "",
        _fingerprint([heading, headline], text, url, polarity),
        role=role,
        date=date_or_none(first(properties, "date")),
        verified=date_or_none(first(properties, "verified")),
        domain=domain_of(path, properties),
    )
    distilled = _distilled(body, text) if is_capture else []
    # The polarity is about the note's own claim. What was distilled, the source does say.
    said = {claim_id(c): (c, FOR) for c in distilled} | {claim_id(headline): (headline, polarity)}
    stated = stated_narration(properties)
    statements = [
        replace(
            common,
            text=claim,
            polarity=way,
            is_narration=not terms and is_narration(claim) if stated is None else stated,
        )
        for claim, way in said.values()
        if normalise_claim(claim) and len(claim) <= 4 * MAX_CLAIM_CHARS
    ]
    is_ours = bool(_OUR_OUTPUT.search(text))
    return Testimony(
        common.fingerprint,
        url if url and canonical_url(url) else None,
        label(first(properties, "source_type") or "") or _inferred_type(url, text),
        is_capture,
        is_source=not terms and not is_ours,
        statements=[] if is_ours else statements,
        headline_id=claim_id(headline),
        terms=terms,
    )


def _inferred_type(url: str | None, text: str) -> str:
    canonical = url and canonical_url(url)
    return source_type(f"//{canonical}", text) if canonical else "own note"


def _fingerprint(titles: Sequence[str], text: str, url: str | None, polarity: int) -> str:
    """The same for a copy, however it is wrapped, spaced or marked up."""

    def letters(line: str) -> str:
        return "".join(re.findall(r"[^\W_]+", fold(line.replace("&lt;", ""))))

    headings = sorted(set(filter(None, map(letters, titles))))
    rest = "".join(line for line in map(letters, text.split("\n")) if line not in headings)
    # With nothing but the claim in it, there is no text for two pages to have in common.
    own = rest or canonical_url(url or "")
    # A story is syndicated under many headlines, but a short line may be common by chance.
    titled = headings if len(rest) < _TELLING_LETTERS else []
    return text_hash(f"{titled} {polarity} {own}")[:32]


def _distilled(body: str, text: str) -> list[str]:
    listed = _DISTILLED.finditer(block_content(body, SUMMARY_BLOCK))
    return [plain(found["claim"]) for found in listed if is_quoted(found["quote"], text)]


def _findings(body: str) -> Iterator[Statement]:
    for finding in {entry.id: entry for entry in reversed(findings.parse(body))}.values():
        if role := _FINDING_ROLES.get(finding.status):
            yield Statement(
                finding.claim,
                _fingerprint([finding.claim], finding.text, None, FOR),
                UNCOUNTED if finding.is_promoted else FOR,
                role,
                date_or_none(finding.fields.get("date")),
                date_or_none(finding.fields.get("verified")),
                finding.fields.get("domain", "").casefold() or None,
            )
