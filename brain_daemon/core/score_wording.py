"""The oversight figures in words, the same on the terminal and on the vault's pages."""

from collections.abc import Mapping
from typing import Any

Row = Mapping[str, Any]
_IN_WORDS = {">=": "of at least", "<=": "of at most", "==": "of"}


def dollars(amount: float) -> str:
    return f"{'-' * (round(amount, 2) < 0)}${abs(amount):,.2f}"


def share(figure: Row) -> str:
    if not figure["n"]:
        return "no data (N=0)"
    low, high = figure["interval"]
    return f"{figure['value']:.0%} ({low:.0%} to {high:.0%}, N={figure['n']:,})"


def money(figure: Row) -> str:
    if not figure["n"]:
        return "no veto has a pnl (N=0)"
    interval = " to ".join(map(dollars, figure["interval"] or ())) or "too few for an interval"
    return f"{dollars(figure['value'])} ({interval}, N={figure['n']:,})"


def vetoes(scores: Row) -> str:
    saved = f", saved {money(scores['saved'])}" if scores["saved"]["n"] else ""
    return f"vetoes right {share(scores['vetoes_right'])}{saved}"


def counts(report: Row) -> str:
    blocked = f" ({report['blocked']:,} live, {report['blocked_unscored']:,} of those unscored)"
    return (
        f"{report['approved']:,} approved, {report['warned']:,} warned and {report['vetoed']:,} "
        f"vetoed{blocked if report['blocked'] else ''} in time, with {report['unresolved']:,} "
        f"unresolved and {report['break_even']:,} break-even; {report['late']:,} late"
    )


def outcome(ended: Row | None) -> str:
    if not ended:
        return ""
    if ended["pnl"] is None:
        return "won" if ended["won"] else "lost"
    return (
        f"{'won' if ended['pnl'] > 0 else 'lost' if ended['pnl'] else 'even'} {ended['pnl']:+.2f}"
    )


def log_state(bot: Row) -> str:
    written = (bot["last_write"] or "")[:16].replace("T", " ")
    return f"quiet since {written} UTC" if bot["state"] == "quiet" else str(bot["state"])


def belief_behind(bot: str, rule: str) -> str:
    """What the owner must have believed, to let the bot make the trades that the rule vetoes."""
    said = " ".join(_IN_WORDS.get(word, word) for word in rule.split())
    return f"Trades by {bot} with {said} are profitable"
