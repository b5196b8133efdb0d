"""A hypothesis's criterion over a bot's results, such as `trades >= 100 and win_rate < 0.5`."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from brain_daemon.core import expressions
from brain_daemon.core.errors import UsageError

MEASURES = ("trades", "wins", "losses", "win_rate", "profit")
_NUMBER = r"-?\d+(?:\.\d+)?"
# From how people say it to how it is computed, in this order.
_PHRASES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            r"\b(?:it )?(?:loses|loss|losses) (?:is |are )?"
            r"(?:more than|above|over|exceeds?|>=?) ?\$",
            "profit < -",
        ),
        (r"^(?:if|when) |\bthe |\$|(?<=\d),(?=\d{3}\b)|\.$", ""),
        (r"\bwin[ -]?rate\b", "win_rate"),
        (r"\b(?:net |total )?(?:pnl|p&l|profits?)\b", "profit"),
        (rf"({_NUMBER}) ?%", r"(\1 / 100)"),
        (
            r"(?:(?:is|are|falls|drops|stays|rises|goes) )(?=below|under|above|over|at |less|more)",
            "",
        ),
        (rf"^(?:after|over) ({_NUMBER})\+? trades,? (.+)", r"trades >= \1 and (\2)"),
        (rf"(.+?),? (?:after|over|across) ({_NUMBER})\+? trades$", r"(\1) and trades >= \2"),
        (r"\b(?:below|under|less than)\b", "<"),
        (r"\b(?:above|over|more than|exceeds)\b", ">"),
        (r"\bat least\b", ">="),
        (r"\bat most\b", "<="),
    )
]


class Results(NamedTuple):
    """Of the trades that have resolved. What no trade has told is None."""

    trades: int
    wins: int
    losses: int
    win_rate: float | None
    profit: float | None

    def __str__(self) -> str:
        rate = "" if self.win_rate is None else f", win rate {self.win_rate:.1%}"
        profit = "" if self.profit is None else f", profit {self.profit:+,.2f}"
        return f"{self.trades:,} resolved trades{rate}{profit}"


def results(outcomes: Iterable[tuple[float | None, bool | None]]) -> Results:
    """From each trade's `pnl` and `won`."""
    listed = list(outcomes)
    wins, losses = (sum(won is flag for _, won in listed) for flag in (True, False))
    amounts = [pnl for pnl, _ in listed if pnl is not None]
    rate = wins / (wins + losses) if wins + losses else None
    return Results(len(listed), wins, losses, rate, round(sum(amounts), 2) if amounts else None)


def expression(criterion: str) -> str:
    """Raises UsageError, with the reason, for a criterion that only the owner can judge."""
    text = " ".join(criterion.casefold().strip("`").split())
    if len(text) > expressions.MAX_CHARS:
        raise UsageError(f"it is longer than {expressions.MAX_CHARS} characters")
    if "(" not in text and (comma := re.search(r"\d+,\d{1,2}\b", text)):
        raise UsageError(f"`{comma[0]}` has a decimal comma; write it with a point")
    for part in re.split(r"\b(?:and|or|after)\b", text):
        if "%" in part and "rate" not in part:
            raise UsageError("only win_rate is a percentage; profit is in dollars")
        if "$" in part and not re.search(
            r"profit|pnl|p&l|\blos[se]\w* \D*(?:more|above|over|exceed|>)", part
        ):
            raise UsageError("only profit is in dollars; wins and losses count trades")
    for phrase, replacement in _PHRASES:
        text = phrase.sub(replacement, text)
    try:
        tree = expressions.parse_rule(text)
    except UsageError as error:
        raise UsageError("it is no condition such as `trades >= 100 and win_rate < 50%`") from error
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    if unknown := sorted(names - {*MEASURES, "abs", "min", "max"}):
        raise UsageError(f"`{unknown[0]}` is none of {', '.join(MEASURES)}")
    if isinstance(tree, ast.Name) or not names:
        raise UsageError("it compares no result with anything")
    if any(_takes_rate_for_percent(n) for n in ast.walk(tree) if isinstance(n, ast.Compare)):
        raise UsageError("win_rate runs from 0 to 1, so write 0.45 or 45%")
    return text


def _takes_rate_for_percent(comparison: ast.Compare) -> bool:
    sides = [ast.unparse(side) for side in (comparison.left, *comparison.comparators)]
    return "win_rate" in sides and any((expressions.number(side) or 0) > 1 for side in sides)


def is_met(criterion: str, so_far: Results) -> bool:
    """A measure that no trade has told yet meets nothing."""
    known = {name: value for name, value in so_far._asdict().items() if value is not None}
    try:
        return so_far.trades > 0 and expressions.holds(expression(criterion), known)
    except expressions.UndecidedError:
        return False
