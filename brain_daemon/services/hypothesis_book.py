"""The hypotheses as they stand: each file's terms, its belief, and its bot's results so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from brain_daemon.core import criteria, expressions, hypotheses
from brain_daemon.core.beliefs import Belief, Status
from brain_daemon.core.criteria import Results
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.hypotheses import Terms
from brain_daemon.core.privacy import Veil
from brain_daemon.core.trade_times import day_of_trade
from brain_daemon.services import ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import verdicts, witnesses
from brain_daemon.store.verdicts import Resolved


@dataclass(frozen=True)
class Hypothesis:
    path: str
    claim: str
    id: str
    terms: Terms
    belief: Belief | None  # None for the moment before the ledger has heard of it.
    results: Results | None
    unchecked: list[str]  # Why a criterion is left to the owner.

    @property
    def status(self) -> str:
        ruled = self.belief.status if self.belief else Status.ACTIVE
        is_overruled = ruled == Status.KILLED or self.terms.status == hypotheses.ACTIVE
        return ruled.value if is_overruled else self.terms.status

    def meets(self, criterion: str | None) -> bool:
        try:
            return bool(criterion and self.results and criteria.is_met(criterion, self.results))
        except UsageError:
            return False


@dataclass
class _Tallies:
    version: tuple[int, int] | None = None
    by_scope: dict[Terms, Results | str] = field(default_factory=dict)


async def every(brain: Brain) -> tuple[list[Hypothesis], list[str]]:
    """The hypotheses, and the paths of the files in their folder that state no claim."""
    files = await brain.index.read(witnesses.hypotheses)
    stated = {path: told.headline for path, told in files.items() if told.headline}
    beliefs, found = await ledger.by_claim(brain, (s.id for s in stated.values())), []
    for path, claim in stated.items():
        terms = files[path].terms or Terms()
        tally = await _results(brain, terms)
        results = tally if isinstance(tally, Results) else None
        unchecked = [tally] if isinstance(tally, str) else list(left_to_the_owner(terms))
        belief = beliefs.get(claim.id)
        found.append(Hypothesis(path, claim.text, claim.id, terms, belief, results, unchecked))
    return found, [path for path in files if path not in stated]


async def public_and_active(brain: Brain, veil: Veil) -> list[Hypothesis]:
    return [
        one
        for one in (await every(brain))[0]
        if one.status == hypotheses.ACTIVE
        and one.id not in veil.claims
        and not veil.hides_path(one.path)
    ]


def left_to_the_owner(terms: Terms) -> Iterator[str]:
    """Only of one that was meant for the daemon: prose with no bot is the owner's anyway."""
    for name, criterion in (("kill", terms.kill_if), ("double-down", terms.double_down_if)):
        try:
            if criterion and criteria.expression(criterion) and not terms.bot:
                yield f"its {name} criterion is not checked, as it names no bot"
        except UsageError as error:
            if terms.bot:
                yield f"its {name} criterion is not checked, as {error}"


async def _results(brain: Brain, terms: Terms) -> Results | str | None:
    """A text says why there are none."""
    if terms.bot is None or terms.status != hypotheses.ACTIVE:
        return None
    if terms.bot not in brain.settings.bots:
        return f"its criteria are not checked, as the config has no [bots.{terms.bot}]"
    tallies, scope = (
        brain.state(_Tallies),
        Terms(bot=terms.bot, since=terms.since, where=terms.where),
    )
    version = (brain.index.generation, await brain.journal.read(verdicts.outcomes_version))
    if tallies.version != version:
        tallies.version, tallies.by_scope = version, {}
    if (tally := tallies.by_scope.get(scope)) is None:
        is_filtered = bool(terms.since or terms.where)
        trades = await brain.journal.read(verdicts.resolved, terms.bot, with_trades=is_filtered)
        tally = tallies.by_scope[scope] = await off_loop(_tally, brain, scope, trades)
    return tally


def _tally(brain: Brain, scope: Terms, trades: Sequence[Resolved]) -> Results | str:
    counted, faults = [], []
    for pnl, won, read_at, trade, _ in trades:
        if scope.since and (day_of_trade(trade, brain.zone) or (read_at or "")[:10]) < scope.since:
            continue
        try:
            if not scope.where or expressions.holds(scope.where, trade):
                counted.append((pnl, won))
        except BrainError as error:
            faults.append(error)
    if faults and not counted:
        return f"its criteria are not checked, as `where` fits none of the trades: {faults[0]}"
    return criteria.results(counted)
