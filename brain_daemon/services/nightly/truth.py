"""The truth check: compare what the notes say of the world with what the sources said since."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from brain_daemon.core.errors import BrainError, StoreError, UnavailableError
from brain_daemon.core.events import Kind, NewEvent, timestamp
from brain_daemon.core.proposals import Matter
from brain_daemon.core.words import one_line
from brain_daemon.core.world import checking, coverage
from brain_daemon.core.world.checking import Check
from brain_daemon.core.world.finding import Finding, News, Outcome
from brain_daemon.core.world.material import MAIL
from brain_daemon.models import leaning
from brain_daemon.services import editing, hearing, inbox, model_care, proposing, sources
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.nightly import corrections, second_opinion, stated, truth_report
from brain_daemon.services.nightly.corrections import Stale
from brain_daemon.services.nightly.gathering import Gatherer
from brain_daemon.services.nightly.stated import Stated
from brain_daemon.services.signals import Progress
from brain_daemon.store import source_search, statements

_LOGGED_AT_ONCE = 500


@dataclass
class _Result:
    line: Stated
    check: Check
    finding: Finding | None = None
    why_unchecked: str | None = None
    opinion: dict[str, Any] | None = None

    @property
    def outcome(self) -> Outcome:
        if self.finding and self.finding.change:
            return Outcome.BEHIND
        if self.why_unchecked:
            return Outcome.UNCHECKED
        return Outcome.MATCHING if self.finding else Outcome.NO_EVIDENCE

    @property
    def state(self) -> dict[str, Any]:
        found, is_unchecked = self.finding, self.outcome == Outcome.UNCHECKED
        state = {
            "outcome": self.outcome,
            "reason": self.why_unchecked
            if is_unchecked
            else found and found.news and str(found.news),
            "event": found and found.material.id,
            "source": found and found.material.described,
            "quote": found and found.quote,
            "opinion": self.opinion,
        }
        return self.line.dating | {name: value for name, value in state.items() if value}


@dataclass
class _Run:
    brain: Brain
    gatherer: Gatherer
    refusals: corrections.Refusals
    ailing: dict[str, tuple[str, str]]  # Each source that is not ok, with its kind and state.
    no_model: str | None
    questions_left: int
    results: list[_Result] = field(default_factory=list)

    async def check(self, line: Stated) -> _Result:
        check = await self.gatherer.check(line, self.refusals.events[line.wording])
        result = _Result(line, check, check.finding)
        if check.finding and self.refusals.has(line.wording, check.finding.news):
            result.finding = None
        elif result.outcome != Outcome.BEHIND and check.unread:
            await self._ask(result)
        result.why_unchecked = (
            coverage.gap(line.matter, check.related, self.ailing) or result.why_unchecked
        )
        return result

    async def _ask(self, result: _Result) -> None:
        line, related = result.line, result.check.related
        result.opinion = second_opinion.kept(line, related)
        why_not = self.no_model or (
            None if self.questions_left else "truth.model_checks is used up"
        )
        if result.opinion is None and not why_not:
            self.questions_left -= 1
            try:
                result.opinion = await second_opinion.ask(self.brain, line, related)
            except StoreError:
                raise
            except BrainError as error:
                why_not = str(error)
                self.no_model = why_not if isinstance(error, UnavailableError) else None
        if result.opinion:
            result.finding = second_opinion.finding(result.opinion, related) or result.finding
        else:
            result.why_unchecked = f"no rule could read what a source says of it, and {why_not}"


async def run(brain: Brain, progress: Progress, *, by_hand: bool) -> dict[str, Any]:
    with brain.reporting("inbox"):
        await inbox.drain(brain, progress)
    await sources.run_all(brain, progress)
    await hearing.require_current(brain, progress)
    lines, rows = await stated.current(brain), await sources.rows(brain)
    has_material = await brain.journal.read(source_search.newest)
    model = brain.settings.models.reason
    night = _Run(
        brain,
        Gatherer(brain),
        await corrections.refusals(brain),
        {row.name: (row.kind, row.state) for row in rows if row.state != "ok"},
        await model_care.why_not_generating(brain, model, by_hand=by_hand),
        brain.settings.truth.model_checks,
    )
    # The newest first, which the language model gets to before its share is used up.
    for line in sorted(lines, key=lambda line: line.since, reverse=True):
        unsourced = _Result(line, Check(None, [], []), why_unchecked="there are no sources")
        night.results.append(await night.check(line) if rows or has_material else unsourced)
        progress("Checking statements", len(night.results), len(lines))
    stale = await _stale_facts(night)
    changed = [(r.line.key, r.state) for r in night.results if r.state != r.line.last]
    for at in range(0, len(changed), _LOGGED_AT_ONCE):
        batch = {"statements": dict(changed[at : at + _LOGGED_AT_ONCE])}
        await brain.journal.commit(NewEvent(Kind.STATEMENTS_CHECKED, batch))
    counts = Counter(result.outcome for result in night.results)
    counted = {outcome.name.lower(): counts[outcome] for outcome in Outcome}
    await brain.journal.commit(NewEvent(Kind.TRUTH_CHECKED, counted))
    await brain.index.write(statements.mark_checked)
    findings = await _act_on(night, stale)
    return counted | {
        "applied": sum(row["applied"] for row in findings),
        "corrections": findings,
        "notices": editing.not_made(brain),
    }


async def _stale_facts(night: _Run) -> list[Stale]:
    facts: list[Stale] = []
    behind = [result for result in night.results if result.outcome == Outcome.BEHIND]
    ids = [result.finding.material.id for result in behind if result.finding]
    is_private = await night.brain.journal.read(source_search.current, ids)
    for result in sorted(behind, key=lambda result: (result.line.since, result.line.path)):
        assert result.finding
        news = result.finding.news
        assert news
        event = result.finding.material.id
        events = {event, *result.check.behind_by}
        twins = (f for f in facts if f.news.agrees_with(news) and events.intersection(f.events))
        if twin := next(twins, None):
            fuller = News._make(
                ours or theirs for ours, theirs in zip(twin.news, news, strict=True)
            )
            facts[facts.index(twin)] = twin._replace(news=fuller)
            twin.lines.append(result.line)
            twin.events[:] = sorted(events.union(twin.events))
        else:
            by = result.opinion["model"] if result.opinion else "code"
            private = is_private.get(event, True)
            facts.append(Stale(result.finding, news, [result.line], sorted(events), private, by))
    await off_loop(_add_repeats, night, facts)
    return facts


def _add_repeats(night: _Run, facts: list[Stale]) -> None:
    """A line copied into a later note is as stale, though the source is older than that note."""
    for result in night.results:
        if result.outcome in (Outcome.BEHIND, Outcome.MATCHING):
            continue
        line = result.line
        for fact in facts:
            is_refused = night.refusals.events[line.wording].intersection(fact.events)
            if not is_refused and checking.repeats(
                line.matter, fact.lines[0].matter, fact.finding, leaning.weights()
            ):
                result.finding = fact.finding._replace(is_certain=False)
                fact.lines.append(line)
                break


def _needs_no_asking(result: _Result) -> bool:
    """Anyone can send mail or an invitation, so only the owner's own word rewrites a note."""
    found = result.finding
    if not (found and found.is_certain and found.material.is_own):
        return False
    if found.material.kind == MAIL and found.quote not in one_line(found.material.text):
        return False  # A reply's subject line is the other side's wording.
    is_newer = timestamp(found.material.at) >= result.line.sure
    return is_newer or bool(result.line.matter.references & found.material.numbers)


async def _act_on(night: _Run, stale: list[Stale]) -> list[dict[str, Any]]:
    brain, rows, waiting = night.brain, [], []
    by_line = {(result.line.key, result.line.path): result for result in night.results}
    async with brain.locks["deciding"]:
        for fact in stale:
            results = [by_line[line.key, line.path] for line in fact.lines]
            sure = [r for r in results if brain.settings.truth.auto_apply and _needs_no_asking(r)]
            if sure and sure[0].finding:
                own = fact._replace(finding=sure[0].finding, lines=[result.line for result in sure])
                item = corrections.proposal(own)
                lines = await corrections.still_there(brain, item)
                await brain.journal.commit(
                    *corrections.applied(item, lines, is_unasked=True) if lines else ()
                )
                await editing.flush(brain)
                rows.append(
                    truth_report.correction_row(
                        item, is_applied=bool(lines) and not editing.not_made(brain)
                    )
                )
            if rest := [result.line for result in results if result not in sure]:
                waiting.append(corrections.proposal(fact._replace(lines=rest)))
                rows.append(truth_report.correction_row(waiting[-1], is_applied=False))
        await proposing.keep_only(brain, Matter.CORRECTION, waiting)
    return rows
