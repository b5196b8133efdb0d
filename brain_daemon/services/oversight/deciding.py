"""Turn a ruling into the trade's one verdict: late or in time, on paper or live."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from brain_daemon.core import live_gates, verdicts
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.live_gates import Gate
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.trades import stake_of
from brain_daemon.core.verdicts import Lesson, Ruling, Verdict
from brain_daemon.services.brain import Brain
from brain_daemon.services.oversight import desks, gates, terms
from brain_daemon.services.oversight.desks import Case, Desk
from brain_daemon.services.oversight.terms import Terms
from brain_daemon.store import trade_log

LATE = "skipped: the trade is late"
CROWDED = "skipped: too many trades were waiting"


@dataclass(frozen=True)
class Bench:
    """All that a verdict by the rules needs. Its methods do no I/O."""

    bot: str
    terms: Terms
    gates: Sequence[Gate]
    cap: float
    now: datetime

    @classmethod
    async def sit(cls, brain: Brain, desk: Desk) -> "Bench":
        now = await terms.current(brain)
        standing = await gates.of_the_bot(brain, desk, now)
        return cls(desk.name, now, standing, desks.cap(brain, desk), brain.clock())

    def is_late(self, case: Case) -> bool:
        return case.deadline is None or self.now > case.deadline

    def rule_on(self, case: Case) -> tuple[Ruling, list[Lesson]]:
        """The ruling, and the lessons that the later checks should hold the trade against."""
        ruling = verdicts.by_rules(self.terms.kills, self.bot, case.entry)
        if self.is_late(case):
            return ruling.ended(LATE), []
        if ruling.verdict == Verdict.VETO:
            return ruling.ended("skipped: a rule decided"), []
        if (
            lessons := verdicts.left_open(self.terms.kills, ruling, case.entry)
            + self.terms.findings
        ):
            return ruling, lessons
        return ruling.ended(f"skipped: {self.terms.faults.get(FINDINGS, 'nothing to recall')}"), []

    def standing(self, case: Case, verdict: str) -> dict[str, Any]:
        """Live or on paper, and why."""
        is_late, stake = self.is_late(case), live_gates.stake(stake_of(case.entry), self.cap)
        shut = [] if is_late else gates.in_order([g for g in (*self.gates, stake) if not g.is_open])
        why_paper = "late" if is_late else f"{shut[0].name} gate: {shut[0].says}" if shut else None
        return {
            "mode": "paper" if why_paper else "live",
            "block": not why_paper and verdict == Verdict.VETO,
            "why_paper": why_paper,
            "gates_failed": [gate.name for gate in shut],
        }

    def verdict(self, case: Case, ruling: Ruling) -> NewEvent:
        payload: dict[str, Any] = {
            "trade_id": case.trade_id,
            **vars(ruling),
            **self.standing(case, ruling.verdict),
            "late": self.is_late(case),
            "route": case.route,
            "was_open": case.was_open,
            "stake": stake_of(case.entry),
            "trade": redact_json(case.entry),
        }
        return trade_log.event(Kind.VERDICT, self.bot, case.trade_id, payload)
