"""Proof of life: fly the canary, reconcile the stages, and keep the result."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.services import indexing
from brain_daemon.services.brain import Brain
from brain_daemon.services.health import canary, stages
from brain_daemon.services.health.stages import Stage
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log
from brain_daemon.store.index import IndexResetError

# These always have something to show for their work, and never rightly rest on a backlog.
_MUST_MOVE = ("vectors", "ledger")
_STALLED_AFTER = timedelta(minutes=30)


class Proof(Data):
    ts: str
    failures: list[str]
    stages: list[Stage]


async def last(brain: Brain) -> Proof | None:
    event = await brain.journal.log.read(event_log.latest, Kind.LIFE_PROVED)
    return Proof(ts=event.ts, **event.payload) if event else None


async def has_failed(brain: Brain) -> bool:
    found = await last(brain)
    return bool(found and found.failures)


async def check(brain: Brain, progress: Progress) -> Proof:
    failures, counted = [], []
    try:
        await indexing.ensure_current(brain, progress)
        await canary.fly(brain)
        counted = await stages.reconcile(brain)
    except IndexResetError:
        raise
    except BrainError as error:
        failures.append(redacted(str(error)))
    failures += filter(None, (stage.failure for stage in counted))
    earlier = await last(brain)
    if earlier and brain.workers and indexing.is_whole(brain) and not brain.models.missing:
        failures += _stalled(earlier, counted, brain.clock())
    return Proof(ts=timestamp(brain.clock()), failures=failures, stages=counted)


def _stalled(earlier: Proof, counted: list[Stage], now: datetime) -> Iterator[str]:
    is_long_ago = earlier.ts <= timestamp(now - _STALLED_AFTER)
    for stage in counted:
        failure = (
            f"The {stage.stage} stage has stopped, with {stage.waiting:,} waiting. "
            "See `brainctl status`, then run `brainctl service restart`."
        )
        is_as_it_was = stage.stage in _MUST_MOVE and stage.waiting and stage in earlier.stages
        if is_as_it_was and (is_long_ago or failure in earlier.failures):
            yield failure


async def record(brain: Brain, proof: Proof) -> None:
    """A failure is tried again twice a minute, and is logged only when it is a new one."""
    earlier = await last(brain)
    if not (proof.failures and earlier and earlier.failures == proof.failures):
        await brain.journal.commit(NewEvent(Kind.LIFE_PROVED, proof.model_dump(exclude={"ts"})))


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    await record(brain, proof := await check(brain, progress))
    if proof.failures:
        raise BrainError(" ".join(proof.failures))
    return {"stages": [stage.model_dump() for stage in proof.stages]}
