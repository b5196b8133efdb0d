"""The report, the pages, replays and suggestions."""

import random

import pytest

from brain_daemon.core.errors import BrainError
from tests.support.bots import append

pytestmark = pytest.mark.usefixtures("no_models")
# Price, side and pnl. The rules are `price > 0.8` and `side == "down"`.
TRADES = [(0.9, "up", -4), (0.9, "down", -6), (0.9, "up", 1), (0.5, "down", 0), (0.5, "up", 3)]
TRADES += [(0.5, "up", -2), (0.5, "up", None)]


@pytest.fixture
async def scored(do, log, judged, entry):
    await do("kill", claim="Dear entries pay", why="no", rule="price > 0.8")
    await do("kill", claim="Downs | pay", why="no", rule='side == "down"')
    append(log, *(entry(n, price, side=side) for n, (price, side, _) in enumerate(TRADES)))
    append(log, entry("late", 0.9, pnl=-100))
    await judged()
    append(log, *({"id": n, "pnl": pnl} for n, (*_, pnl) in enumerate(TRADES) if pnl is not None))
    await judged()


async def test_the_report_and_the_pages_show_the_score_and_outlive_the_index(box, do, scored):
    report = await do("oversight_report")
    [bot] = report["bots"]
    figures = ("accuracy", "always_approve", "saved", "in_time")
    assert [(bot[name]["value"], bot[name]["n"]) for name in figures] == [
        (0.6, 5),
        (0.4, 5),
        (9, 3),
        (7 / 8, 8),
    ]
    assert (bot["break_even"], bot["unresolved"], bot["vetoed"]) == (1, 1, 4)
    assert [(r["rule"], r["vetoes"], r["saved"]["value"]) for r in bot["rules"]] == [
        ("price > 0.8", 3, 9),
        ('side == "down"', 2, 6),
    ]
    for page in ("BRAIN_VERDICTS", "BOT_STATUS"):
        text = box.read(f"live/{page}.md")
        assert "| 60% (23% to 88%, N=5) | 40% (12% to 77%, N=5) | $9.00 (too few" in text
        assert "| Downs \\| pay |" in text
    assert (await do("oversight_report", since="2026-04-23"))["bots"][0]["verdicts"] == 0
    await do.lose_the_index()
    assert await do("oversight_report") == report


async def test_a_replay_scores_a_rule_and_changes_nothing(do, log, scored):
    events = (await do("status"))["counts"]["events"]
    for named in ("sniper", str(log)):
        reply = await do("oversight_replay", log=named, rule="price >= 0.9")
        assert (reply["trades"], reply["vetoes"], reply["saved"]["value"]) == (8, 4, 109)
    assert (await do("oversight_replay", log="sniper", rule='side == "up"'))["undecided"] == 1
    for named, rule, says in [
        ("sniper", "price > 2 and sied == 1", "has `sied`"),
        ("sniper", "pnl < 0", "cannot use pnl"),
        (f"{log}.absent", "price > 0", "There is no file"),
    ]:
        with pytest.raises(BrainError, match=says):
            await do("oversight_replay", log=named, rule=rule)
    assert (await do("status"))["counts"]["events"] == events


async def test_a_suggested_rule_is_in_force_only_once_the_owner_approves(do, log, judged, entry):
    chance = random.Random(1)
    for n in range(300):
        venue = chance.choice(["Deep", "Thin", "Mid"])
        won = chance.random() < (0.15 if venue == "Thin" else 0.6)
        known_later = {"pnl": 4 if won else -4, "last_price": int(won)}
        append(log, entry(n, round(chance.random(), 2), book={"venue": venue}, **known_later))
    await judged()
    reply = await do("oversight_suggest")
    [found] = reply["suggestions"]
    assert found["rule"] == 'book.venue == "thin"'
    assert "`last_price` all but tells the outcome" in reply["notices"][0]
    from_the_file = (await do("oversight_suggest", log=str(log)))["suggestions"]
    assert from_the_file == [found | {"review_id": None}]

    async def verdict(name):
        trade = entry(name, book={"venue": "Thin"})
        return (await do("check_trade", bot="sniper", trade=trade))["verdict"]

    assert await verdict("before") == "approve"
    await do("decide", id=found["review_id"], decision="approve")
    assert await verdict("after") == "veto"
    assert (await do("oversight_suggest"))["suggestions"] == []
    assert (await do("sync"))["problems"] == []
