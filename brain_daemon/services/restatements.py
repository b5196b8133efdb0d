"""A finding or a hypothesis that is taken for a killed belief does not drop out in silence."""

from brain_daemon.core.beliefs import Edge, Relation, Status
from brain_daemon.core.events import NewEvent
from brain_daemon.core.evidence import Role
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.services import ledger, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.proposing import Choice
from brain_daemon.store import ledger as stored


async def ask(brain: Brain) -> None:
    staked = await ledger.in_role(brain, Role.FINDING, Role.UNCONFIRMED, Role.HYPOTHESIS)
    kills = {kill.id: kill for kill in brain.journal.kills.in_force}
    texts = {
        claim.id: belief.text
        for belief in staked
        if belief.status == Status.KILLED and kills.keys().isdisjoint(c.id for c in belief.wordings)
        for claim in belief.wordings
    }
    questions = [
        Proposal(
            proposal_id(Matter.RESTATES_KILL, edge.claim, edge.other),
            Matter.RESTATES_KILL,
            f'"{texts[edge.claim]}" counts as killed, for restating "{kills[edge.other].claim}"',
            subject=edge._asdict(),
        )
        for edge, holds in (await brain.journal.read(stored.edges_of, texts)).items()
        if holds and edge.relation == Relation.RESTATES_KILL
        if edge.claim in texts and edge.other in kills
    ]
    await proposing.keep_only(brain, Matter.RESTATES_KILL, questions)


async def agree(choice: Choice) -> list[NewEvent]:
    choice.said = "It stays killed."
    return []


async def part(choice: Choice) -> list[NewEvent]:
    choice.said = "It no longer counts as that belief."
    return [ledger.edge_ended(Edge(**choice.proposal.subject))]
