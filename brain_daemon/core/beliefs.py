"""A belief: a claim with its rewordings, weighed on one day. "Currently valid" is defined here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from brain_daemon.core import evidence
from brain_daemon.core.distilling import DEFAULT_DOMAIN
from brain_daemon.core.evidence import DECAYED_BELOW, Evidence, Posterior, Role, Source
from brain_daemon.core.grammar import is_statement
from brain_daemon.core.kill_entries import is_name

IN_USE_DAYS = 90
_FINDING_ROLES = (Role.FINDING, Role.UNCONFIRMED)
_STAKED = (*_FINDING_ROLES, Role.HYPOTHESIS)
_NOT_STATING = frozenset({Role.CONTRADICTION})
_NOT_UPHOLDING = _NOT_STATING | {Role.ABANDONED}
UNSTATED = "no note states it any more"


class Status(StrEnum):
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    KILLED = "killed"


_ACTIVE = (Status.ACTIVE, None, None)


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
        return (self.is_recently_used or not self.roles.isdisjoint(_STAKED)) and self.is_valid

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
        days = [source.date for source in self.sources if source.polarity == evidence.FOR]
        return max(days) if days else None


class Ageing(NamedTuple):
    """The day on which evidence is weighed, and how fast each domain's fades."""

    today: date
    half_lives: Mapping[str, float]
    default_half_life: float

    def half_life(self, domain: str | None) -> float:
        return self.half_lives.get(domain or DEFAULT_DOMAIN, self.default_half_life)


def weigh(records: Records, ageing: Ageing) -> list[Belief]:
    """One belief for each set of rewordings, the oldest first."""
    groups = _rewordings(records)
    group_of = {claim.id: at for at, group in enumerate(groups) for claim in group}
    pieces: list[list[Evidence]] = [[] for _ in groups]
    for piece in records.evidence:
        pieces[group_of[piece.claim]].append(piece)
    ties: dict[str, dict[int, list[str]]] = {relation: defaultdict(list) for relation in Relation}
    for edge in records.edges:
        ties[edge.relation][group_of[edge.claim]].append(edge.other)
    restated, inherits = ties[Relation.RESTATES_KILL], ties[Relation.INHERITS]
    roles = [
        _only(own[0].role) if len(own) == 1 else frozenset(p.role for p in own) for own in pieces
    ]
    ruled = {*restated, *(group_of.get(claim) for claim in (*records.kills, *records.rulings))}
    standing = [
        _standing(group, roles[at], restated.get(at, ()), records)
        if at in ruled or roles[at] <= _NOT_UPHOLDING
        else _ACTIVE
        for at, group in enumerate(groups)
    ]
    used_since = (ageing.today - timedelta(IN_USE_DAYS)).isoformat()
    used = {group_of[c.id] for c in records.claims.values() if (c.last_used or "") >= used_since}
    beliefs = []
    for at, group in enumerate(groups):
        own, (status, reason, successor) = pieces[at], standing[at]
        sources = evidence.independent_sources(own)
        domain = _domain(sources, own)
        if at in inherits and not roles[at].isdisjoint(_FINDING_ROLES):
            others = sorted(
                {group_of[claim] for claim in inherits[at]}, key=lambda g: groups[g][0].id
            )
            inherited = [piece for g in others if not standing[g][1] for piece in pieces[g]]
            sources = evidence.independent_sources(own + inherited)
        half_life = ageing.half_life(domain)
        stating = (
            own
            if roles[at].isdisjoint(_NOT_STATING)
            else [p for p in own if p.role not in _NOT_STATING]
        )
        beliefs.append(
            Belief(
                claim=_leading(group, stating),
                wordings=group,
                status=status,
                reason=reason,
                successor=successor,
                domain=domain,
                half_life=half_life,
                roles=roles[at],
                is_narration=_is_narration(stating),
                is_recently_used=at in used,
                pieces=own,
                sources=sources,
                posterior=evidence.posterior(sources, ageing.today, half_life),
            )
        )
    return beliefs


@cache
def _only(role: str) -> frozenset[str]:
    """Most beliefs have one note behind them, and may as well share the set."""
    return frozenset([role])


def _domain(sources: list[Source], pieces: list[Evidence]) -> str:
    """A source's later notes have no say, so a copy in another folder changes nothing."""
    for piece in pieces if len(sources) in (0, len(pieces)) else [s.pieces[0] for s in sources]:
        if piece.domain:
            return piece.domain
    return DEFAULT_DOMAIN


def _is_narration(stating: list[Evidence]) -> bool:
    return bool(stating and stating[0].is_narration) and all(p.is_narration for p in stating)


def by_wording(beliefs: Sequence[Belief]) -> dict[str, Belief]:
    return {claim.id: belief for belief in beliefs for claim in belief.wordings}


def _rewordings(records: Records) -> list[list[Claim]]:
    claims = sorted(records.claims.values(), key=attrgetter("sequence"))
    links: dict[str, list[str]] = defaultdict(list)
    for edge in records.edges:
        if edge.relation == Relation.SAME:
            links[edge.claim].append(edge.other)
            links.setdefault(edge.other, [])
    merged = [claim for claim in claims if claim.id in links]
    groups = evidence.sharing_a_key([(claim.id, *links[claim.id]) for claim in merged])
    led_by = {merged[group[0]].id: [merged[at] for at in group] for group in groups}
    return [
        led_by.get(claim.id) or [claim]
        for claim in claims
        if claim.id not in links or claim.id in led_by
    ]


def _leading(group: list[Claim], stating: list[Evidence]) -> Claim:
    """The wording that stands for the rest: a finding's, else the oldest that is still stated."""
    if len(group) == 1:
        return group[0]
    findings = {p.claim for p in stating if p.role in _FINDING_ROLES}
    preferred = findings or {piece.claim for piece in stating}
    return next((claim for claim in group if claim.id in preferred), group[0])


def _standing(
    group: list[Claim], roles: frozenset[str], restated: Sequence[str], records: Records
) -> tuple[Status, str | None, str | None]:
    ids = [claim.id for claim in group]
    for claim_id in (*ids, *restated):
        if claim_id in records.kills:
            return Status.KILLED, records.kills[claim_id] or "it is on the kill list", None
    rulings = [records.rulings[claim_id] for claim_id in records.rulings.keys() & ids]
    if rulings and (ruling := max(rulings)).is_retired:
        return Status.DEPRECATED, ruling.why or "the owner retired it", ruling.successor
    if roles <= _NOT_STATING:
        return Status.DEPRECATED, UNSTATED, None
    if roles <= _NOT_UPHOLDING:
        return Status.DEPRECATED, "its hypothesis is closed", None
    return _ACTIVE
