"""What waits for the owner."""

from pydantic import BaseModel

from brain_daemon.services import kill_list
from brain_daemon.services.brain import Brain
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.vault.folder import KILL_LIST


class ReviewItem(BaseModel):
    id: str
    kind: str
    summary: str


class ReviewReply(BaseModel):
    items: list[ReviewItem]


def items(brain: Brain) -> list[ReviewItem]:
    return [
        ReviewItem(
            id=f"vanished-{kill.id[:12]}",
            kind="kill_vanished",
            summary=f'"{kill.claim}" is gone from {KILL_LIST}, and stays killed. Put it back, '
            f"kill it again, or lift it with `brainctl revive {kill.id[:12]}`.",
        )
        for kill in brain.journal.kills.in_force
        if kill.vanished
    ]


async def _review(call: Call, _: Request) -> ReviewReply:
    await kill_list.in_force(call.brain)
    return ReviewReply(items=items(call.brain))


REVIEW = Operation("review", Request, ReviewReply, OWNER_ONLY, _review)
