"""A belief: a claim with its rewordings, weighed on one day. "Currently valid" is defined here."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from brain_daemon.core import evidence
from brain_daemon.core.distilling import DEFAULT_DOMAIN
from brain_daemon.core.evidence import DECAYED_BELOW, Evidence, Posterior, Role, Source
from brain_daemon.core.grammar import is_statement
from brain_daemon.core.kill_entries import is_name

IN_USE_DAYS = 90
_FINDING_ROLES = (Role.FINDING, Role.UNCONFIRMED)
UNSTATED = "no note states it any more"


class Status(StrEnum):
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    KILLED = "killed"


class Relation(StrEnum):
    SAME = "same"  # The two entail each other, and share their evidence.
    CONTRADICTS = "contradicts"
    RESTATES_KILL = "restates kill"
    INHERITS = "inherits"  # A promoted finding counts the other claim's evidence as its own.


class Claim(NamedTuple):
    id: str
    text: str
    sequence: int  # Earlier claims have lower ones.
    last_used: str | None


class Edge(NamedTuple):
    relation: str
    claim: str
    other: str


class Ruling(NamedTuple):
    """The owner's last word on whether a claim is retired."""

    sequence: int
    is_retired: bool
    why: str
    successor: str | None


@dataclass
class Records:
    """What the ledger holds at one time, about some claims and all that those are tied to."""

    claims: dict[str, Claim] = field(default_factory=dict)
    evidence: list[Evidence] = field(default_factory=list)  # The first to arrive comes first.
    edges: list[Edge] = field(default_factory=list)
    rulings: dict[str, Ruling] = field(default_factory=dict)
    kills: dict[str, str] = field(default_factory=dict)  # The reason for each that is in force.


@dataclass(slots=True)
class Belief:
    claim: Claim
    wordings: list[Claim]  # All of them, `claim` included.
    status: Status
    reason: str | None  # Why it is not active.
    successor: str | None
    domain: str
    half_life: float
    roles: frozenset[str]
    is_narration: bool
    is_recently_used: bool
    pieces: list[Evidence]  # Its own. `sources` also has those that it inherits.
    sources: list[Source]
    posterior: Posterior

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def text(self) -> str:
        return self.claim.text

    @property
    def is_valid(self) -> bool:
        """Every count, ranking and gate goes by this."""
        return self.status == Status.ACTIVE and not self.is_narration

    @property
    def is_finding(self) -> bool:
        return not self.roles.isdisjoint(_FINDING_ROLES)

    @property
    def is_only_a_topic(self) -> bool:
        """A finding may be headed "Fee structure", which nothing can support or contradict."""
        return self.is_finding and is_name(self.text) and not is_statement(self.text)

    @property
    def is_supported(self) -> bool:
        return any(source.polarity == evidence.FOR for source in self.sources)

    @property
    def in_use(self) -> bool:
        is_staked = self.is_finding or Role.HYPOTHESIS in self.roles
        return self.is_valid and (is_staked or self.is_recently_used)

    @property
    def is_decayed(self) -> bool:
        return self.is_valid and self.posterior.trust < DECAYED_BELOW

    @property
    def has_lost(self) -> bool:
        """The owner chose its opposite, and nothing has supported it since."""
        lost = [piece.date for piece in self.pieces if piece.role == Role.CONTRADICTION]
        return bool(lost) and max(lost) >= (self.last_supported or "")

    @property
    def last_supported(self) -> str | None:
        return max((s.date for s in self.sources if s.polarity == evidence.FOR), default=None)


class Ageing(NamedTuple):
    """The day on which evidence is weighed, and how fast each domain's fades."""

    today: date
    half_lives: Mapping[str, float]
    default_half_life: float

    def half_life(self, domain: str | None) -> float:
        return self.half_lives.get(domain or DEFAULT_DOMAIN, self.default_half_life)


