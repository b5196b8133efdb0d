"""The one queue of what waits for the owner: put things on it, and read it in order."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.kills import Kill
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.proposals import Decision, Matter, Proposal, proposal_id, ranked
from brain_daemon.services import kill_list, ledger
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import Call
from brain_daemon.services.records import staging
from brain_daemon.store import proposals


@dataclass
class Choice:
    """The owner's decision on one proposal, as its kind's handler gets it."""

    call: Call
    proposal: Proposal
    keep: Literal["newer", "older"] | None = None
    wording: str | None = None
    said: str = ""  # The handler's word on what came of it.

    @property
    def brain(self) -> Brain:
        return self.call.brain


class Queue(NamedTuple):
    waiting: list[Proposal]
    snoozed: list[Proposal]


def proposed(proposal: Proposal) -> NewEvent:
    return NewEvent(Kind.PROPOSED, asdict(proposal))


def closed(item: str) -> NewEvent:
    return NewEvent(Kind.PROPOSAL_CLOSED, {"id": item})


async def keep_only(brain: Brain, kind: Matter, wanted: Iterable[Proposal]) -> None:
    """Make these the open proposals of their kind, but for any that the owner has decided."""
    async with brain.locks["proposing"]:
        present = await brain.journal.read(proposals.undecided, kind)
        decided = await settled(brain)
        due = {item.id: item for item in wanted if item.id not in decided}
        await brain.journal.commit(
            *(proposed(item) for item in due.values() if item != present.get(item.id)),
            *(closed(item) for item in present if item not in due),
        )


async def undecided(brain: Brain, kind: Matter) -> dict[str, Proposal]:
    return await brain.journal.read(proposals.undecided, kind)


async def settled(brain: Brain) -> set[str]:
    return await brain.journal.read(proposals.settled)


async def queue(brain: Brain) -> Queue:
    logged = await brain.journal.read(proposals.undecided)
    decided = await brain.journal.read(proposals.decisions)
    beliefs = await ledger.by_claim(brain, (c for item in logged.values() for c in item.claims))
    found = Queue([], [])
    everything = [
        *logged.values(),
        *_missing_from_the_kill_list(brain),
        *await staging.items(brain),
    ]
    for item in ranked(everything, await brain.journal.read(proposals.records)):
        if not all(claim in beliefs and beliefs[claim].is_valid for claim in item.claims):
            continue
        last = decided.get(item.id)
        if last is None or last.decision == Decision.SNOOZED:
            is_asleep = last is not None and (last.until or "") > brain.today()
            (found.snoozed if is_asleep else found.waiting).append(item)
    return found


def _missing_from_the_kill_list(brain: Brain) -> Iterator[Proposal]:
    """Not logged as proposals, so that they show even when nothing can be written."""
    kills = brain.journal.kills.in_force
    return (_gone(kill) for kill in kills if kill_list.is_gone_from_file(brain, kill))


def _gone(kill: Kill) -> Proposal:
    kind, summary, lift = (
        Matter.KILL_VANISHED,
        f'"{kill.claim}" is gone from {KILL_LIST}, and stays killed',
        f"To lift the kill: brainctl revive {kill.id[:12]}",
    )
    if not kill.vanished:
        kind, summary, lift = (
            Matter.RULE_VANISHED,
            f'The rule of "{kill.claim}" is gone from {KILL_LIST}, and stays in force',
            f"It is `{kill.rule}`. To lift it, write `- rule: none` in the entry.",
        )
    item = proposal_id(kind, kill.id, kill.last_event)
    return Proposal(item, kind, summary, [lift], subject={"claim": kill.claim, "id": kill.id})
