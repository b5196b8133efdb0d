"""Ask the language model about material that is on the matter, and that no rule could read."""

from collections.abc import Sequence
from typing import Any

from brain_daemon.core.queueing import Priority
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.finding import Finding, Outcome
from brain_daemon.core.world.material import Material
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services.brain import Brain
from brain_daemon.services.nightly.stated import Stated

_SHOWN = 4
_SHORTEST_QUOTE_WORDS = 3


def kept(line: Stated, related: Sequence[Material]) -> dict[str, Any] | None:
    """The last opinion, while nothing newer has come."""
    last = line.last.get("opinion")
    return last if last and last["on"] == [one.id for one in related[-_SHOWN:]] else None


async def ask(brain: Brain, line: Stated, related: Sequence[Material]) -> dict[str, Any]:
    model, newest = brain.settings.models.reason, list(reversed(related[-_SHOWN:]))
    statement = {"note": line.matter.title, "written": line.since[:10], "line": line.matter.text}
    sources = [
        {"is": one.described, "from": one.speaker, "subject": one.subject, "text": one.text}
        for one in newest
    ]
    prompt, shown = prompts.truth(statement, sources, brain.settings.ollama.num_ctx)
    reply = await brain.models.ollama.generate(model, prompt, prompts.Truth, Priority.BACKGROUND)
    opinion = {"on": [one.id for one in related[-_SHOWN:]], "model": model, "said": reply.outcome}
    if Outcome(reply.outcome) == Outcome.NO_EVIDENCE:
        return opinion
    if not 1 <= reply.source <= shown:
        raise BadReplyError(f"{model} cited a source that it was not shown")
    source = newest[reply.source - 1]
    if len(reply.quote.split()) < _SHORTEST_QUOTE_WORDS or not source.holds(reply.quote):
        raise BadReplyError(f"{model} gave a quote that is not in the source")
    return opinion | {"event": source.id, "quote": " ".join(reply.quote.split())}


def finding(opinion: dict[str, Any], related: Sequence[Material]) -> Finding | None:
    change = Change.OUTDATED if opinion["said"] == Outcome.BEHIND else None
    cited = (one for one in related if one.id == opinion.get("event"))
    return next((Finding(one, opinion["quote"], change) for one in cited), None)
