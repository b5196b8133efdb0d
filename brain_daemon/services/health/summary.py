"""The day in three figures, kept at hand for `status` and the heartbeat."""

from dataclasses import dataclass
from datetime import timedelta

import anyio

from brain_daemon.core.data import Data
from brain_daemon.services import indexing, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.health import vitals
from brain_daemon.store import captures

# The vitals weigh the whole ledger, so they get this share of the time at most.
_SHARE_OF_THE_TIME = 0.005


class Summary(Data):
    day: str
    captured_yesterday: int
    review: int
    verdict: str
    actions: list[str]


@dataclass
class Kept:
    summary: Summary | None = None
    as_of: object = None
    not_before: float = 0.0


async def refresh(brain: Brain) -> None:
    kept, today, began = brain.state(Kept), brain.today(), anyio.current_time()
    as_of = (brain.index.generation, brain.journal.last_notable, today)
    is_of_today = kept.summary is not None and kept.summary.day == today
    if as_of == kept.as_of or (is_of_today and began < kept.not_before):
        return
    if not indexing.is_whole(brain):
        return
    yesterday = brain.day_of(brain.clock()) - timedelta(1)
    span = brain.end_of(yesterday - timedelta(1)), brain.end_of(yesterday)
    health = await vitals.measure(brain)
    kept.summary = Summary(
        day=today,
        captured_yesterday=await brain.journal.read(captures.count, *span),
        review=len((await proposing.queue(brain)).waiting),
        verdict=health.verdict,
        actions=health.actions,
    )
    kept.as_of = as_of
    kept.not_before = began + (anyio.current_time() - began) / _SHARE_OF_THE_TIME
