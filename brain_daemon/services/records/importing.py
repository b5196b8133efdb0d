"""`event import`: take in an Open Brane database or an export. Doing so again adds nothing."""

from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from brain_daemon.core import foreign_events, governance
from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnreadableError, UsageError
from brain_daemon.core.events import Event, Kind, NewEvent, moment_or_none
from brain_daemon.core.foreign_events import Row
from brain_daemon.core.governance import Governance
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.core.words import text_hash
from brain_daemon.services.brain import off_loop
from brain_daemon.services.operation import OWNER_ONLY, Call, Line, Operation, Request
from brain_daemon.services.records import tracing
from brain_daemon.sources.event_export import EventExport
from brain_daemon.store import event_log, records, traces
from brain_daemon.store.database import Connection
from brain_daemon.store.foreign_log import ForeignLog
from brain_daemon.store.traces import Item, Trace

_T = TypeVar("_T")
_BATCH = 500
_FAULTS_LISTED = 5
_LINK_TABLES = ("event_edges", "event_relations")
_TABLES = {"events", "event_governance", "event_review_actions", "recall_traces", "recall_items"}


class ImportRequest(Request):
    file: Line


class ImportReply(Data):
    imported: int = 0
    already_here: int = 0
    governed: int = 0
    edges: int = 0
    review_actions: int = 0
    traces: int = 0
    skipped: int = 0
    notices: list[str] = []


def _opened(path: Path) -> ForeignLog | EventExport:
    if not path.is_absolute():
        raise UsageError("file must be an absolute path")
    if not path.is_file():
        raise UnreadableError(f"There is no file {path}.")
    with path.open("rb") as stream:
        is_database = stream.read(16) == b"SQLite format 3\0"
    source = ForeignLog(path) if is_database else EventExport(path)
    if "events" not in source.tables():
        raise UnreadableError(f"{path} has no `events` table.")
    return source


