"""The daily scan for decisions that another domain's findings undercut."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from brain_daemon.core import neighbours
from brain_daemon.core.data import Data
from brain_daemon.core.errors import UnavailableError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.learning import tensions
from brain_daemon.core.learning.tensions import Pattern, Side
from brain_daemon.core.proposals import Decision, Matter, Proposal, Record, proposal_id
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import fold, one_line
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services import hearing, model_care, proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.judging import Judging
from brain_daemon.services.learning import sides
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, proposals

_NEIGHBOURS = 3
_RELATED_COSINE = 0.3
_JUDGED_A_SCAN, _ASKED_A_SCAN = 200, 10
_SHORTEST_QUOTE = 8


class _Pairing(NamedTuple):
    cosine: float
    decision: Side
    lesson: Side

    @property
    def id(self) -> str:
        return proposal_id(Matter.TENSION, self.decision.id, self.lesson.id)


async def _records(brain: Brain) -> dict[Pattern, Record]:
    made = await brain.journal.read(proposals.ever_made, Matter.TENSION)
    decided = await brain.journal.read(proposals.decisions)
    counts = Counter(
        (made[i].subject["pattern"], decided[i].decision) for i in made if i in decided
    )
    return {p: Record(counts[p, Decision.APPROVED], counts[p, Decision.REJECTED]) for p in Pattern}


async def _pairings(
    brain: Brain, decisions: Sequence[Side], lessons: Sequence[Side]
) -> list[_Pairing]:
    """The closest first."""
    if not decisions or not lessons:
        return []
    ours, theirs = [
        await brain.models.built_in.sentences([side.quote for side in side_by_side])
        for side_by_side in (decisions, lessons)
    ]
    close = await off_loop(neighbours.nearest, ours, theirs, _RELATED_COSINE, 10 * _NEIGHBOURS)
    found = []
    for decision, near in zip(decisions, close, strict=True):
        paired = (_Pairing(cosine, decision, lessons[row]) for row, cosine in near)
        found += [one for one in paired if tensions.are_apart(decision, one.lesson)][:_NEIGHBOURS]
    return sorted(found, reverse=True)


async def _by_judge(brain: Brain, decision: Side, lesson: Side) -> Pattern | None:
    practice = tensions.shared_practice(decision.quote, lesson.quote)
    if practice is None:
        return None
    readings = await Judging(brain).read([(lesson.quote, p) for p in tensions.probes(practice)])
    return tensions.pattern(decision.quote, practice, readings, is_killed=lesson.is_killed)


async def _by_model(brain: Brain, pairing: _Pairing) -> str | None:
    """Its reason, if it can quote both sides."""
    _, decision, lesson = pairing
    prompt = prompts.tension(decision.quote, lesson.quote, is_disproven=lesson.is_killed)
    try:
        reply = await brain.models.ollama.generate(
            brain.settings.models.reason, prompt, prompts.Tension, Priority.BACKGROUND
        )
    except BadReplyError:
        return None
    quotes = ((reply.decision_quote, decision), (reply.finding_quote, lesson))
    is_grounded = all(
        len(q) >= _SHORTEST_QUOTE and fold(q) in fold(side.quote) for q, side in quotes
    )
    return one_line(redacted(reply.reasoning)) if reply.undercuts and is_grounded else None


def _proposal(pairing: _Pairing, pattern: Pattern, reason: str = "") -> Proposal:
    cosine, decision, lesson = pairing
    kind = "killed belief" if lesson.is_killed else "finding"
    return Proposal(
        pairing.id,
        Matter.TENSION,
        f"A decision in {decision.domain} may be undercut by a {kind} in {lesson.domain}",
        [
            f'decision: "{decision.quote}" ({decision.source})',
            f'{kind}: "{lesson.quote}" ({lesson.source})',
            f"kind: {pattern}" + f": {reason}" * bool(reason),
        ],
        claims=[] if lesson.is_killed else [lesson.id],
        # Private, since either side may be, or become so.
        subject={"pattern": pattern, "sides": [decision.id, lesson.id], "is_private": True},
        weight=round(cosine, 3),
    )


async def run(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    if why := brain.models.why_no_judge:
        return {"proposed": [], "notices": [f"Nothing was examined: {why}."]}
    await hearing.require_current(brain, progress)
    decisions, lessons = await sides.decisions(brain), await sides.lessons(brain)
    muted = {p for p, record in (await _records(brain)).items() if tensions.is_muted(record)}
    made = await brain.journal.read(proposals.ever_made, Matter.TENSION)
    present = {side.id for side in (*decisions, *lessons)}
    waiting = [
        item
        for item in (await proposing.undecided(brain, Matter.TENSION)).values()
        if item.subject["pattern"] not in muted and present.issuperset(item.subject["sides"])
    ]
    # Unrated ones do not pile up.
    room = max(
        0, min(brain.settings.tensions.most, 3 * brain.settings.tensions.most - len(waiting))
    )
    fresh = [one for one in await _pairings(brain, decisions, lessons) if one.id not in made]
    scan = _Scan(brain, muted, room, await _cleared(brain))
    if not room:
        scan.notices.append(f"Nothing new was examined: {len(waiting)} wait for you to rate them.")
    await scan.judge(fresh, progress)
    if Pattern.BY_MODEL not in muted:
        await scan.ask_the_model(fresh, progress, by_hand=by_hand)
    await proposing.keep_only(brain, Matter.TENSION, [*waiting, *scan.found])
    if any(scan.newly_cleared.values()):
        await brain.journal.commit(NewEvent(Kind.TENSIONS_SOUGHT, scan.newly_cleared))
    return {
        "decisions": len(decisions),
        "findings_and_kills": len(lessons),
        "pairs_examined": scan.examined,
        "proposed": [{"id": item.id, "summary": item.summary} for item in scan.found],
        "notices": scan.notices,
    }


async def _cleared(brain: Brain) -> dict[str, set[str]]:
    """The pairs in which the judge, and the model, have seen nothing. Neither is asked again."""
    events = await brain.journal.log.read(event_log.replay, [Kind.TENSIONS_SOUGHT])
    return {
        by: {pair for event in events for pair in event.payload[by]} for by in ("judge", "model")
    }


class _Scan:
    def __init__(
        self, brain: Brain, muted: set[Pattern], room: int, cleared: dict[str, set[str]]
    ) -> None:
        self._brain, self._muted, self._room, self._cleared = brain, muted, room, cleared
        self.found: list[Proposal] = []
        self.newly_cleared: dict[str, list[str]] = {by: [] for by in cleared}
        self.notices: list[str] = []
        self.examined = 0

    async def judge(self, pairings: Sequence[_Pairing], progress: Progress) -> None:
        due = [one for one in pairings if one.id not in self._cleared["judge"]][:_JUDGED_A_SCAN]
        for done, one in enumerate(due):
            if len(self.found) >= self._room:
                return
            progress("Looking for tensions", done, len(due))
            pattern, self.examined = await _by_judge(self._brain, *one[1:]), self.examined + 1
            if pattern is None:
                self.newly_cleared["judge"].append(one.id)
                self._cleared["judge"].add(one.id)
            elif pattern not in self._muted:
                self.found.append(_proposal(one, pattern))

    async def ask_the_model(
        self, pairings: Sequence[_Pairing], progress: Progress, *, by_hand: bool
    ) -> None:
        left = self._cleared["judge"] - self._cleared["model"]
        due, model = [one for one in pairings if one.id in left], self._brain.settings.models.reason
        for done, one in enumerate(due[:_ASKED_A_SCAN]):
            if len(self.found) >= self._room:
                return
            progress("Asking the model about tensions", done, min(len(due), _ASKED_A_SCAN))
            try:
                if why := await model_care.why_not_generating(self._brain, model, by_hand=by_hand):
                    raise UnavailableError(why)
                reason = await _by_model(self._brain, one)
            except UnavailableError as error:
                self.notices.append(f"Pairs that wait for the model: {len(due) - done}. {error}.")
                return
            if reason is None:
                self.newly_cleared["model"].append(one.id)
            else:
                self.found.append(_proposal(one, Pattern.BY_MODEL, reason))


class KindRow(Data):
    kind: str
    useful: int
    not_useful: int
    is_muted: bool


class Kinds(Data):
    enabled: bool
    waiting: int
    kinds: list[KindRow]


async def _kinds(call: Call, _: Request) -> Kinds:
    rows = [
        KindRow(kind=kind, useful=r.approved, not_useful=r.rejected, is_muted=tensions.is_muted(r))
        for kind, r in (await _records(call.brain)).items()
    ]
    waiting = len(await proposing.undecided(call.brain, Matter.TENSION))
    return Kinds(enabled=call.brain.settings.tensions.enabled, waiting=waiting, kinds=rows)


KINDS = Operation("tensions", Request, Kinds, OWNER_ONLY, _kinds)
