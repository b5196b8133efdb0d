"""Put a contradiction to the owner, and record their decision. Nothing is retired by it."""

from brain_daemon.core.beliefs import Belief, Edge, Relation
from brain_daemon.core.events import NewEvent
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.services import claims, ledger, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.proposing import Choice


async def report(brain: Brain, one: Belief, other: Belief) -> None:
    older, newer = sorted((one, other), key=lambda b: (b.last_supported, b.claim.sequence))
    proposal = Proposal(
        proposal_id(Matter.CONTRADICTION, *sorted((older.id, newer.id))),
        Matter.CONTRADICTION,
        f'"{newer.text}" contradicts "{older.text}"',
        [await _grounds(brain, "newer", newer), await _grounds(brain, "older", older)],
        claims=[newer.id, older.id],
        weight=sum(b.posterior.trust + b.in_use for b in (older, newer)),
    )
    await brain.journal.commit(ledger.edge_made(_edge(proposal)), proposing.proposed(proposal))


async def _grounds(brain: Brain, side: str, belief: Belief) -> str:
    rows = await claims.evidence_rows(brain, belief, brain.today())
    latest = next(row for row in rows if row.polarity == "for")
    more = f", and {len(rows) - 1} more" if rows[1:] else ""
    return f'{side}: "{belief.text}" ({latest.date}, {[*latest.paths, latest.source][0]}{more})'


def _edge(proposal: Proposal) -> Edge:
    return Edge(Relation.CONTRADICTS, *proposal.claims)


async def accept(choice: Choice) -> list[NewEvent]:
    winner, loser = choice.proposal.claims[:: -1 if choice.keep == "older" else 1]
    lost = (await ledger.by_claim(choice.brain, [loser]))[loser]
    choice.said = f'Recorded as evidence against "{lost.text}".'
    return [ledger.owners_word(lost.text, choice.brain.today(), because_of=winner)]


async def dismiss(choice: Choice) -> list[NewEvent]:
    return [ledger.edge_ended(_edge(choice.proposal))]
