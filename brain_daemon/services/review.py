"""What waits for the owner."""

from pydantic import BaseModel

from brain_daemon.core.kills import Kill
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
    kills = brain.journal.kills.in_force
    return [_gone(kill) for kill in kills if kill_list.is_gone_from_file(brain, kill)]


def _gone(kill: Kill) -> ReviewItem:
    kind, summary = (
        "kill_vanished",
        f'"{kill.claim}" is gone from {KILL_LIST}, and stays killed. Put it back, kill it again, '
        f"or lift it with `brainctl revive {kill.id[:12]}`.",
    )
    if not kill.vanished:
        kind, summary = (
            "rule_vanished",
            f'The rule of "{kill.claim}" is gone from {KILL_LIST}, and stays in force. Put back '
            f"`- rule: {kill.rule}`, or lift it with `- rule: none`.",
        )
    return ReviewItem(id=f"{kind}-{kill.id[:12]}", kind=kind, summary=summary)


async def _review(call: Call, _: Request) -> ReviewReply:
    await kill_list.in_force(call.brain)
    return ReviewReply(items=items(call.brain))


REVIEW = Operation("review", Request, ReviewReply, OWNER_ONLY, _review)
