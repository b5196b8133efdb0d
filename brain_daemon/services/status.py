"""`status`: what the brain holds, what waits, and what is wrong."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from brain_daemon import __version__, incidents
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, StoreError
from brain_daemon.core.events import timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.home import Home
from brain_daemon.hook_files import HookFiles
from brain_daemon.models.catalog import JUDGE
from brain_daemon.models.suite import KEYWORD_MODE
from brain_daemon.services import (
    backups,
    comparing,
    inbox,
    jobs,
    kill_list,
    own_lists,
    proposing,
    screening,
    sources,
    summarising,
)
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.browsing.opening import Door
from brain_daemon.services.health.summary import Kept
from brain_daemon.services.hooks import crashes
from brain_daemon.services.indexing import Scans
from brain_daemon.services.jobs import JobState
from brain_daemon.services.kill_list import KillFile
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.oversight import standing as oversight
from brain_daemon.services.oversight.standing import Bot
from brain_daemon.services.records import searching
from brain_daemon.store import captures, event_log, ledger, notes, verdicts, witnesses

_RECENT_CAPTURES = 5
_SLOW_REPLY_SECONDS = 60
_NOTE_PROBLEMS_LISTED = 10


class Counts(Data):
    notes: int = 0
    chunks: int = 0
    embedded: int = 0
    events: int = 0
    kills: int = 0
    captures: int = 0
    verdicts: int = 0
    claims: int = 0  # Valid or not.
    review: int = 0
    not_understood: int = 0


class Waiting(Data):
    what: str
    count: int
    reason: str


class SetAside(Data):
    name: str
    reason: str
    path: str
    ts: str


class Standing(Data):
    """The part of the status that `sync` and `rebuild` answer with."""

    counts: Counts = Counts()
    waiting: list[Waiting] = []
    set_aside: list[SetAside] = []
    problems: list[str] = []


class Worker(Data):
    name: str
    state: str
    restarts: int
    backlog: int
    doing: str | None
    last_progress: str | None
    last_error: str | None


class Captured(Data):
    name: str
    path: str
    ts: str


class Incident(Data):
    kind: str
    what: str
    ts: str
    times: int


class Status(Standing):
    running: bool = False
    pid: int | None = None
    socket: str
    trade_socket: str
    version: str = __version__
    home: str
    vault: str | None = None
    inbox: str | None = None
    workers: list[Worker] = []
    models: dict[str, str] = {}
    bots: list[Bot] = []
    recent_captures: list[Captured] = []
    jobs: list[JobState] = []
    dashboard: str | None = None
    health: str | None = None  # The daemon's last verdict.
    incidents: list[Incident] = []


def recent_incidents(home: Home) -> list[Incident]:
    return [
        Incident(**one._asdict(), ts=timestamp(datetime.fromtimestamp(one.time, UTC)))
        for one in incidents.recent(home)
    ]


async def standing(brain: Brain) -> Standing:
    kills = await kill_list.in_force(brain)
    try:
        await off_loop(brain.vault.require)
    except BrainError as error:
        brain.report("vault", str(error))
    indexed = await brain.index.read(notes.counts)
    unread: list[own_lists.Entry] = []
    with brain.reporting("lists"):
        unread = await own_lists.not_understood(brain)
    counts = Counts(
        **indexed._asdict(),
        events=await brain.journal.log.read(event_log.count),
        kills=len(kills),
        captures=await brain.journal.read(captures.count),
        verdicts=await brain.journal.read(verdicts.count),
        claims=await brain.journal.read(ledger.count),
        review=len((await proposing.queue(brain)).waiting),
        not_understood=len(unread),
    )
    aside = [
        SetAside(
            name=row.name,
            reason=row.reason,
            path=str(brain.home.set_aside / row.kept_as),
            ts=row.ts,
        )
        for row in await brain.journal.read(captures.set_aside)
    ]
    return Standing(
        counts=counts,
        waiting=await _waiting(brain, indexed.chunks - indexed.embedded),
        # Deleting the file, or dropping it again, is how the owner dismisses it.
        set_aside=await off_loop(lambda: [item for item in aside if os.path.lexists(item.path)]),
        problems=await _problems(brain) + list(_unread_lists(unread)),
    )


def _unread_lists(unread: list[own_lists.Entry]) -> Iterator[str]:
    for _, of_one_file in groupby(unread, lambda entry: entry.path):
        first, *rest = of_one_file
        more = f" and {len(rest)} more" if rest else ""
        yield f"{first.place}{more}: not understood, so not in effect. See `brainctl adopt`."


async def _waiting(brain: Brain, unembedded: int) -> list[Waiting]:
    queued = "queued" if brain.workers else "for the daemon, or `brainctl sync`"
    waiting = []
    with brain.reporting("inbox"):
        for lane in inbox.Lane:
            holds = brain.state(inbox.Holds).by_lane[lane]
            drops = await inbox.waiting_in(brain, lane)
            held = [holds[drop.key] for drop in drops if drop.key in holds]
            waiting += [Waiting(what=hold.name, count=1, reason=hold.reason) for hold in held]
            what = f"{lane.value} to capture"
            waiting.append(Waiting(what=what, count=len(drops) - len(held), reason=queued))
    summaries = len((await summarising.backlog(brain))[0])
    backlogs = {
        "notes to index": (brain.state(Scans).backlog, None),
        "passages to embed": (
            unembedded if brain.models.embedder else 0,
            brain.problems.get("embedding"),
        ),
        "events to embed": (await searching.backlog(brain), brain.problems.get("embedding events")),
        "captures from the hooks": (len(await off_loop(HookFiles(brain.home.hooks).spooled)), None),
        "notes to check for killed beliefs": (await screening.backlog(brain), None),
        "notes to read for claims": (await brain.index.read(witnesses.backlog), None),
        "claims to compare": (
            await comparing.backlog(brain),
            brain.models.why_no_judge or brain.problems.get("comparing"),
        ),
        "summaries by a language model": (
            summaries,
            await summarising.why_waiting(brain) if summaries else None,
        ),
    }
    waiting += [
        Waiting(what=what, count=n, reason=why or queued) for what, (n, why) in backlogs.items()
    ]
    return [item for item in waiting if item.count]


async def _problems(brain: Brain) -> list[str]:
    found = [*brain.problems.values(), *brain.state(KillFile).faults]
    found += [files.why_absent for files in brain.models.missing if files.named_folder]
    by_note = brain.state(Scans).unreadable | await brain.index.read(notes.problems)
    found += [f"{path}: {why}" for path, why in list(by_note.items())[:_NOTE_PROBLEMS_LISTED]]
    if len(by_note) > _NOTE_PROBLEMS_LISTED:
        found.append(f"{len(by_note) - _NOTE_PROBLEMS_LISTED} more notes have such problems")
    if failed := (await summarising.backlog(brain))[1]:
        found.append(
            f"{brain.settings.models.distil} gave no usable summary of {len(failed)} captures, "
            f"such as {failed[0].path}. They keep extractive ones until models.distil changes."
        )
    found += await oversight.problems(brain) + await sources.problems(brain)
    if lost := await backups.lost_log(brain):
        found.append(lost.problem)
    found += await off_loop(crashes.problems, HookFiles(brain.home.hooks))
    found += await off_loop(_folder_faults, brain)
    return list(dict.fromkeys(map(redacted, found)))


def _folder_faults(brain: Brain) -> list[str]:
    """A misspelt private folder would protect nothing, and nobody would know."""
    settings, faults = brain.settings, []
    for key, folders in (
        ("privacy", settings.privacy.folders),
        ("mirror", settings.mirror.folders),
    ):
        absent = [
            name for name in folders if name != "live" and not (brain.vault.root / name).exists()
        ]
        faults += [f"{key}.folders names {name}, which is not in the vault." for name in absent]
    if (edited := brain.home.set_aside / "mirror").is_dir() and any(edited.glob("*/*")):
        faults.append(
            f"Copies that were edited in the mirror are kept in {edited}. Delete them when done."
        )
    return faults


def _models(brain: Brain) -> dict[str, str]:
    models, chosen = brain.models, brain.settings.models
    ollama = models.ollama
    embedder = models.embedder.name if models.embedder else f"none: {KEYWORD_MODE}"
    if models.embedder is models.built_in and not models.built_in.files.present:
        embedder = f"none, so search is by keywords: {models.built_in.files.why_absent}"
    judge = f"{JUDGE.repo}, {'loaded' if models.judge.loaded else 'loads on demand'}"
    if models.why_no_judge:
        judge = f"none, so the kill check is by wording: {models.why_no_judge}"
    if not ollama.settings.enabled:
        state = "switched off"
    elif ollama.fault or ollama.installed is None:
        state = ollama.fault or f"not asked yet, at {ollama.address}"
    else:
        lacking = ", ".join(
            m for m in dict.fromkeys([chosen.distil, chosen.reason]) if not ollama.has(m)
        )
        state = f"up at {ollama.address}, {len(ollama.turns)} requests queued"
        if (waited := ollama.turns.seconds_in_flight) > _SLOW_REPLY_SECONDS:
            state += f"; no answer to one for {waited:.0f} s"
        state += f"; lacks {lacking}" if lacking else ""
    return {"embedder": embedder, "judge": judge, "ollama": state}


async def _status(call: Call, _: Request) -> Status:
    brain, summary = call.brain, call.brain.state(Kept).summary
    status = Status(
        running=brain.workers is not None,
        pid=os.getpid() if brain.workers else None,
        socket=str(brain.home.socket),
        trade_socket=str(brain.home.trade_socket),
        home=str(brain.home.root),
        vault=str(brain.settings.vault.path),
        inbox=str(brain.settings.inbox.path),
        workers=[Worker(**worker) for worker in brain.workers()] if brain.workers else [],
        models=_models(brain),
        dashboard=brain.state(Door).address,
        health=summary and summary.verdict,
        incidents=await off_loop(recent_incidents, brain.home),
    )
    try:
        return status.model_copy(update=await _from_the_stores(brain))
    except StoreError as error:
        if brain.workers is None:
            raise
        # A full disk or a damaged log is just when the owner asks.
        known = [f"The counts are not known: {error}", *brain.problems.values()]
        return status.model_copy(update={"problems": list(dict.fromkeys(map(redacted, known)))})


async def _from_the_stores(brain: Brain) -> dict[str, object]:
    recent = await brain.journal.read(captures.recent, _RECENT_CAPTURES)
    return dict(await standing(brain)) | {
        "bots": await oversight.bots(brain),
        "recent_captures": [Captured(name=row.name, path=row.path, ts=row.ts) for row in recent],
        "jobs": await jobs.states(brain),
    }


STATUS = Operation("status", Request, Status, OWNER_ONLY, _status)
