"""Empty the inbox. A file moves last, so a crash at any point leaves it there to be done again.

There are three lanes, so that a text file never waits for a large PDF or a slow server. Links
wait as `.url` files in the home, where a secret in one stays out of the event log.
"""

import importlib
import math
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

import anyio
import structlog

from brain_daemon import files
from brain_daemon.core.errors import BrainError, StoreError, UnavailableError, UnreadableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import fold, text_hash
from brain_daemon.services import filing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.signals import Progress, Topic
from brain_daemon.services.sourcing import Reading
from brain_daemon.sources import formats, links, sniffing
from brain_daemon.sources.document import Distilled, Origin
from brain_daemon.sources.drops import CANARY, Drop, list_drops
from brain_daemon.store import captures
from brain_daemon.store.index import IndexResetError
from brain_daemon.waiting import excused

log = structlog.get_logger()
MAX_ATTEMPTS = 3
VIA = "a file"  # In place of a source's name, which can have no space.
_DRAIN_ROUNDS = 30  # A file that never stops changing must not hold `sync` for ever.
_RETRY_SECONDS = 1.0
_OUTAGE_RETRY_SECONDS = 15.0
# A dead host and no network look the same, so a link cannot wait for ever.
_LINK_PATIENCE_SECONDS = 3 * 24 * 3600
_EMPTY_FILE_PATIENCE = (
    5  # Times the settling time: a program may make a file well before it writes.
)


class Lane(Enum):
    TEXT = "text"
    DOCUMENTS = "documents"
    LINKS = "links"


@dataclass(frozen=True)
class Hold:
    name: str
    reason: str
    until: float
    is_outage: bool  # There is no telling when it ends, so `sync` does not wait for it.


@dataclass
class Holds:
    by_lane: dict[Lane, dict[str, Hold]] = field(
        default_factory=lambda: {lane: {} for lane in Lane}
    )


@dataclass
class Canary:
    """It is read like any drop, and then handed over here in place of being filed."""

    read: Distilled | None = None
    held: str | None = None


async def fetch(brain: Brain, url: str) -> tuple[bytes, Origin]:
    await off_loop(importlib.import_module, "brain_daemon.sources.web")  # Slow, so not on the loop.
    from brain_daemon.sources import web

    with excused(brain.settings.fetch.timeout_seconds):
        return await web.fetch(url, brain.settings.fetch)


async def queue_links(brain: Brain, urls: Sequence[str], domain: str | None) -> None:
    def spool() -> None:
        for url in urls:
            path = brain.home.links / (domain or "") / f"{text_hash(url)[:16]}.url"
            with suppress(FileExistsError):
                files.create(path, links.write_shortcut(url))

    await off_loop(spool)
    brain.signals.announce(Topic.LINKS)


async def waiting_in(brain: Brain, lane: Lane) -> list[Drop]:
    return [drop for drop in await _listed(brain, lane) if drop.name != CANARY]


async def _listed(brain: Brain, lane: Lane) -> list[Drop]:
    if lane is Lane.LINKS:
        return await off_loop(list_drops, brain.home.links)
    drops = await off_loop(list_drops, brain.settings.inbox.path, brain.settings.domain_keywords)
    return [drop for drop in drops if formats.is_quick(drop.name) == (lane is Lane.TEXT)]


async def step(brain: Brain, lane: Lane, progress: Progress, *, only: str = "") -> list[Hold]:
    """Take each file that is ready. Returns what holds the others back."""
    holds = brain.state(Holds).by_lane[lane]
    done = 0
    async with brain.locks[f"inbox {lane.value}"]:
        drops = await _listed(brain, lane)
        not_before = {drop.name: holds[drop.key].until for drop in drops if drop.key in holds}
        while drop := next(
            (
                d
                for d in drops
                if only in ("", d.name) and not_before.get(d.name, 0) <= anyio.current_time()
            ),
            None,
        ):
            progress(f"Capturing {lane.value}", done, done + len(drops))
            if hold := await _settling(brain, lane, drop):
                holds[drop.key], not_before[drop.name] = hold, hold.until
                continue
            not_before[drop.name] = math.inf
            is_the_canary = drop.name == CANARY
            if hold := await (
                _read_the_canary(brain, drop)
                if is_the_canary
                else _attempt(brain, lane, drop, progress)
            ):
                holds[drop.key] = hold
            else:
                # Listed again, so that what was dropped just now does not wait for a whole folder.
                done, drops = done + 1, await _listed(brain, lane)
        for key in holds.keys() - {drop.key for drop in drops}:
            del holds[key]
        if done:
            progress(f"Capturing {lane.value}", done, done)
    return list(holds.values())


async def drain(brain: Brain, progress: Progress) -> None:
    """Until every file is captured, set aside, or held by something that may last."""
    for lane in Lane:
        brain.state(Holds).by_lane[lane].clear()
        for _ in range(_DRAIN_ROUNDS):
            ends = [hold.until for hold in await step(brain, lane, progress) if not hold.is_outage]
            if not ends:
                break
            await anyio.sleep_until(max(ends))


def _hold(name: str, reason: str, seconds: float, *, is_outage: bool = False) -> Hold:
    return Hold(redacted(name), redacted(reason), anyio.current_time() + seconds, is_outage)


async def _settling(brain: Brain, lane: Lane, drop: Drop) -> Hold | None:
    if lane is Lane.LINKS:
        return None
    settle = brain.settings.inbox.settle_seconds
    if await off_loop(drop.is_being_written):
        return _hold(drop.name, "it is still being written", settle / 2, is_outage=True)
    left = settle * (1 if drop.found.st_size else _EMPTY_FILE_PATIENCE) - drop.quiet_seconds
    return _hold(drop.name, "it is settling", left) if left > 0 else None


