"""The gates that a verdict must pass to be live. If any one is shut, it is on paper."""

import unicodedata
from collections.abc import Collection, Sequence
from enum import StrEnum
from statistics import fmean, median
from typing import NamedTuple

from brain_daemon.core.places import LIVE_BOTS
from brain_daemon.core.score_wording import dollars
from brain_daemon.core.veto_scores import Sums, result

SWITCH = "BRAIN_OVERSIGHT_LIVE"
WINDOW = 50
FEWEST_RIGHT = 30
FEWEST_VETOES = 20
_LEVEL = 0.99
_IMAGINED_WINS = 2


class Name(StrEnum):
    SERVICE = "service"
    LISTED = "listed"
    RECORD = "record"
    STAKE = "stake"
    SCOPE = "scope"
    AUDIT = "audit"  # Not one of the five to be earned: it shuts when the log has a gap.


class Gate(NamedTuple):
    name: Name
    is_open: bool
    says: str  # How it stands, and what it still needs if it is shut.


class Scored(NamedTuple):
    """A verdict that was given in time, on a trade that then won or lost."""

    is_veto: bool
    pnl: float | None
    won: bool | None
    stake: float | None
    price: float | None = None

    @property
    def is_right(self) -> bool:
        return self.is_veto == (result(self.pnl, self.won) < 0)


def listed_bots(text: str) -> list[str]:
    lines = (
        line.partition("#")[0].strip() for line in unicodedata.normalize("NFC", text).splitlines()
    )
    return list(dict.fromkeys(filter(None, lines)))


def listed(bot: str, names: Collection[str]) -> Gate:
    if bot in names:
        return Gate(Name.LISTED, True, f"{bot} is in {LIVE_BOTS}")
    return Gate(Name.LISTED, False, f"needs a line `{bot}` in {LIVE_BOTS}")


def record(history: Sequence[Scored]) -> Gate:
    """`history` is in the order of the outcomes."""
    if len(history) < WINDOW:
        needs = f"needs {WINDOW - len(history)} more resolved verdicts that were given in time"
        return Gate(Name.RECORD, False, f"{needs}; it has {len(history)} of {WINDOW}")
    right = sum(scored.is_right for scored in history[-WINDOW:])
    accuracy = f"{right} of the last {WINDOW} were right" + (
        f", and it needs {FEWEST_RIGHT}" if right < FEWEST_RIGHT else ""
    )
    # Testing after every trade would pass pure luck sooner or later.
    tested = len(history) - len(history) % WINDOW
    has_saved, savings = _savings(history[:tested])
    retest = f"The next test is {tested + WINDOW - len(history)} verdicts away"
    is_open = right >= FEWEST_RIGHT and has_saved
    return Gate(Name.RECORD, is_open, f"{accuracy}. In the first {tested:,}, {savings}. {retest}")


def _savings(history: Sequence[Scored]) -> tuple[bool, str]:
    vetoes = [scored for scored in history if scored.is_veto and scored.pnl]
    if len(vetoes) < FEWEST_VETOES:
        return False, f"{len(vetoes)} vetoes had a pnl, and it needs {FEWEST_VETOES}"
    saved = [-(scored.pnl or 0) for scored in vetoes]
    # A bot may log dollars only for its losses, and those alone would always look like savings.
    unpriced = sum(bool(one.is_veto and one.pnl is None and one.won) for one in history)
    doubted = Sums.of(saved + [-_a_win_vetoed(history, vetoes)] * (_IMAGINED_WINS + unpriced))
    bound = doubted.total - doubted.reach(_LEVEL)
    said = f"{len(saved):,} vetoes saved {dollars(sum(saved))}, with a 99% lower bound of "
    return bound > 0, said + dollars(bound) + ("" if bound > 0 else " that must pass zero")


def _a_win_vetoed(history: Sequence[Scored], vetoes: Sequence[Scored]) -> float:
    """What one more veto might have cost.

    A bot that wins rarely and large loses twenty vetoed trades in a row by chance, and those show
    no spread at all. So the bound imagines that wins were vetoed too: its best, or what the vetoed
    shares would have paid, whichever is more.
    """
    usual = fmean([scored.stake for scored in vetoes if scored.stake] or [0])
    wins = [
        scored.pnl * (usual / scored.stake if usual and scored.stake else 1)
        for scored in history
        if scored.pnl and scored.pnl > 0
    ]
    payouts = [
        v.stake / v.price - v.stake for v in vetoes if v.stake and v.price and 0 < v.price < 1
    ]
    known = [*wins, median(payouts)] if payouts else wins
    return max(known, default=fmean(abs(scored.pnl or 0) for scored in vetoes))


def stake(amount: float | None, cap: float) -> Gate:
    if amount is None:
        return Gate(Name.STAKE, False, "the stake is not known; send it, or map it with `fields`")
    is_open = round(amount, 6) <= cap  # Shares times price can be $5.000000000000001.
    relation = "within" if is_open else "over"
    return Gate(Name.STAKE, is_open, f"{dollars(amount)} is {relation} the cap of {dollars(cap)}")


def scope(bot: str, *, is_in_scope: bool) -> Gate:
    says = f"{bot} is in scope" if is_in_scope else f"needs `in_scope = true` under [bots.{bot}]"
    return Gate(Name.SCOPE, is_in_scope, says)
