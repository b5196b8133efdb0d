"""The sources in the config: run those that are due, and say how each stands."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import structlog
from pydantic import Field

from brain_daemon import files
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, StoreError, UnreadableError, UsageError
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import text_hash
from brain_daemon.services import inbox
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.services.sourcing import Reading
from brain_daemon.settings.schema import SourceSettings
from brain_daemon.sources import sniffing
from brain_daemon.sources.items import reason_of
from brain_daemon.store import event_log
from brain_daemon.store.index import IndexResetError

log = structlog.get_logger()
# A run that changes nothing is logged only this often, which is enough to show that it is alive.
_LOGGED_EVERY = timedelta(hours=12)
_OUT_OF_DATE_AFTER = timedelta(days=1)
# An export that nobody renews reads well for ever, so its newest item must be recent too.
_QUIET_DAYS = {"bank": 45, "imap": 30, "imessage": 30, "mail": 30, "whatsapp": 30}
_SOONEST_RETRY = timedelta(minutes=5)
_FAULTS_SHOWN = 5


State = Literal["ok", "failed", "out of date", "not run"]


class _Run(Data):
    read_with: str = ""
    tried: str | None = None
    succeeded: str | None = None
    error: str | None = None
    faults: list[str] = []
    newest: str | None = None
    events: int = 0
    cursor: dict[str, Any] = {}


@dataclass
class _Runs:
    last: dict[str, _Run] = field(default_factory=dict)
    logged_at: dict[str, datetime] = field(default_factory=dict)


def _read_with(source: SourceSettings) -> str:
    return text_hash(source.model_dump_json(exclude={"every_minutes", "quiet_days"}))[:12]


async def _last(brain: Brain, name: str, source: SourceSettings) -> _Run:
    runs = brain.state(_Runs)
    if name not in runs.last:
        if event := await brain.journal.log.read(event_log.latest, Kind.SOURCE_RAN, name):
            runs.logged_at[name] = datetime.fromisoformat(event.ts)
        runs.last.setdefault(name, _Run(**event.payload if event else {}))
    last, read_with = runs.last[name], _read_with(source)
    return last if last.read_with == read_with else _Run(read_with=read_with, events=last.events)


async def run_due(brain: Brain, progress: Progress) -> None:
    for name, source in brain.settings.sources.items():
        last, every = await _last(brain, name, source), timedelta(minutes=source.every_minutes)
        wait = min(every, _SOONEST_RETRY) if last.error else every
        if not last.tried or abs(brain.clock() - datetime.fromisoformat(last.tried)) >= wait:
            await _run(brain, name, source, progress)


async def run_all(brain: Brain, progress: Progress) -> dict[str, Any]:
    added = [await _run(brain, *named, progress) for named in brain.settings.sources.items()]
    failed = sum(row.state == "failed" for row in await rows(brain))
    return {"sources": len(added), "failed": failed, "added": sum(added)}


async def _run(brain: Brain, name: str, source: SourceSettings, progress: Progress) -> int:
    """One that fails stops no other. Returns how many events it added."""
    async with brain.locks[f"source {name}"]:
        last, runs = await _last(brain, name, source), brain.state(_Runs)
        reading = Reading(brain, name, source.kind, progress, source)
        now = brain.clock()
        run = last.model_copy(update={"tried": timestamp(now), "error": None})
        try:
            cursor = await _read(reading, source, last.cursor)
            has_given = reading.read or last.newest or (last.succeeded and last.events)
            if reading.faults and not has_given:
                raise UnreadableError(reading.faults[0])
            run.cursor, run.succeeded, run.faults = cursor, run.tried, _shown(reading.faults)
        except (StoreError, IndexResetError):
            raise
        except (BrainError, OSError) as error:
            run.error = redacted(reason_of(error))
        except Exception as error:
            log.exception("source.crashed", name=name)
            run.error = f"an internal error ({type(error).__name__})"
        run.events += reading.added
        run.newest = max(filter(None, [last.newest, reading.newest]), default=None)
        times = {"tried", "succeeded"}
        is_news = run.model_dump(exclude=times) != last.model_dump(exclude=times)
        if is_news or name not in runs.logged_at or now - runs.logged_at[name] >= _LOGGED_EVERY:
            await brain.journal.commit(NewEvent(Kind.SOURCE_RAN, run.model_dump(), actor=name))
            runs.logged_at[name] = now
        runs.last[name] = run
        return reading.added


def _shown(faults: list[str]) -> list[str]:
    more = len(faults) - _FAULTS_SHOWN
    return [*map(redacted, faults[:_FAULTS_SHOWN]), *[f"and {more:,} more"] * (more > 0)]


async def _read(reading: Reading, source: SourceSettings, cursor: dict[str, Any]) -> dict[str, Any]:
    url = source.location.replace("webcal://", "https://", 1)
    if not url.startswith(("http://", "https://")):
        return await reading.run(source.location, source.options, cursor)
    # Fetched here, behind the same guard and limits as a dropped link.
    data, origin = await inbox.fetch(reading.brain, url)
    copy = reading.brain.home.fetched / reading.name

    def keep() -> None:
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        if not copy.exists() or copy.read_bytes() != data:
            files.replace(copy, data)

    await off_loop(keep)
    return await reading.run(copy, source.options, cursor, replace(origin, url=url))


class SourceRow(Data):
    name: str
    kind: str
    state: State
    newest: str | None
    last_success: str | None
    events: int
    error: str | None
    faults: list[str]
    added: int = 0  # By this call.


async def rows(brain: Brain) -> list[SourceRow]:
    found = []
    for name, source in brain.settings.sources.items():
        last = await _last(brain, name, source)
        shown = last.model_dump(include={"newest", "events", "error", "faults"})
        state = _state(source, last, brain.clock())
        found.append(
            SourceRow(
                **shown, name=name, kind=source.kind, state=state, last_success=last.succeeded
            )
        )
    return found


def _state(source: SourceSettings, last: _Run, now: datetime) -> State:
    if last.error or not last.succeeded:
        return "failed" if last.error else "not run"
    late = _OUT_OF_DATE_AFTER + timedelta(minutes=source.every_minutes)
    quiet = source.quiet_days or _QUIET_DAYS.get(source.kind)
    is_quiet = quiet and (last.newest or "") < timestamp(now - timedelta(quiet))
    return "out of date" if is_quiet or last.succeeded < timestamp(now - late) else "ok"


async def problems(brain: Brain) -> list[str]:
    return [
        f"The source {row.name}: {fault}"
        for row in await rows(brain)
        for fault in filter(None, [row.error, *row.faults[:1]])
    ]


class SourcesReply(Data):
    sources: list[SourceRow]


async def _list(call: Call, _: Request) -> SourcesReply:
    return SourcesReply(sources=await rows(call.brain))


class RunRequest(Request):
    name: Line | None = None


async def _run_now(call: Call, request: RunRequest) -> SourcesReply:
    brain, names = call.brain, call.brain.settings.sources
    if request.name and request.name not in names:
        raise UsageError(
            f"There is no source {request.name!r}. The config has: {', '.join(names) or 'none'}."
        )
    added = {
        name: await _run(brain, name, source, call.progress)
        for name, source in names.items()
        if request.name in (None, name)
    }
    shown = [row for row in await rows(brain) if row.name in added]
    return SourcesReply(
        sources=[row.model_copy(update={"added": added[row.name]}) for row in shown]
    )


class FileRequest(Request):
    file: Line
    kind: Line | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    options: dict[str, str] = Field(default_factory=dict)


class FileReply(Data):
    kind: str
    read: int
    added: int
    notices: list[str]


async def _read_file(call: Call, request: FileRequest) -> FileReply:
    path = Path(request.file)
    if not path.is_absolute():
        raise UsageError("file must be an absolute path")
    options = request.options | ({"date_order": request.date_order} if request.date_order else {})
    try:
        if (kind := request.kind or await off_loop(sniffing.kind_of, path)) is None:
            raise UsageError(
                f"{path} is no kind of source that its name or start shows. Name one with "
                "--kind, or use `brainctl capture` for a document."
            )
        reading = Reading(call.brain, inbox.VIA, kind, call.progress)
        await reading.run(path, options, {})
        if reading.faults and not reading.read:
            raise UnreadableError(reading.faults[0])
    except (UnreadableError, OSError) as error:
        reason = reason_of(error).removeprefix(f"{path}: ")
        raise UnreadableError(redacted(f"Cannot read {path}: {reason}")) from error
    return FileReply(
        kind=kind, read=reading.read, added=reading.added, notices=_shown(reading.faults)
    )


LIST = Operation("sources", Request, SourcesReply, OWNER_ONLY, _list)
RUN = Operation("run_sources", RunRequest, SourcesReply, OWNER_ONLY, _run_now)
READ_FILE = Operation("read_source_file", FileRequest, FileReply, OWNER_ONLY, _read_file)