@dataclass
class _Import:
    call: Call
    source: ForeignLog | EventExport
    reply: ImportReply = field(default_factory=ImportReply)
    ours: dict[str, int] = field(default_factory=dict)  # Our id for each of theirs.
    bookkeeping: int = 0
    mended: list[int] = field(default_factory=list)

    async def _batches(
        self, table: str, read: Callable[[Row], _T | None]
    ) -> AsyncIterator[list[tuple[Row, _T]]]:
        def readable() -> Iterator[tuple[Row, _T]]:
            for row in self.source.rows(table):
                try:
                    if "fault" in row and "source" not in row:
                        raise UnreadableError(row["fault"])
                    if (item := read(row)) is not None:
                        yield row, item
                except UnreadableError as error:
                    self.reply.skipped += 1
                    which = f", id {row['id']}" if "id" in row else ""
                    if self.reply.skipped <= _FAULTS_LISTED:
                        self.reply.notices.append(f"Skipped in {table}{which}: {error}")

        rows = readable()
        while batch := await off_loop(lambda: list(islice(rows, _BATCH))):
            yield batch

    async def events(self) -> None:
        brain, reply = self.call.brain, self.reply
        rulings = await off_loop(
            lambda: {str(row.get("event_id")): row for row in self.source.rows("event_governance")}
        )

        def read(row: Row) -> NewEvent | None:
            if foreign_events.is_bookkeeping(row):
                self.bookkeeping += 1
                return None
            return foreign_events.event(row, scan=brain.settings.events.policy != "off")

        async for batch in self._batches("events", read):
            own = await self._exported_from_here([row for row, _ in batch])
            new = [(row, event) for row, event in batch if str(row.get("id")) not in own]
            self.ours |= own
            reply.already_here += len(batch) - len(new)
            appended = await brain.journal.commit(*(event for _, event in new))
            wanted = {}
            for (row, read_as), (event, is_new) in zip(new, appended, strict=True):
                self.ours[str(row.get("id"))] = event.id
                reply.imported += is_new
                reply.already_here += not is_new
                self.mended += [event.id] * foreign_events.is_mended(read_as)
                theirs = row.get("governance") or rulings.get(str(row.get("id")))
                wanted[event.id] = _governance(event, theirs if isinstance(theirs, dict) else {})
            await self._govern(wanted)
            self.call.progress("Importing events", len(self.ours), len(self.ours))

    async def _exported_from_here(self, rows: list[Row]) -> dict[str, int]:
        theirs = {row["id"]: row for row in rows if type(row.get("id")) is int and "channel" in row}
        ours = await self.call.brain.journal.log.read(event_log.by_ids, theirs)
        return {
            str(event.id): event.id
            for event in ours.values()
            if all(
                getattr(event, n) == theirs[event.id].get(n)
                for n in ("ingested_at", "ts", "type", "channel")
            )
        }

    async def _govern(self, wanted: dict[int, Governance]) -> None:
        journal = self.call.brain.journal
        changes = {
            record.id: wanted[record.id]._asdict()
            for record in (await journal.read(records.by_ids, wanted)).values()
            if not record.by_owner and record.governance != wanted[record.id]
        }
        self.reply.governed += len(changes)
        await journal.commit(*[NewEvent(Kind.GOVERNED, {"changes": changes})] * bool(changes))

    async def links(self) -> None:
        journal, seen = self.call.brain.journal, set[object]()
        for table in _LINK_TABLES:
            async for batch in self._batches(
                table, lambda row: foreign_events.link(row, self.ours)
            ):
                starts = {link.from_event_id for _, link in batch}
                known = {old[:3]: old for old in await journal.read(records.links_of, starts)}
                events = []
                for _, link in batch:
                    old = known.get(link[:3])
                    is_theirs = old is None or (
                        old.review_status == "imported" and old[:-1] != link[:-1]
                    )
                    if is_theirs and link[:3] not in seen:
                        events.append(NewEvent(Kind.LINKED, link._asdict()))
                    seen.add(link[:3])
                self.reply.edges += len(await journal.commit(*events))

    async def review_actions(self) -> None:
        def read(row: Row) -> NewEvent | None:
            if (event_id := self.ours.get(str(row.get("event_id")))) is None:
                return None
            said = {name: str(value) for name, value in row.items() if value is not None}
            payload = redact_json(said) | {"event_id": event_id}
            key = f"reviewed:{event_id}:{row.get('id')}"
            return NewEvent(Kind.REVIEWED_ELSEWHERE, payload, dedupe_key=key)

        async for batch in self._batches("event_review_actions", read):
            appended = await self.call.brain.journal.commit(*(event for _, event in batch))
            self.reply.review_actions += sum(is_new for _, is_new in appended)

    async def traces(self) -> None:
        shown: dict[Any, list[tuple[Any, Item]]] = {}
        async for items in self._batches("recall_items", self._item):
            for row, item in items:
                shown.setdefault(row.get("trace_id"), []).append(
                    (str(row.get("rank")).zfill(9), item)
                )
        since = tracing.kept_since(self.call.brain)

        def add(db: Connection, batch: list[tuple[Row, Trace]]) -> int:
            ranked = ((t, sorted(shown.get(r.get("id"), []), key=lambda i: i[0])) for r, t in batch)
            return sum(bool(traces.add(db, t, [item for _, item in some])) for t, some in ranked)

        async for batch in self._batches("recall_traces", lambda row: _trace(row, since)):
            self.reply.traces += await (await tracing.database(self.call.brain)).write(add, batch)

    def _item(self, row: Row) -> Item | None:
        event_id, score = self.ours.get(str(row.get("event_id"))), row.get("similarity")
        used, reason = row.get("used"), row.get("ignored_reason")
        return (
            Item(
                traces.of_event(event_id),
                score if isinstance(score, float) else None,
                None if used is None else bool(used),
                reason and redacted(str(reason))[:80],
            )
            if event_id
            else None
        )


def _governance(event: Event, theirs: Row) -> Governance:
    return governance.imported(governance.at_first(event), theirs)


def _trace(row: Row, since: str) -> Trace | None:
    ts = moment_or_none(row.get("ts"))
    if ts is None or ts < since:
        return None
    agent, session = (row.get(name) and str(row[name]) for name in ("agent", "context_session_id"))
    query = redacted(str(row.get("query")))
    return Trace(
        ts, query, agent or None, session or None, text_hash(f"{row.get('id')}{ts}{query}")
    )


async def _import(call: Call, request: ImportRequest) -> ImportReply:
    run = _Import(call, await off_loop(_opened, Path(request.file)))
    async with call.brain.locks["importing"]:
        for step in (run.events, run.links, run.review_actions, run.traces):
            await step()
    reply = run.reply
    if reply.skipped and not run.ours:
        raise UnreadableError(
            f"{request.file} is neither an events.db nor an export of one. {reply.notices[0]}"
        )
    if run.bookkeeping:
        reply.notices.append(f"Left out {run.bookkeeping:,} events of a brain's own work.")
    if run.mended:
        reply.notices.append(
            f"{len(run.mended):,} events had a time or a payload that could not be read, and "
            f"keep it as text, such as event {run.mended[0]}."
        )
    if others := sorted(set(await off_loop(run.source.tables)) - _TABLES - set(_LINK_TABLES)):
        reply.notices.append(f"Tables that were not imported: {', '.join(others)}.")
    return reply


IMPORT = Operation("import_events", ImportRequest, ImportReply, OWNER_ONLY, _import)
