"""`truth`: how the last check found each statement."""

from collections import Counter
from typing import Any

from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind
from brain_daemon.core.proposals import Proposal
from brain_daemon.core.world.finding import News, Outcome
from brain_daemon.services import indexing
from brain_daemon.services.nightly import stated
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.store import event_log

_HISTORY = 30


def correction_row(item: Proposal, *, is_applied: bool) -> dict[str, Any]:
    about = item.subject
    return {
        "id": item.id,
        "summary": item.summary,
        "now": str(News(**about["news"])),
        **{name: about[name] for name in ("source", "event", "quote")},
        "notes": about["paths"],
        "applied": is_applied,
    }


class TruthRequest(Request):
    outcome: Outcome | None = None


class StatementRow(Data):
    path: str
    line: str
    outcome: Outcome = Outcome.UNCHECKED
    reason: str | None = None  # What is so now, or why it is unchecked.
    source: str | None = None
    event: int | None = None
    quote: str | None = None


class TruthReply(Data):
    checked: str | None
    counts: dict[str, int]
    statements: list[StatementRow]
    history: list[dict[str, Any]]
    notices: list[str]


class Checks(Data):
    history: list[dict[str, Any]]


async def _checks(call: Call, _: Request) -> Checks:
    runs = await call.brain.journal.log.read(event_log.last_few, Kind.TRUTH_CHECKED, _HISTORY)
    return Checks(history=[{"ts": run.ts, **run.payload} for run in runs])


async def _truth(call: Call, request: TruthRequest) -> TruthReply:
    brain = call.brain
    notices = await indexing.ensure_current(brain, call.progress)
    runs = (await _checks(call, Request())).history
    rows = [
        StatementRow.model_validate(
            (line.last or {"reason": "it is newer than the last check"})
            | {"path": line.path, "line": line.matter.statement.text}
        )
        for line in await stated.current(brain)
    ]
    counts = Counter(row.outcome for row in rows)
    return TruthReply(
        checked=runs[0]["ts"] if runs else None,
        counts={outcome.name.lower(): counts[outcome] for outcome in Outcome},
        statements=[row for row in rows if request.outcome in (None, row.outcome)],
        history=runs,
        notices=notices,
    )


CHECKS = Operation("truth_checks", Request, Checks, OWNER_ONLY, _checks)
TRUTH = Operation("truth", TruthRequest, TruthReply, OWNER_ONLY, _truth)
