"""`tune dataset`: preference pairs from the kills and the confirmed findings that are public."""

from brain_daemon.core import neighbours, relations
from brain_daemon.core.data import Data
from brain_daemon.core.evidence import Role
from brain_daemon.core.learning import contest, pairs
from brain_daemon.core.learning.pairs import Lesson, Split
from brain_daemon.core.secrets import redacted
from brain_daemon.core.sentences import sentences
from brain_daemon.core.wording import plain
from brain_daemon.models.tuning import adapter
from brain_daemon.services import hearing, indexing, kill_list, ledger, privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.judging import Judging
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import ledger as stored

# Cosines under the built-in embedder. Between the two, the judge decides.
_MAY_BE_TWINS, _SURELY_TWINS = 0.3, 0.75
_NEIGHBOURS = 3
_NAMED = "This is a good idea: "  # For a kill such as "Martingale", which states nothing.


class Dataset(Data):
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
    kills = await kill_list.in_force(brain)
    findings = [
        belief
        for belief in await ledger.in_role(brain, Role.FINDING)
        if belief.is_valid and not belief.is_only_a_topic and not belief.has_lost
    ]
    public = [
        Lesson(
            kill.id, _NAMED * kill.is_name + redacted(kill.claim), False, redacted(plain(kill.why))
        )
        for kill in kills
        if not veil.hides_kill(kill) and not any(map(veil.hides_claim, sentences(kill.why)))
    ] + [
        Lesson(belief.id, redacted(belief.text), True)
        for belief in findings
        if veil.claims.isdisjoint(wording.id for wording in belief.wordings)
    ]
    return public, len(kills) + len(findings) - len(public)


async def _twins(brain: Brain, found: list[Lesson], progress: Progress) -> list[tuple[str, str]]:
    """Claims that say the same in other words. The ledger never compares two kills."""
    if brain.models.why_no_judge or not found:
        return []
    rows = await brain.models.built_in.sentences([lesson.claim for lesson in found])
    close = await off_loop(neighbours.nearest, rows, rows, _MAY_BE_TWINS, 1 + _NEIGHBOURS)
    judging, ties = Judging(brain), []
    for done, (ours, near) in enumerate(zip(found, close, strict=True)):
        progress("Looking for rewordings", done, len(found))
        for theirs, cosine in ((found[row], cosine) for row, cosine in near if row != done):
            if cosine >= _SURELY_TWINS or relations.is_likely(
                (await judging.read([(ours.claim, theirs.claim)]))[0]
            ):
                ties.append((ours.id, theirs.id))
    return ties


async def write(brain: Brain, progress: Progress) -> tuple[Dataset, Split]:
    async with brain.locks["pairs"]:
        found, private = await lessons(brain, progress)
        edges = await brain.journal.read(stored.edges_of, [lesson.id for lesson in found])
        ties = [(edge.claim, edge.other) for edge in edges] + await _twins(brain, found, progress)
        split = await off_loop(pairs.split, found, ties)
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
