"""A promoted finding stays unconfirmed until the owner says otherwise, here or in its file."""

from brain_daemon.core import findings
from brain_daemon.core.beliefs import Belief
from brain_daemon.core.events import NewEvent
from brain_daemon.core.evidence import Role
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.services import claims, editing, ledger, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.editing import Edit
from brain_daemon.services.proposing import Choice


async def ask(brain: Brain) -> None:
    waiting = await ledger.in_role(brain, Role.UNCONFIRMED)
    await proposing.keep_only(brain, Matter.FINDING, [await _question(brain, b) for b in waiting])


async def _question(brain: Brain, belief: Belief) -> Proposal:
    entry = next(piece.claim for piece in belief.pieces if piece.role == Role.UNCONFIRMED)
    rows = await claims.evidence_rows(brain, belief, brain.today())
    return Proposal(
        proposal_id(Matter.FINDING, entry),
        Matter.FINDING,
        f'"{belief.text}" was promoted, and is unconfirmed',
        [f"{row.polarity}: {row.source} ({row.source_type}, {row.date})" for row in rows],
        claims=[entry],
        weight=len(rows),
    )


async def confirm(choice: Choice) -> list[NewEvent]:
    return _marked(choice, findings.CONFIRMED)


async def refuse(choice: Choice) -> list[NewEvent]:
    return _marked(choice, findings.REJECTED)


def _marked(choice: Choice, status: str) -> list[NewEvent]:
    choice.said = f"Marked as {status} in {FINDINGS}."
    entry = choice.proposal.claims[0]
    return [editing.planned(FINDINGS, Edit.FINDING_STATUS, finding_id=entry, status=status)]
