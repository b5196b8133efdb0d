"""Replace a capture's extractive summary with the language model's, once there is a model."""

from dataclasses import dataclass, field
from typing import Any

import anyio

from brain_daemon.core.distilling import is_quoted
from brain_daemon.core.encoding import decode
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.features import Feature
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.metering import charged_to
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services import capture_edits, model_care
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.inbox import MAX_ATTEMPTS
from brain_daemon.services.signals import Progress
from brain_daemon.store import captures, event_log, notes
from brain_daemon.store.notes import StoredNote
from brain_daemon.vault import capture_note


@dataclass
class _Tries:
    # So that a capture on which Ollama keeps timing out goes to the back, and stops no other.
    last: dict[str, float] = field(default_factory=dict)


def _item(brain: Brain, capture_id: str) -> str:
    """Failures count for one model only, so choosing another tries the capture again."""
    return f"summary:{brain.settings.models.distil}:{capture_id}"


async def backlog(brain: Brain) -> tuple[list[captures.Capture], list[captures.Capture]]:
    """The captures that wait for a summary, and those on which this model has failed for good."""
    if not brain.settings.inbox.summarise:
        return [], []
    wanting = await brain.journal.read(captures.wanting_summary)
    failures = await brain.index.read(
        lambda db: {c.id: captures.failures(db, _item(brain, c.id)) for c in wanting}
    )
    return (
        [capture for capture in wanting if failures[capture.id] < MAX_ATTEMPTS],
        [capture for capture in wanting if failures[capture.id] >= MAX_ATTEMPTS],
    )


async def why_waiting(brain: Brain) -> str | None:
    return await model_care.why_not_generating(brain, brain.settings.models.distil, by_hand=False)


async def catch_up(brain: Brain, progress: Progress) -> None:
    tries, done = brain.state(_Tries).last, 0
    with brain.reporting("summaries"), charged_to(Feature.SUMMARIES):
        while (waiting := (await backlog(brain))[0]) and await why_waiting(brain) is None:
            progress("Summarising", done, done + len(waiting))
            async with brain.locks["summaries"]:
                capture = min(waiting, key=lambda capture: tries.get(capture.id, 0))
                tries[capture.id] = anyio.current_time()
                await _summarise(brain, capture)
                del tries[capture.id]
            done += 1


async def _summarise(brain: Brain, capture: captures.Capture) -> None:
    copies = await brain.index.read(notes.by_capture, capture.id)
    if not copies:
        return
    key = f"summary:{capture.event_id}"
    logged = await brain.journal.log.read(event_log.by_key, key)
    try:
        written = logged.payload if logged else await _generate(brain, capture.id, copies[0])
    except BadReplyError as error:
        failure = {"item": _item(brain, capture.id), "reason": str(error)}
        await brain.journal.commit(NewEvent(Kind.DROP_FAILED, failure))
        return
    await brain.journal.commit(NewEvent(Kind.CAPTURE_SUMMARISED, written, dedupe_key=key))
    credit = f"by {written['model']}" + ("" if written["whole"] else ", from the opening only")
    await capture_edits.edit(
        brain,
        copies[0],
        lambda text: capture_note.with_summary(text, credit, written["summary"], written["claims"]),
    )
    await brain.journal.commit(NewEvent(Kind.CAPTURE_DISTILLED, {"id": capture.id}))


async def _generate(brain: Brain, capture_id: str, note: StoredNote) -> dict[str, Any]:
    path, model = brain.vault.root / note.path, brain.settings.models.distil
    text = await off_loop(lambda: capture_note.full_text(decode(path.read_bytes()).text))
    prompt, whole = await off_loop(prompts.distil, note.title, text, brain.settings.ollama.num_ctx)
    reply = await brain.models.ollama.generate(model, prompt, prompts.Summary, Priority.BACKGROUND)
    quoted = await off_loop(lambda: [s for s in reply.statements if is_quoted(s.quote, text)])
    return {
        "id": capture_id,
        "model": model,
        "whole": whole,
        "summary": redacted(reply.summary),
        "claims": {redacted(statement.claim): redacted(statement.quote) for statement in quoted},
    }
