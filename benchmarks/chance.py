"""How often luck alone gets a bot live, or a rule suggested."""

import random
from collections.abc import Callable, Iterator
from itertools import accumulate

from benchmarks.measuring import Figure, share
from brain_daemon.core import live_gates, rule_mining
from brain_daemon.core.live_gates import WINDOW, Scored
from brain_daemon.core.rule_mining import PastTrade
from brain_daemon.core.trades import Outcome

_TRADES = 500
# The price of a share that pays $1, and how often it wins.
BOTS = {
    "even odds, no edge": (0.5, 0.5),
    "even odds, winning": (0.5, 0.62),
    "favourites, no edge": (0.85, 0.85),
    "long shots, no edge": (0.05, 0.05),
    "long shots, winning": (0.2, 0.22),
}
VETO_RATES = (0.1, 0.3, 0.7)


def goes_live(
    chance: random.Random, price: float, wins: float, is_veto: Callable[[bool], bool]
) -> bool:
    """At any moment of the run."""
    history = []
    for _ in range(_TRADES):
        stake, won = chance.uniform(1, 5), chance.random() < wins
        history.append(
            Scored(is_veto(won), stake / price - stake if won else -stake, won, stake, price)
        )
    right = [0, *accumulate(scored.is_right for scored in history)]
    # From one retest to the next only the accuracy moves, so its best moment decides.
    best = (
        max(
            range(start, min(start + WINDOW, _TRADES + 1)),
            key=lambda n: right[n] - right[n - WINDOW],
        )
        for start in range(WINDOW, _TRADES + 1, WINDOW)
    )
    return any(live_gates.record(history[:end]).is_open for end in best)


def live_by_luck(bot: str, rate: float, runs: int) -> int:
    chance = random.Random(f"{bot} {rate}")
    return sum(goes_live(chance, *BOTS[bot], lambda _: chance.random() < rate) for _ in range(runs))


def live_by_skill(runs: int) -> int:
    """It vetoes 45% of the losers and 10% of the winners."""
    chance = random.Random(0)
    return sum(
        goes_live(chance, 0.5, 0.5, lambda won: chance.random() < (0.1 if won else 0.45))
        for _ in range(runs)
    )


def history(chance: random.Random, count: int, *, shuffled: bool) -> list[PastTrade]:
    """A bot with no edge, which on one asset of four wins half as often as the price says."""
    entries, outcomes = [], []
    for _ in range(count):
        price, asset = chance.uniform(0.2, 0.8), chance.choice(["btc", "eth", "sol", "xrp"])
        noise = {f"signal_{n}": chance.gauss(0, 1) for n in range(8)}
        entries.append({"price": price, "asset": asset, "hour": chance.randrange(24), **noise})
        won = chance.random() < price / (2 if asset == "sol" else 1)
        outcomes.append(Outcome(5 / price - 5 if won else -5, won))
    if shuffled:
        chance.shuffle(outcomes)
    return [PastTrade(*trade, was_seen_open=True) for trade in zip(entries, outcomes, strict=True)]


def suggested_on_coin_flips(runs: int) -> int:
    """Stakes of $1 and $20, so that some trades stray much further than others by chance."""
    chance, found = random.Random(0), 0
    for _ in range(runs):
        flips = [(chance.choice([1, 1, 1, 20]), chance.random() < 0.5) for _ in range(300)]
        trades = [
            PastTrade({"stake": s, "price": chance.random()}, Outcome(s if won else -s, won), True)
            for s, won in flips
        ]
        found += bool(rule_mining.search(trades).suggestions)
    return found


def suggested(count: int, runs: int, *, shuffled: bool) -> int:
    chance = random.Random(count)
    searches = (rule_mining.search(history(chance, count, shuffled=shuffled)) for _ in range(runs))
    return sum(any(shuffled or "sol" in one.rule for one in s.suggestions) for s in searches)


def run() -> Iterator[Figure]:
    runs = 1000
    for bot in BOTS:
        worst = max(live_by_luck(bot, rate, runs) for rate in VETO_RATES)
        name = f"Random vetoes go live: {bot}"
        yield Figure(name, share(worst, runs), "≤ 5%", worst <= 0.05 * runs)
    yield Figure("Skilled vetoes go live", share(live_by_skill(runs), runs))
    found = suggested_on_coin_flips(runs)
    name = "A rule is suggested on coin flips with mixed stakes"
    yield Figure(name, share(found, runs), "≤ 5%", found <= 0.05 * runs)
    for count in (100, 500):
        found = suggested(count, runs, shuffled=True)
        name = f"A rule is suggested on {count} shuffled outcomes"
        yield Figure(name, share(found, runs), "≤ 5%", found <= 0.05 * runs)
        yield Figure(
            "  the planted one, unshuffled", share(suggested(count, 200, shuffled=False), 200)
        )
