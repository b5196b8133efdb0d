"""Fit a result into what an agent may be sent at once."""

from typing import TypeVar

from brain_daemon.core.data import Data
from brain_daemon.services.brain import Brain


class Budgeted(Data):
    truncated: bool = False
    notices: list[str] = []


_Reply = TypeVar("_Reply", bound=Budgeted)


def fitted(brain: Brain, reply: _Reply, *lists: str) -> _Reply:
    """Drops rows from the end of whichever of these lists is the longest, and says so."""
    sizes = {
        name: [len(row.model_dump_json()) + 1 for row in getattr(reply, name)] for name in lists
    }
    excess = len(reply.model_dump_json()) - brain.settings.agents.result_chars
    while excess > 0 and any(sizes.values()):
        name = max(sizes, key=lambda listed: sum(sizes[listed]))
        excess -= sizes[name].pop()
        getattr(reply, name).pop()
        reply.truncated = True
    return reply