async def _attempt(brain: Brain, lane: Lane, drop: Drop, progress: Progress) -> Hold | None:
    name = drop.name
    try:
        try:
            if lane is not Lane.LINKS and (kind := await off_loop(_kind_of_source, drop)):
                return await _read_as_a_source(brain, drop, kind, progress)
            data = await off_loop(drop.read, brain.settings.inbox.max_file_mb)
            origin = Origin(name)
            if lane is Lane.LINKS:
                [name] = links.read_shortcut(data).links
                data, origin = await fetch(brain, name)
            return await _file(brain, lane, drop, data, origin)
        except (IndexResetError, StoreError):
            raise
        except UnavailableError as error:
            if (
                lane is not Lane.LINKS
                or drop.quiet_seconds < _LINK_PATIENCE_SECONDS
                or "vault" in brain.problems
            ):
                raise
            return await _set_aside(brain, drop, name, str(error))
        except UnreadableError as error:
            return await _set_aside(brain, drop, name, str(error))
        except BrainError as error:
            return await _count_failure(brain, drop, name, str(error))
    except IndexResetError:
        raise
    except (BrainError, OSError) as error:
        if not await off_loop(drop.is_unchanged):
            return _hold(name, "it changed while it was read", 0)
        return _hold(name, str(error), _OUTAGE_RETRY_SECONDS, is_outage=True)
    except Exception as error:  # A bug that one file triggers must not hold up the others.
        log.exception("drop.crashed", name=redacted(name))
        return await _count_failure(
            brain, drop, name, f"an internal error ({type(error).__name__})"
        )


async def _read_the_canary(brain: Brain, drop: Drop) -> Hold | None:
    canary = brain.state(Canary)
    try:
        data = await off_loop(drop.read, brain.settings.inbox.max_file_mb)
        document = await filing.read(brain, data, Origin(drop.name))
        await off_loop(_remove_if_unchanged, drop)
    except (BrainError, OSError) as error:
        canary.held = str(error)
        return _hold(drop.name, str(error), _OUTAGE_RETRY_SECONDS, is_outage=True)
    canary.read, canary.held = None if isinstance(document, list) else document, None
    return None


def _kind_of_source(drop: Drop) -> str | None:
    """Anything but a plain file that is all here is left for `Drop.read` to refuse."""
    is_plain = stat.S_ISREG(drop.found.st_mode) and not files.is_evicted(drop.found)
    with suppress(PermissionError):
        return sniffing.kind_of(drop.path) if is_plain and drop.found.st_size else None
    return None


async def _read_as_a_source(brain: Brain, drop: Drop, kind: str, progress: Progress) -> Hold | None:
    """It is read where it lies and then moved, so a mailbox may be of any size."""
    reading = Reading(brain, VIA, kind, progress)
    await reading.run(drop.path, {}, {})
    if reading.faults:
        taken = f"only part of it was taken in ({reading.read:,} read): " * bool(reading.read)
        raise UnreadableError(taken + reading.faults[0])
    if not await off_loop(drop.is_unchanged):
        return _hold(drop.name, "it changed while it was read", 0)
    kept = brain.home.originals / drop.key / filing.safe_name(drop.name)
    await off_loop(files.move, drop.path, kept)
    log.info("source.dropped", name=redacted(drop.name), kind=kind, added=reading.added)
    return None


async def _file(brain: Brain, lane: Lane, drop: Drop, data: bytes, origin: Origin) -> Hold | None:
    document = await filing.read(brain, data, origin)
    if not await off_loop(drop.is_unchanged):
        return _hold(drop.name, "it changed while it was read", 0)
    folder, _, rest = drop.name.partition("/")
    known = {fold(name): name for name in brain.settings.domain_keywords}
    domain = (folder if lane is Lane.LINKS else known.get(fold(folder))) if rest else None
    if isinstance(document, list):
        await filing.keep_original(brain, data, origin.name)
        await queue_links(brain, document, domain)
    else:
        await filing.file_note(brain, data, origin, document, domain)
    await off_loop(_remove_if_unchanged, drop)
    return None


def _remove_if_unchanged(drop: Drop) -> None:
    if drop.is_unchanged():
        drop.path.unlink()


async def _count_failure(brain: Brain, drop: Drop, name: str, reason: str) -> Hold | None:
    failure = {"item": drop.key, "reason": redacted(reason)}
    await brain.journal.commit(NewEvent(Kind.DROP_FAILED, failure))
    attempts = await brain.journal.read(captures.failures, drop.key)
    if attempts >= MAX_ATTEMPTS:
        return await _set_aside(brain, drop, name, f"{reason}, {attempts} times")
    return _hold(name, reason, _RETRY_SECONDS * attempts)


async def _set_aside(brain: Brain, drop: Drop, name: str, reason: str) -> Hold | None:
    if not await off_loop(drop.is_unchanged):
        return _hold(name, "it changed while it was read", 0)
    kept_as = str(Path(drop.key, filing.safe_name(drop.name)))
    record = {"kept_as": kept_as, "name": redacted(name), "reason": redacted(reason)}
    await brain.journal.commit(
        NewEvent(
            Kind.DROP_SET_ASIDE, record, dedupe_key=f"aside:{drop.key}:{text_hash(reason)[:8]}"
        )
    )
    await off_loop(files.move, drop.path, brain.home.set_aside / kept_as)
    log.warning("drop.set_aside", **record)
    return None
