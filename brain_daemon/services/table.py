"""The one table of operations. Every interface goes through `perform`."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.metering import charged_to
from brain_daemon.services import (
    adopting,
    calibration,
    capturing,
    catching_up,
    claims,
    forecasts,
    hypotheses,
    indexing,
    jobs,
    kill_check,
    kill_list,
    pausing,
    promotion,
    recall,
    review,
    rulings,
    sources,
    status,
    upkeep,
)
from brain_daemon.services.agents import events, health, listings, notes, proposals
from brain_daemon.services.browsing import graph, grounds, opening, reading, records
from brain_daemon.services.health import doctor, history, permissions, vitals
from brain_daemon.services.hooks import actions, captures, context
from brain_daemon.services.learning import dataset, drift, serving, tensions, training, worth
from brain_daemon.services.moving import packing
from brain_daemon.services.nightly import amending, briefing, exam, truth_report
from brain_daemon.services.operation import AnyOperation, Call, Caller
from brain_daemon.services.oversight import (
    audit,
    checking,
    gates,
    listing,
    replaying,
    report,
    suggesting,
)
from brain_daemon.services.records import (
    exporting,
    governing,
    importing,
    recording,
    redacting,
    searching,
    tracing,
)
from brain_daemon.store.index import IndexResetError

_DECLARED: list[AnyOperation] = [
    status.STATUS,
    recall.ASK,
    capturing.CAPTURE,
    kill_check.CHECK,
    kill_check.TEACH,
    kill_list.KILL,
    kill_list.REVIVE,
    kill_list.KILLS,
    claims.CLAIMS,
    claims.WHY,
    rulings.VERIFY,
    rulings.DEPRECATE,
    rulings.SUPERSEDE,
    rulings.UNMERGE,
    hypotheses.NEW,
    hypotheses.LIST,
    hypotheses.KILL,
    hypotheses.CONFIRM,
    promotion.SWEEP,
    forecasts.PREDICT,
    forecasts.RESOLVE,
    forecasts.LIST,
    calibration.CALIBRATION,
    review.REVIEW,
    review.DECIDE,
    adopting.ADOPT,
    listing.VERDICTS,
    checking.CHECK_TRADE,
    gates.GATES,
    report.REPORT,
    replaying.REPLAY,
    suggesting.SUGGEST,
    audit.AUDIT,
    recording.RECORD_EVENT,
    recording.QUERY_EVENTS,
    searching.SEARCH,
    governing.SHOW,
    governing.GOVERN,
    governing.LINK,
    governing.DECISIONS,
    redacting.REDACT,
    exporting.EXPORT,
    importing.IMPORT,
    tracing.TRACES,
    captures.EDITS,
    sources.LIST,
    sources.RUN,
    sources.READ_FILE,
    truth_report.TRUTH,
    amending.LIST,
    amending.UNDO,
    exam.RESULTS,
    briefing.BRIEF,
    catching_up.SYNC,
    catching_up.REBUILD,
    jobs.RUN_JOB,
    vitals.HEALTH,
    history.TUNE,
    doctor.DOCTOR,
    permissions.PERMISSIONS,
    packing.BACKUP,
    opening.OPEN,
    opening.GLANCE,
    briefing.LAST,
    truth_report.CHECKS,
    reading.NOTE,
    reading.RECENT,
    reading.IMAGE,
    graph.GRAPH,
    graph.FIND,
    records.KILLS,
    records.COURSE,
    records.SAVINGS,
    grounds.GROUNDS,
    dataset.DATASET,
    training.TRAIN,
    training.COMPARE,
    serving.PROMOTE,
    serving.ROLLBACK,
    serving.LIST,
    drift.DRIFT,
    drift.LABEL,
    tensions.KINDS,
    worth.WORTH,
    pausing.PAUSE,
    pausing.RESUME,
    notes.RECALL,
    notes.READ_NOTE,
    notes.CHECK_KILLED,
    notes.WHY,
    listings.KILLS,
    listings.HYPOTHESES,
    listings.BOTS,
    proposals.REMEMBER,
    proposals.PROPOSE_KILL,
    proposals.PREDICT,
    events.QUERY_EVENTS,
    events.SEMANTIC_SEARCH,
    tracing.REPORT_USAGE,
    health.HEALTH_CHECK,
    context.SESSION_START,
    context.PROMPT,
    context.STOP,
    actions.BEFORE,
    actions.AFTER,
    captures.CAPTURED,
]
OPERATIONS = {operation.name: operation for operation in _DECLARED}


class UnknownOperationError(UsageError):
    pass


async def perform(call: Call, name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    operation = OPERATIONS.get(name)
    if call.caller == Caller.BOT and not (operation and Caller.BOT in operation.callers):
        raise UnknownOperationError("This socket serves only check_trade.")
    if operation is None:
        close = get_close_matches(name, OPERATIONS, 1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(OPERATIONS)}."
        raise UnknownOperationError(f"There is no method {name[:80]!r}. {hint}")
    if call.caller not in operation.callers:
        who = (
            "the owner" if Caller.OWNER in operation.callers else "an agent, through MCP or a hook,"
        )
        raise BrainError(f"Only {who} may call {name}.")
    try:
        request = operation.request.model_validate(params)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or name}: "
            f"{fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise UsageError("; ".join(faults)) from None
    try:
        with charged_to(operation.feature):
            try:
                reply = await operation.handle(call, request)
            except IndexResetError:
                await indexing.refresh(call.brain, progress=call.progress)
                reply = await operation.handle(call, request)
        if operation.needs_upkeep:
            await upkeep.after_a_command(call.brain, call.progress)
    except OSError as error:
        raise BrainError(f"{name} failed: {error}") from error
    dumped: dict[str, Any] = reply.model_dump(mode="json")
    return dumped
