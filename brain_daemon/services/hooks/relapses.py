"""The kill check for the hooks: it has a deadline, and it remembers each Claude Code session.

A check that misses its deadline is finished in the background, and told at the session's next
hook. A warning that the owner has overruled is not given again in that session.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from brain_daemon.core import hook_wording
from brain_daemon.core.errors import StoreError, UnavailableError
from brain_daemon.core.features import Feature
from brain_daemon.core.hook_wording import Subject
from brain_daemon.core.kills import Kill
from brain_daemon.core.relapse import wording
from brain_daemon.core.relapse.decision import Scored
from brain_daemon.core.relapse.entries import describe
from brain_daemon.core.words import normalise_claim
from brain_daemon.metering import charged_to
from brain_daemon.models.architecture import RELAPSE_ADAPTER
from brain_daemon.services import kill_check, matching
from brain_daemon.services.brain import Brain
from brain_daemon.services.matching import Search
from brain_daemon.services.signals import Topic

_WORDINGS_TRIED = 3
_SESSIONS_KEPT, _CHECKS_KEPT = 100, 20


@dataclass
class _Check:
    subject: Subject
    search: Search
    is_running: bool = True  # A hook or the background has it now.
    has_ended: bool = False
    told: set[str] = field(default_factory=set)  # The ids of kills.
    logged: set[str] = field(default_factory=set)


@dataclass
class _Session:
    checks: list[_Check] = field(default_factory=list)  # Unfinished, or not yet told.
    notices: list[str] = field(default_factory=list)  # Not yet told.
    failures: set[str] = field(default_factory=set)  # Told already.
    asked: dict[str, list[Scored]] = field(default_factory=dict)  # By the tool's call.
    overruled: list[Scored] = field(default_factory=list)
    warned_words: set[tuple[str, str]] = field(default_factory=set)  # A kill, and a passage.

    def has_overruled(self, found: Scored) -> bool:
        """To let a doubtful match through says nothing of a sure one."""
        return any(
            one.kill.id == found.kill.id and one.is_sure >= found.is_sure for one in self.overruled
        )


@dataclass
class _Memory:
    sessions: dict[str, _Session] = field(default_factory=dict)  # The last used comes last.
    is_warming_wanted: bool = False


class News(NamedTuple):
    warnings: list[str]  # About this hook's own text.
    late: list[str]  # About earlier texts, whose checks have got further since.
    matches: list[Scored]  # What `warnings` tell of.
    unfinished: str  # Says so, if this text's check goes on in the background.


def session(brain: Brain, name: str) -> _Session:
    sessions = brain.state(_Memory).sessions
    sessions[name] = found = sessions.pop(name, None) or _Session()
    if len(sessions) > _SESSIONS_KEPT:
        del sessions[next(iter(sessions))]
    return found


def keep_warm(brain: Brain) -> None:
    brain.models.judge.keep_for(60 * brain.settings.agents.warm_minutes)
    if not brain.models.judge.is_warm:
        brain.state(_Memory).is_warming_wanted = True
        brain.signals.announce(Topic.HOOKS)


async def warm_up(brain: Brain) -> None:
    """Load both models, and embed the kills."""
    models, kills = brain.models, brain.journal.kills.in_force
    if models.why_no_judge:
        return
    with brain.reporting("warming the judge"), charged_to(Feature.HOOKS):
        async with anyio.create_task_group() as group:

            async def embed() -> None:
                with suppress(UnavailableError):  # The check itself will say so.
                    await models.nominator.embed([describe(k).text for k in kills] or ["a"])

            async def load() -> None:
                with brain.reporting("loading the judge"):
                    await models.judge.read([("It is warm.", "It is not cold.")], RELAPSE_ADAPTER)

            group.start_soon(embed)
            group.start_soon(load)


async def work_in_the_background(brain: Brain) -> None:
    """Warm the models if a hook wanted that, and finish the checks that missed their deadline."""
    memory = brain.state(_Memory)
    if memory.is_warming_wanted:
        memory.is_warming_wanted = False
        await warm_up(brain)
    for check in [check for known in memory.sessions.values() for check in known.checks]:
        if not check.is_running and not check.has_ended:
            with charged_to(Feature.HOOKS):
                await _run(check)
            await _log(brain, check)


async def _run(check: _Check) -> None:
    check.is_running = True
    try:
        await check.search.run_or_go_by_wording()
        check.has_ended = True
    finally:
        check.is_running = False


async def _log(brain: Brain, check: _Check) -> None:
    new = [one for one in check.search.matches if one.kill.id not in check.logged]
    check.logged.update(one.kill.id for one in new)
    with suppress(StoreError):  # A full disk must not cost the owner the warning.
        await kill_check.log_catches(brain, new, "hook")


async def start(
    brain: Brain, name: str, subject: Subject, text: str, kills: Sequence[Kill], deadline: float
) -> _Check:
    """Check a text until the deadline, and leave the rest to the background."""
    search = Search(brain.models, text, kills, most_judged=matching.WHILE_SOMEONE_WAITS)
    known, check = session(brain, name), _Check(subject, search)
    known.checks.append(check)
    if len(known.checks) > _CHECKS_KEPT:
        known.notices.append(hook_wording.incomplete(known.checks.pop(0).subject))
    with anyio.CancelScope(deadline=deadline):
        await _run(check)
    if not check.has_ended:
        brain.signals.announce(Topic.HOOKS)
    await _log(brain, check)
    return check


async def wait_for_earlier(brain: Brain, name: str, deadline: float) -> None:
    with anyio.CancelScope(deadline=deadline):
        while not all(check.has_ended for check in session(brain, name).checks):  # noqa: ASYNC110
            await anyio.sleep(0.05)


def take_news(brain: Brain, name: str, kills: Sequence[Kill], own: _Check | None = None) -> News:
    """Return what the session has not been told yet, which from now on it has."""
    known, public = session(brain, name), {kill.id for kill in kills}
    warnings, late, named = list[str](), known.notices[:], list[Scored]()
    for check in known.checks:
        new = [
            one
            for one in check.search.matches
            if one.kill.id in public - check.told
            and not known.has_overruled(one)
            and not _is_insisted_on(known, check, one)
        ]
        check.told.update(one.kill.id for one in check.search.matches)
        lines = hook_wording.relapses(check.subject, new, is_late=check is not own)
        late += _shortfall(known, check)
        if check is own:
            warnings, named = lines, new
        else:
            late += lines
    known.checks, known.notices = [check for check in known.checks if not check.has_ended], []
    if own is None or own.has_ended:
        return News(warnings, late, named, "")
    unjudged = [one for one in _by_wording(own) if not known.has_overruled(one)][: not named]
    warnings += [hook_wording.unjudged(own.subject, one.kill) for one in unjudged]
    return News(warnings, late, named + unjudged, hook_wording.unfinished(own.subject))


def _shortfall(known: _Session, check: _Check) -> list[str]:
    """Say if a check ended without reading everything. A missing judge is told once a session."""
    failure = check.search.failure
    if failure and failure not in known.failures:
        known.failures.add(failure)
        return [kill_check.wording_notice(failure)]
    is_cut_short = check.has_ended and not check.search.is_complete
    return [hook_wording.incomplete(check.subject)] * is_cut_short


def _is_insisted_on(known: _Session, check: _Check, found: Scored) -> bool:
    """To send the very words again, after a warning, is to overrule it for those words."""
    said = found.kill.id, normalise_claim(found.passage.context)
    if check.subject != Subject.PROMPT:
        return False
    was_warned = said in known.warned_words
    known.warned_words.add(said)
    return was_warned


def _by_wording(check: _Check) -> list[Scored]:
    """Return the unjudged candidates that state a killed belief in its own words."""
    closest = check.search.waiting[:_WORDINGS_TRIED]
    return [one for c in closest for one in wording.scored([c.passage], [c.kill]) if one.is_sure]
