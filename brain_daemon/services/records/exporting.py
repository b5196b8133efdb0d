"""`event export`: the log a page at a time, each outside event with its governance and links."""

from dataclasses import asdict
from typing import Any

from pydantic import Field

from brain_daemon.core.data import Data
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation
from brain_daemon.services.records.recording import Filtered
from brain_daemon.store import event_log, records


class ExportRequest(Filtered):
    after: int = Field(0, ge=0, lt=2**63)
    limit: int = Field(2000, ge=1, le=100_000)


class ExportReply(Data):
    events: list[dict[str, Any]]


async def _export(call: Call, request: ExportRequest) -> ExportReply:
    journal = call.brain.journal
    page = await journal.log.read(event_log.page, request.filters, request.after, request.limit)
    rows = {event.id: asdict(event) for event in page}
    for record in (await journal.read(records.by_ids, rows)).values():
        rows[record.id] |= {"governance": record.governance._asdict(), "edges": []}
    for link in await journal.read(records.links_of, rows):
        if link.from_event_id in rows:
            rows[link.from_event_id]["edges"].append(link._asdict())
    return ExportReply(events=list(rows.values()))


EXPORT = Operation("export_events", ExportRequest, ExportReply, OWNER_ONLY, _export)
