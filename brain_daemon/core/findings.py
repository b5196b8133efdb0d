"""`PERMANENT_FINDINGS.md`: read its entries, and add to them without rewriting a claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from brain_daemon.core.grammar import is_statement
from brain_daemon.core.markdown import closing_fence, outline
from brain_daemon.core.wording import labelled, plain, written
from brain_daemon.core.words import claim_id, normalise_claim, words

CONFIRMED, UNCONFIRMED, REJECTED = "confirmed", "unconfirmed", "rejected"
CONCERN = "[REVIEW: counterfactual concern"
_BOOKKEEPING = ("status", "promoted", "date", "verified", "domain", "sources")
_MEMBER = re.compile(r"(?:[-*+]|\d+[.)])\s|\||#{3,6}\s")


@dataclass(frozen=True)
class Finding:
    claim: str
    lines: range  # From its heading on.
    text: str  # Without the audit's remarks.
    fields: dict[str, str]

    @property
    def id(self) -> str:
        return claim_id(self.claim)

    @property
    def status(self) -> str:
        """What the owner wrote by hand is confirmed. What the gate wrote is not, until they say."""
        said = next(iter(words(self.fields.get("status", ""))), "")
        if said in (CONFIRMED, UNCONFIRMED, REJECTED):
            return said
        return UNCONFIRMED if self.is_promoted else CONFIRMED

    @property
    def gives_grounds(self) -> bool:
        """Is there more under its heading than bookkeeping, and than web addresses?"""
        below = [line for line in self.text.split("\n")[1:] if "://" not in line]
        return any((labelled(line) or ("",))[0] not in _BOOKKEEPING for line in below)

    @property
    def is_promoted(self) -> bool:
        return "promoted" in self.fields


def parse(text: str) -> list[Finding]:
    """Each `##` entry, but for a topic that only groups others. `text` has Unix line ends."""
    shape = outline(text)
    headings = {h.line: h for h in shape.headings if h.level <= 2 and h.line_count == 1}
    found = []
    for start, end in pairwise([*headings, len(shape.lines)]):
        claim = plain(headings[start].text)
        below = [shape.lines[n] for n in range(start + 1, end) if n not in shape.literal_lines]
        below = [line for line in below if line.strip() and not line.startswith(CONCERN)]
        if headings[start].level == 2 and normalise_claim(claim) and not _only_groups(claim, below):
            fields = dict(reversed([pair for line in below if (pair := labelled(line))]))
            found.append(Finding(claim, range(start, end), "\n".join([claim, *below]), fields))
    return found


def _only_groups(title: str, below: Sequence[str]) -> bool:
    if is_statement(title) or (below and labelled(below[0])):
        return False
    return len(title.split()) == 1 or bool(below and _MEMBER.match(below[0]))


def with_finding(text: str, claim: str, fields: dict[str, str], sources: Sequence[str]) -> str:
    """Appended, unless the claim has an entry already, which can then only be confirmed."""
    if any(finding.id == claim_id(claim) for finding in parse(text)):
        is_confirmed = fields.get("status") == CONFIRMED
        return with_status(text, claim_id(claim), CONFIRMED) if is_confirmed else text
    lines = [f"## {written(claim)}", *(f"- {key}: {written(v)}" for key, v in fields.items())]
    lines += ["- sources:"] * bool(sources) + [f"    - {written(source)}" for source in sources]
    ended = text if text.endswith("\n") or not text else f"{text}\n"
    gap = [] if ended.endswith("\n\n") or not ended else [""]
    return ended + "\n".join([*closing_fence(ended), *gap, *lines]) + "\n"


def with_status(text: str, finding_id: str, status: str) -> str:
    lines = text.split("\n")
    for finding in reversed(parse(text)):
        if finding.id == finding_id and finding.status != status:
            stated = (n for n in finding.lines if (labelled(lines[n]) or ("",))[0] == "status")
            at = next(stated, None)
            span = slice(at, at + 1) if at else slice(*[finding.lines.start + 1] * 2)
            lines[span] = [f"- status: {status}"]
    return "\n".join(lines)


def with_concern(text: str, finding_id: str, concern: str) -> str:
    """A line at the end of the entry. The claim and the rest stay as they are."""
    remark = f"{CONCERN}: {written(concern).replace('[', '(').replace(']', ')')}]"
    lines = text.split("\n")
    finding = next((entry for entry in parse(text) if entry.id == finding_id), None)
    if finding and remark not in (lines[n] for n in finding.lines):
        last = max(n for n in finding.lines if lines[n].strip())
        lines[last + 1 : last + 1] = ["", remark]
    return "\n".join(lines)
