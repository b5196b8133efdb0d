"""`tune dataset`: preference pairs from the kills and the confirmed findings that are public."""

from pydantic import BaseModel

from brain_daemon.core.evidence import Role
from brain_daemon.core.learning import contest, pairs
from brain_daemon.core.learning.pairs import Lesson, Split
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain
from brain_daemon.models.tuning import adapter
from brain_daemon.services import hearing, indexing, kill_list, ledger, privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import ledger as stored


class Dataset(BaseModel):
    path: str
    kills: int
    findings: int
    private: int  # How many were left out as that.
    train: int
    test: int
    shortfall: str | None  # Why it is too small to train on.


async def lessons(brain: Brain, progress: Progress) -> tuple[list[Lesson], int]:
    """Those that are public, and how many are not."""
    # Only an index that holds the whole vault knows all that is private.
    await indexing.refresh(brain, progress=progress)
    await hearing.catch_up(brain, progress)
    veil = await privacy.veil(brain)
    kills = [kill for kill in await kill_list.in_force(brain) if not kill.is_name]
    findings = [
        belief
        for belief in await ledger.in_role(brain, Role.FINDING)
        if belief.is_valid and not belief.is_only_a_topic and not belief.has_lost
    ]
    public = [
        Lesson(kill.id, redacted(kill.claim), False, redacted(plain(kill.why)))
        for kill in kills
        if not veil.hides_kill(kill)
    ] + [
        Lesson(belief.id, redacted(belief.text), True)
        for belief in findings
        if veil.claims.isdisjoint(wording.id for wording in belief.wordings)
    ]
    return public, len(kills) + len(findings) - len(public)


async def write(brain: Brain, progress: Progress) -> tuple[Dataset, Split]:
    async with brain.locks["pairs"]:
        found, private = await lessons(brain, progress)
        edges = await brain.journal.read(stored.edges_of, [lesson.id for lesson in found])
        split = await off_loop(pairs.split, found, [(edge.claim, edge.other) for edge in edges])
        await off_loop(adapter.write_pairs, brain.home.pairs, split)
    findings = sum(lesson.holds for lesson in found)
    written = Dataset(
        path=str(brain.home.pairs),
        kills=len(found) - findings,
        findings=findings,
        private=private,
        train=len(split.train),
        test=len(split.test),
        shortfall=contest.shortfall(*split),
    )
    return written, split


async def _dataset(call: Call, _: Request) -> Dataset:
    return (await write(call.brain, call.progress))[0]


DATASET = Operation("tune_dataset", Request, Dataset, OWNER_ONLY, _dataset)
