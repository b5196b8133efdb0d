"""What a trade's verdict is: by the kill rules first, and then by what a model may add."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, NamedTuple

from brain_daemon.core import expressions
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.kills import Kill
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.relapse.entries import describe
from brain_daemon.core.relapse.thresholds import trade_is_within
from brain_daemon.core.trades import Layout


class Verdict(StrEnum):
    APPROVE = "approve"
    WARN = "warn"
    VETO = "veto"


RAN = "ran"
LATER_CHECKS = ("recall", "judge", "model")
# That nothing objects says nothing about whether the trade will win.
_NO_OPINION = 0.5
# The judge is sure of its reading of two sentences, which is not being sure of a loss.
_JUDGE_CONFIDENCE = 0.6
# A rule is certain, and no model is.
_SUREST_MODEL = 0.95
_SURE_ENOUGH_TO_VETO = 0.7


class Lesson(NamedTuple):
    """A kill or a finding, as a trade is held against it."""

    cite: str
    claim: str
    grounds: str
    is_kill: bool
    is_confirmed: bool

    @classmethod
    def of(cls, kill: Kill) -> "Lesson":
        return cls(cite_of(kill), kill.claim, kill.why, is_kill=True, is_confirmed=True)


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict = Verdict.APPROVE
    confidence: float = _NO_OPINION
    cites: Sequence[str] = ()
    reason: str = "no kill rule matches"
    by: str = "rules"
    rules_skipped: Mapping[str, str] = field(default_factory=dict)  # By claim, with why.
    checks: Mapping[str, str] = field(default_factory=lambda: {"rules": RAN})

    def noting(self, **checks: str) -> "Ruling":
        return replace(self, checks={**self.checks, **checks})

    def ended(self, why: str) -> "Ruling":
        """Says of each check that has not run why it has not."""
        return self.noting(**{name: why for name in LATER_CHECKS if name not in self.checks})


def cite_of(kill: Kill) -> str:
    return f"{KILL_LIST}#{kill.claim}"


def rule_fields(bot: str, entry: Mapping[str, Any]) -> dict[str, Any]:
    return {**entry, "bot": bot}


def by_rules(kills: Iterable[Kill], bot: str, entry: Mapping[str, Any]) -> Ruling:
    broken, skipped, fields = [], {}, rule_fields(bot, entry)
    for kill in kills:
        try:
            if kill.rule and expressions.holds(kill.rule, fields):
                broken.append(kill)
        except BrainError as error:
            skipped[kill.claim] = str(error)
    if not broken:
        return Ruling(rules_skipped=skipped)
    reason = "; ".join(f"{kill.rule}: {kill.why or kill.claim}" for kill in broken)
    return Ruling(Verdict.VETO, 1.0, list(map(cite_of, broken)), reason, rules_skipped=skipped)


def left_open(kills: Iterable[Kill], ruling: Ruling, entry: Mapping[str, Any]) -> list[Lesson]:
    """Return the kills that a trade may still rest on.

    A rule that could be applied, or a threshold in the heading, is the owner's own word on how
    far a kill reaches.
    """
    return [
        Lesson.of(kill)
        for kill in kills
        if (not kill.rule or kill.claim in ruling.rules_skipped)
        and not trade_is_within(entry, describe(kill).thresholds)
    ]


def warned(ruling: Ruling, offended: Sequence[Lesson]) -> Ruling:
    if not offended:
        return ruling
    reason = "; ".join(
        f'it {"rests on the killed" if lesson.is_kill else "goes against"} "{lesson.claim}"'
        for lesson in offended
    )
    cites = [lesson.cite for lesson in offended]
    changes = {"confidence": _JUDGE_CONFIDENCE, "cites": cites, "reason": reason, "by": "judge"}
    return replace(ruling, verdict=Verdict.WARN, **changes)  # type: ignore[arg-type]


class Opinion(NamedTuple):
    verdict: Verdict
    confidence: float
    numbers: Sequence[int]  # Of the lessons that it was shown, from 1.
    reason: str


def with_opinion(ruling: Ruling, opinion: Opinion, shown: Sequence[Lesson]) -> Ruling:
    if not opinion.numbers:
        return ruling.noting(model="discarded: it cited no entry")
    if not all(1 <= number <= len(shown) for number in opinion.numbers):
        return ruling.noting(model="discarded: it cited an entry that it was not shown")
    if opinion.verdict == Verdict.APPROVE and ruling.verdict == Verdict.WARN:
        return ruling.noting(model=RAN)
    cited = [shown[number - 1] for number in dict.fromkeys(opinion.numbers)]
    verdict, reason = opinion.verdict, opinion.reason
    if verdict == Verdict.VETO and not any(lesson.is_confirmed for lesson in cited):
        verdict, reason = Verdict.WARN, f"{reason} (no veto, as nothing it cites is confirmed)"
    elif verdict == Verdict.VETO and opinion.confidence < _SURE_ENOUGH_TO_VETO:
        verdict, reason = Verdict.WARN, f"{reason} (no veto, as the model is not sure)"
    return replace(
        ruling.noting(model=RAN),
        verdict=verdict,
        confidence=min(opinion.confidence, _SUREST_MODEL),
        cites=[lesson.cite for lesson in cited],
        reason=reason,
        by="model",
    )


def can_veto(kill: Kill, bot: str) -> bool:
    """Not if it has no rule that parses, or one that is for other bots."""
    try:
        return bool(kill.rule and expressions.holds(kill.rule, {"bot": bot}))
    except BrainError as error:
        return not isinstance(error, UsageError)


def mapping_faults(layout: Layout, recent: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for ours, theirs in layout.fields.items() if recent else ():
        sources = expressions.fields_named(theirs) or {theirs}
        is_never_sent = all(
            ours not in entry and not sources <= expressions.flattened(entry).keys()
            for entry in recent
        )
        if ours not in layout.hidden and is_never_sent:
            yield f"`{ours}` is mapped from `{theirs}`, which none of its recent trades has"


def rule_faults(
    kills: Iterable[Kill], bot: str, recent: Sequence[Mapping[str, Any]]
) -> Iterator[tuple[Kill, str]]:
    """The rules that cannot work for this bot, going by its recent trades, newest first."""
    sent = {"bot"} | {
        name
        for entry in recent
        for name, value in expressions.flattened(entry).items()
        if value is not None
    }
    for kill in kills:
        if kill.rule and (fault := _fault(kill.rule, bot, sent, recent[:1])):
            yield kill, fault


def _fault(rule: str, bot: str, sent: set[str], last: Sequence[Mapping[str, Any]]) -> str | None:
    try:
        expressions.holds(rule, {"bot": bot})
    except UsageError as error:
        return f"cannot be used: {error}"
    except BrainError:
        pass
    else:
        return None  # The bot's name alone decides it.
    # Another part of the rule may have hidden the unknown name on every trade so far.
    for name in sorted(expressions.fields_named(rule) - sent) if last else ():
        close = get_close_matches(name, sent, 1)
        return f"names `{name}`, which {bot} does not send" + (
            f". Did you mean `{close[0]}`?" if close else ""
        )
    try:
        for entry in last:
            expressions.holds(rule, rule_fields(bot, entry))
    except BrainError as error:
        return f"was skipped on {bot}'s last trade: {error}"
    return None
