"""The doctor's checks that need the open brain. In a daemon, they run inside it."""

import shlex
from collections.abc import AsyncIterator, Callable
from datetime import timedelta

from brain_daemon import __version__, files
from brain_daemon.core.errors import BrainError, StoreError
from brain_daemon.core.secrets import redacted
from brain_daemon.models.catalog import first_altered_file
from brain_daemon.services import backups, jobs, model_care
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.health import permissions, proof, sentry
from brain_daemon.services.health.checks import Check, Checks, failed, passed, warned
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import unreported
from brain_daemon.settings.schema import BUILT_IN_EMBEDDER
from brain_daemon.store import log_copies
from brain_daemon.store.index import IndexResetError

RESTORE = "brainctl service stop; brainctl restore"
_RESTART = "brainctl service restart"
_ROOMY_BYTES = 1_000_000_000
_BACKUP_IS_OLD = timedelta(3)


async def _daemon(brain: Brain) -> AsyncIterator[Check]:
    if brain.workers is None:
        return
    halted = [worker for worker in brain.workers() if worker["state"] != "running"]
    for worker in halted:
        why = worker["doing"] if worker["state"] == "stuck" else worker["last_error"]
        detail = f"The {worker['name']} worker is {worker['state']}{f' ({why})' if why else ''}."
        yield failed("daemon", detail, f"brainctl service logs; {_RESTART}")
    if not halted:
        yield passed("daemon", f"version {__version__}, {len(brain.workers())} workers running")
    if (pending := brain.problems.get("config", "")).startswith("Restart"):
        yield warned("config", pending, _RESTART)


async def _permissions(brain: Brain) -> AsyncIterator[Check]:
    for check in await off_loop(permissions.check, brain):
        yield check


async def _disk(brain: Brain) -> AsyncIterator[Check]:
    free, fix = files.free_bytes(brain.home.root) or 0, "Free some space: df -h"
    for detail in (full := await off_loop(sentry.full_disks, brain)):
        yield failed("disk", detail, fix)
    if not full:
        detail = f"{free / 1e9:,.1f} GB free"
        yield passed("disk", detail) if free >= _ROOMY_BYTES else warned("disk", detail, fix)


async def _databases(brain: Brain) -> AsyncIterator[Check]:
    try:
        await brain.journal.check()
    except StoreError as error:
        yield failed("databases", str(error), RESTORE)
        return
    if lost := await backups.lost_log(brain):
        yield failed("databases", lost.problem, f"brainctl service stop; {lost.command}")
    try:
        await brain.index.reset_if_deleted()
        await brain.index.check()
    except IndexResetError as error:
        yield warned("databases", f"{error}.", "brainctl sync")
    else:
        yield passed("databases", f"both are sound, with {brain.journal.last_event:,} events")


async def _models(brain: Brain) -> AsyncIterator[Check]:
    models = brain.models
    if models.embedder is None:
        yield passed("models", "none are used, as retrieval.mode is keyword")
        return
    for found in models.needed:
        fetch = "Copy the model there" if found.named_folder else "brainctl sync"
        if not found.present:
            yield failed("models", f"Search is limited: {found.why_absent}.", fetch)
        elif altered := await off_loop(first_altered_file, found.model, found.folder):
            remove = f"rm {shlex.quote(str(altered.resolve()))}"
            yield failed("models", f"{altered} is not the pinned file.", f"{remove}; {fetch}")
        else:
            yield passed("models", f"the {found.model.role} matches its checksums")


async def _ollama(brain: Brain) -> AsyncIterator[Check]:
    """The brain is useful without it, unless it is the embedder."""
    ollama, chosen = brain.models.ollama, brain.settings.models
    embeds = brain.models.embedder is not None and chosen.embed != BUILT_IN_EMBEDDER
    await model_care.probe_ollama(brain)
    if not ollama.settings.enabled and not embeds:
        yield passed("ollama", "switched off")
    elif ollama.installed is None or ollama.fault:
        fix = "ollama serve" if embeds else "ollama serve (or set ollama.enabled = false)"
        why = ollama.fault or "It embeds the notes, and ollama.enabled is false"
        yield (failed if embeds else warned)("ollama", f"{why}.", fix)
    else:
        needed = dict.fromkeys([chosen.distil, chosen.reason, *[chosen.embed] * embeds])
        for model in (lacking := [model for model in needed if not ollama.has(model)]):
            report = failed if model == chosen.embed else warned
            yield report("ollama", f"It lacks {model}.", f"ollama pull {shlex.quote(model)}")
        if not lacking:
            yield passed("ollama", f"up at {ollama.address}, with {', '.join(needed)}")


async def _life(brain: Brain) -> AsyncIterator[Check]:
    found = await proof.check(brain, unreported)
    for failure in found.failures:
        yield failed("canary", failure, "Mend that, then: brainctl job run canary")
    if not found.failures:
        detail = f"it was captured, indexed and recalled; {len(found.stages)} stages reconcile"
        yield passed("canary", detail)
    await proof.record(brain, found)


async def _jobs(brain: Brain) -> AsyncIterator[Check]:
    late = await jobs.overdue(brain) if brain.workers else []
    faults = dict.fromkeys(late, "It is more than an hour overdue.") | {
        name: why for name in jobs.JOBS if (why := brain.problems.get(f"job {name}"))
    }
    for name, why in faults.items():
        if name != "canary":  # It has just been tried afresh.
            report = failed if f"job {name}" in brain.problems else warned
            yield report("jobs", f"{name}: {why}", f"brainctl job run {name}")
    if brain.workers and not faults:
        yield passed("jobs", f"all {len(jobs.scheduled(brain))} are on time")


async def _backups(brain: Brain) -> AsyncIterator[Check]:
    place, fix = backups.folder(brain.home, brain.settings), "brainctl job run backup"
    own = await backups.of_this_log(brain)
    if not own:
        yield warned("backups", "There is none yet. The daemon makes one each night.", fix)
        return
    try:
        await log_copies.verified(own[0].path)
    except StoreError as error:
        yield failed("backups", f"{error}.", f"rm {shlex.quote(str(own[0].path))}; {fix}")
        return
    detail = f"{len(own)} in {place}; the last, of {own[0].made:%Y-%m-%d}, is sound"
    is_old = brain.clock() - own[0].made > _BACKUP_IS_OLD
    yield warned("backups", f"{detail} but old.", fix) if is_old else passed("backups", detail)


_CHECKS: dict[str, Callable[[Brain], AsyncIterator[Check]]] = {
    "daemon": _daemon,
    "permissions": _permissions,
    "disk": _disk,
    "databases": _databases,
    "models": _models,
    "ollama": _ollama,
    "canary": _life,
    "jobs": _jobs,
    "backups": _backups,
}


async def _doctor(call: Call, _: Request) -> Checks:
    found = []
    for done, (name, examine) in enumerate(_CHECKS.items()):
        call.progress(f"Checking the {name}", done, len(_CHECKS))
        try:
            async for check in examine(call.brain):
                found.append(check)  # noqa: PERF401 - what came before a failure stays
        except (BrainError, OSError) as error:
            found.append(failed(name, str(error), "Mend that, then: brainctl doctor"))
    return Checks.of([c.model_copy(update={"detail": redacted(c.detail)}) for c in found])


DOCTOR = Operation("doctor", Request, Checks, OWNER_ONLY, _doctor)
