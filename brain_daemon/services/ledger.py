"""What the rest of the brain asks of the ledger: beliefs as they stand, and one by its name."""

import re
from collections.abc import Collection, Iterable
from datetime import date

from brain_daemon.core import beliefs
from brain_daemon.core.beliefs import Ageing, Belief, Edge
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, NotFoundError, UsageError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.evidence import AGAINST, Evidence, Role
from brain_daemon.core.evidence_changes import Logged, evidence_event
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import MAX_CLAIM_CHARS, plain
from brain_daemon.core.words import claim_id, normalise_claim, stems
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import ledger
from brain_daemon.store.ledger import When

_ID_PREFIX = re.compile(r"[0-9a-f]{6,64}")


class BeliefRow(Data):
    id: str
    text: str
    status: str
    reason: str | None
    durability: str
    domain: str
    alpha: float
    beta: float
    confidence: float
    trust: float
    sources: int
    against: int
    last_supported: str | None
    in_use: bool
    decayed: bool
    finding: str | None
    superseded_by: str | None
    rewordings: list[str]

    @classmethod
    def of(cls, belief: Belief) -> "BeliefRow":
        posterior = belief.posterior
        confirmed = "confirmed" if Role.FINDING in belief.roles else "unconfirmed"
        return cls(
            id=belief.id,
            text=belief.text,
            status=belief.status,
            reason=belief.reason,
            durability="session" if belief.is_narration else "durable",
            domain=belief.domain,
            alpha=posterior.alpha,
            beta=posterior.beta,
            confidence=posterior.confidence,
            trust=posterior.trust,
            sources=len(belief.sources),
            against=sum(source.polarity == AGAINST for source in belief.sources),
            last_supported=belief.last_supported,
            in_use=belief.in_use,
            decayed=belief.is_decayed,
            finding=confirmed if belief.is_finding else None,
            superseded_by=belief.successor,
            rewordings=[claim.text for claim in belief.wordings if claim != belief.claim],
        )


async def weighed(
    brain: Brain, about: Collection[str] | None = None, when: When | None = None
) -> list[Belief]:
    """All beliefs, or those of these claims and any that they draw evidence from."""
    if about is not None and not about:
        return []
    records = await brain.journal.read(ledger.records, about, when)
    return await off_loop(
        beliefs.weigh, records, ageing(brain, when.day if when else brain.today())
    )


def ageing(brain: Brain, day: str) -> Ageing:
    settings = brain.settings
    return Ageing(date.fromisoformat(day), settings.half_lives, settings.beliefs.half_life_days)


async def by_claim(brain: Brain, claims: Iterable[str]) -> dict[str, Belief]:
    return beliefs.by_wording(await weighed(brain, set(claims)))


async def in_role(brain: Brain, *roles: Role) -> list[Belief]:
    found = await weighed(brain, await brain.journal.read(ledger.in_role, *roles))
    return [belief for belief in found if not belief.roles.isdisjoint(roles)]


async def find(brain: Brain, wanted: str) -> Belief | None:
    """By its wording, or the start of its id."""
    ids = [claim_id(plain(wanted))]
    if _ID_PREFIX.fullmatch(wanted):
        ids += await brain.journal.read(ledger.with_prefix, wanted)
        if len(ids) > 2:
            raise BrainError(f"More than one claim's id starts with {wanted}. Give more of it.")
    known = await by_claim(brain, ids)
    return next((known[claim] for claim in ids if claim in known), None)


async def named(
    brain: Brain, wanted: str, *, by_a_part: bool = False, hidden: Collection[str] | None = None
) -> Belief:
    """With `by_a_part`, words that only one claim has will do. A ruling never goes by a guess."""
    found = await find(brain, wanted)
    if found and hidden is None:
        return found
    texts, asked = await brain.journal.read(ledger.stated_texts), set(stems(wanted))
    if (
        hidden is not None
    ):  # Nor then one that only a deleted note stated: it may have been private.
        texts = {claim: text for claim, text in texts.items() if claim not in hidden}
        if found and found.id in texts:
            return found
    shared = await off_loop(lambda: {c: len(asked & set(stems(t))) for c, t in texts.items()})
    closest = sorted(filter(shared.__getitem__, shared), key=lambda claim: -shared[claim])[:20]
    known = await by_claim(brain, closest)
    whole = [claim for claim in closest if shared[claim] == len(asked)]
    opening = normalise_claim(wanted)
    whole = [c for c in whole if normalise_claim(texts[c]).startswith(opening)] or whole
    found_beliefs = list({known[claim].id: known[claim] for claim in whole or closest}.values())
    if by_a_part and whole and len(found_beliefs) == 1:
        return found_beliefs[0]
    close = "".join(f'\n  {belief.id[:8]} "{belief.text}"' for belief in found_beliefs[:3])
    hint = f"The closest:{close}" if close else "`brainctl claims --all` lists them."
    raise NotFoundError(f'No claim reads "{wanted}". {hint}')


def claim_text(given: str, field: str = "claim") -> str:
    """What the owner typed, as the ledger and the vault may hold it."""
    text = plain(redacted(given))
    if not normalise_claim(text):
        raise UsageError(f"{field}: it has no words")
    if len(text) > MAX_CLAIM_CHARS:
        raise UsageError(
            f"{field}: word it as one sentence of at most {MAX_CLAIM_CHARS} characters"
        )
    return text


def owners_word(
    text: str, today: str, *, because_of: str | None = None, domain: str | None = None
) -> NewEvent:
    """The owner's check of a claim or, `because_of` one that beat it, their evidence against it."""
    piece = Evidence(
        claim=claim_id(text),
        note=f"contradiction:{because_of}" if because_of else "owner",
        polarity=-1 if because_of else 1,
        role=Role.CONTRADICTION if because_of else Role.VERIFICATION,
        date=today,
        is_verified=True,
        url=None,
        fingerprint=None,
        source_type="the owner",
        domain=domain,
        is_narration=False,
    )
    return evidence_event(text, Logged(piece, today, today), Channel.OWNER)


def edge_made(edge: Edge) -> NewEvent:
    return NewEvent(Kind.EDGE_MADE, edge._asdict())


def edge_ended(edge: Edge) -> NewEvent:
    return NewEvent(Kind.EDGE_ENDED, edge._asdict(), Channel.OWNER)


async def note_use(brain: Brain, claims: Collection[str]) -> None:
    """Logged once a day for each claim, which is as exact as "in use" needs."""
    day = brain.today()
    if claims and (unused := await brain.journal.read(ledger.unused_on, claims, day)):
        await brain.journal.commit(NewEvent(Kind.CLAIMS_USED, {"claims": unused, "day": day}))