def weigh(records: Records, ageing: Ageing) -> list[Belief]:
    """One belief for each set of rewordings, the oldest first."""
    pieces: dict[str, list[Evidence]] = defaultdict(list)
    groups = list(_rewordings(records))
    group_of = {claim.id: group[0].id for group in groups for claim in group}
    for piece in records.evidence:
        pieces[group_of[piece.claim]].append(piece)
    ties: dict[tuple[str, str], list[str]] = defaultdict(list)
    for edge in records.edges:
        ties[edge.relation, group_of[edge.claim]].append(edge.other)
    standing = {
        group[0].id: _standing(
            group, pieces[group[0].id], ties.get((Relation.RESTATES_KILL, group[0].id), ()), records
        )
        for group in groups
    }
    used_since = (ageing.today - timedelta(IN_USE_DAYS)).isoformat()
    beliefs = []
    for group in groups:
        own = pieces[group[0].id]
        roles, sources = frozenset(piece.role for piece in own), evidence.independent_sources(own)
        # A source's later notes have no say, so a copy in another folder changes nothing.
        deciding = [source.pieces[0] for source in sources] or own
        domain = next((piece.domain for piece in deciding if piece.domain), DEFAULT_DOMAIN)
        if not roles.isdisjoint(_FINDING_ROLES):
            others = {group_of[c] for c in ties.get((Relation.INHERITS, group[0].id), ())}
            inherited = [p for g in sorted(others) if not standing[g][1] for p in pieces[g]]
            sources = evidence.independent_sources(own + inherited)
        half_life = ageing.half_life(domain)
        status, reason, successor = standing[group[0].id]
        stating = [piece for piece in own if piece.role != Role.CONTRADICTION]
        beliefs.append(
            Belief(
                claim=_leading(group, stating),
                wordings=group,
                status=status,
                reason=reason,
                successor=successor,
                domain=domain,
                half_life=half_life,
                roles=roles,
                is_narration=bool(stating) and all(piece.is_narration for piece in stating),
                is_recently_used=any((claim.last_used or "") >= used_since for claim in group),
                pieces=own,
                sources=sources,
                posterior=evidence.posterior(sources, ageing.today, half_life),
            )
        )
    return beliefs


def by_wording(beliefs: Sequence[Belief]) -> dict[str, Belief]:
    return {claim.id: belief for belief in beliefs for claim in belief.wordings}


def _rewordings(records: Records) -> Iterator[list[Claim]]:
    claims = sorted(records.claims.values(), key=lambda claim: claim.sequence)
    links: dict[str, list[str]] = defaultdict(list)
    for edge in records.edges:
        if edge.relation == Relation.SAME:
            links[edge.claim].append(edge.other)
    for group in evidence.sharing_a_key([(c.id, *links.get(c.id, ())) for c in claims]):
        yield [claims[at] for at in group]


def _leading(group: list[Claim], stating: list[Evidence]) -> Claim:
    """The wording that stands for the rest: a finding's, else the oldest that is still stated."""
    if len(group) == 1:
        return group[0]
    findings = {p.claim for p in stating if p.role in _FINDING_ROLES}
    preferred = findings or {piece.claim for piece in stating}
    return next((claim for claim in group if claim.id in preferred), group[0])


def _standing(
    group: list[Claim], pieces: list[Evidence], restated: Sequence[str], records: Records
) -> tuple[Status, str | None, str | None]:
    for claim_id in (*(claim.id for claim in group), *restated):
        if claim_id in records.kills:
            return Status.KILLED, records.kills[claim_id] or "it is on the kill list", None
    ruling = max((records.rulings[c.id] for c in group if c.id in records.rulings), default=None)
    if ruling and ruling.is_retired:
        return Status.DEPRECATED, ruling.why or "the owner retired it", ruling.successor
    if all(piece.role == Role.CONTRADICTION for piece in pieces):
        return Status.DEPRECATED, UNSTATED, None
    if all(piece.role in (Role.CONTRADICTION, Role.ABANDONED) for piece in pieces):
        return Status.DEPRECATED, "its hypothesis is closed", None
    return Status.ACTIVE, None, None
