"""The checks past the rules: recall, the judge and the reasoning model, within a deadline."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from brain_daemon.core import trade_wording, verdicts
from brain_daemon.core.backoff import Breaker
from brain_daemon.core.errors import BrainError
from brain_daemon.core.features import Feature
from brain_daemon.core.queueing import Priority
from brain_daemon.core.secrets import redact_json, redacted
from brain_daemon.core.verdicts import LATER_CHECKS, RAN, Lesson, Opinion, Ruling, Verdict
from brain_daemon.core.words import claim_id, one_line, stems
from brain_daemon.metering import charged_to
from brain_daemon.models import prompts
from brain_daemon.models.ollama import BadReplyError
from brain_daemon.services import ledger, model_care
from brain_daemon.services.brain import Brain
from brain_daemon.services.judging import Judging
from brain_daemon.services.matching import Search
from brain_daemon.services.oversight.desks import Case, Route
from brain_daemon.services.signals import Topic
from brain_daemon.urgency import bystanders_held

_SHOWN = 5
_GROUNDS_CHARS = 400
_RELATED_COSINE = 0.25
# A model that keeps missing its deadline only holds the bot up, and interrupts other work.
_MISSES_BEFORE_A_REST = 3
_REST_SECONDS = 300


@dataclass
class _Pace:
    misses: dict[Route, Breaker] = field(default_factory=dict)
    should_load: bool = False


async def deliberate(
    brain: Brain, case: Case, ruling: Ruling, lessons: Sequence[Lesson], seconds: float
) -> Ruling:
    """Always gives a ruling, which says of each check whether it ran."""
    hearing = _Hearing(brain, case, ruling, anyio.current_time() + seconds)
    with anyio.move_on_after(seconds), bystanders_held(), charged_to(Feature.OVERSIGHT):
        try:
            shown = await hearing.recall(lessons)
        except BrainError as error:
            return ruling.noting(recall=f"failed: {error}").ended("skipped: recall failed")
        await hearing.judge([one for one in lessons if one.is_kill or one in shown])
        if not shown:
            return hearing.ruling.ended("skipped: no entry is related")
        await hearing.ask_the_model(shown)
    cut_off = [name for name in LATER_CHECKS if name not in hearing.ruling.checks][:1]
    return hearing.ruling.noting(**dict.fromkeys(cut_off, "late")).ended("skipped: out of time")


def wants_loading(brain: Brain) -> bool:
    """True once after a miss, in case it was the model's loading that took the time."""
    pace = brain.state(_Pace)
    wanted, pace.should_load = pace.should_load, False
    return wanted


async def load_the_model(brain: Brain) -> None:
    if not (loading := brain.locks["loading the model"]).locked():
        async with loading:
            with suppress(BrainError):
                await brain.models.ollama.load(brain.settings.models.reason)


@dataclass
class _Hearing:
    brain: Brain
    case: Case
    ruling: Ruling
    ends_at: float

    async def recall(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        models, described = self.brain.models, trade_wording.description(self.case.entry)
        if models.why_no_judge:
            said = set(stems(described))
            scores = [float(len(said & set(stems(lesson.claim)))) for lesson in lessons]
        else:
            claims = await models.built_in.sentences([lesson.claim for lesson in lessons])
            premises = [described, *trade_wording.premises(self.case.entry)]
            scores = (claims @ (await models.built_in.now(premises)).T).max(1).tolist()
        ranked = sorted(zip(scores, lessons, strict=True), reverse=True)[: 3 * _SHOWN]
        related = await self._still_held([one for score, one in ranked if score >= _RELATED_COSINE])
        self.ruling = self.ruling.noting(recall=RAN)
        return related[:_SHOWN]

    async def _still_held(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """A finding stays in its file after it is deprecated or killed."""
        claims = {lesson: claim_id(lesson.claim) for lesson in lessons if not lesson.is_kill}
        beliefs = await ledger.by_claim(self.brain, claims.values()) if claims else {}
        retired = {claim for claim, belief in beliefs.items() if not belief.is_valid}
        retired |= {kill.id for kill in self.brain.journal.kills.in_force}
        return [lesson for lesson in lessons if claims.get(lesson) not in retired]

    async def judge(self, lessons: Sequence[Lesson]) -> None:
        state = "late"
        self.brain.models.judge.keep_for(60 * self.brain.settings.oversight.warm_minutes)
        # A judge that is still loading must leave the model some of the time.
        with anyio.move_on_after((self.ends_at - anyio.current_time()) / 2):
            try:
                self.ruling = verdicts.warned(self.ruling, await self._offended(lessons))
                absent = self.brain.models.why_no_judge
                state = f"by wording alone: {absent}" if absent else RAN
            except BrainError as error:
                state = f"failed: {error}"
        self.ruling = self.ruling.noting(judge=state)

    async def _offended(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        models, judging = self.brain.models, Judging(self.brain)
        kills = [k for k in self.brain.journal.kills.in_force if Lesson.of(k) in lessons]
        findings = [lesson for lesson in lessons if not lesson.is_kill and not models.why_no_judge]
        offended = []
        for premise in trade_wording.premises(self.case.entry):
            found = await Search(models, premise, kills).run()
            # A trade's words are the bot's, and mention nothing in passing, as prose may.
            offended += [Lesson.of(o.kill) for o in found if o.is_sure or models.why_no_judge]
            offended += [one for one in findings if await judging.refutes(premise, one.claim)]
        return list(dict.fromkeys(offended))

    async def ask_the_model(self, shown: Sequence[Lesson]) -> None:
        brain, model = self.brain, self.brain.settings.models.reason
        pace, rest = brain.state(_Pace), Breaker(_MISSES_BEFORE_A_REST, _REST_SECONDS)
        misses = pace.misses.setdefault(self.case.route, rest)
        if brain.workers is None and brain.models.ollama.installed is None:
            await model_care.probe_ollama(brain)
        why_not = model_care.why_absent(brain, model)
        if not why_not and misses.is_open(anyio.current_time()):
            why_not = f"{model} missed its last {_MISSES_BEFORE_A_REST} deadlines"
        if why_not:
            self.ruling = self.ruling.noting(model=f"skipped: {why_not}")
            return
        entries = [_as_shown(lesson) for lesson in shown]
        trade, context = redact_json(self.case.entry), brain.settings.ollama.num_ctx
        prompt, room = prompts.trade_opinion(trade, entries, context)
        try:
            reply = await brain.models.ollama.generate(
                model, prompt, prompts.TradeOpinion, Priority.VERDICT
            )
        except BrainError as error:
            state = "discarded" if isinstance(error, BadReplyError) else "failed"
            self.ruling = self.ruling.noting(model=f"{state}: {error}")
        except anyio.get_cancelled_exc_class():
            misses.failed(anyio.current_time())
            pace.should_load = True
            brain.signals.announce(Topic.TRADES)
            raise
        else:
            misses.succeeded()
            reason = one_line(redacted(reply.reasoning))
            opinion = Opinion(Verdict(reply.verdict), reply.confidence / 100, reply.entries, reason)
            self.ruling = verdicts.with_opinion(self.ruling, opinion, shown[:room])


def _as_shown(lesson: Lesson) -> dict[str, object]:
    return {
        "disproven" if lesson.is_kill else "finding": redacted(lesson.claim),
        "grounds": redacted(lesson.grounds)[:_GROUNDS_CHARS],
    }
