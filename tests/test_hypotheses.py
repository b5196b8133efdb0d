"""Hypotheses: their files, their list, and criteria that the daemon checks."""

import json

import pytest

from brain_daemon.core.errors import UsageError
from brain_daemon.core.places import FINDINGS, HYPOTHESES_LIST

LATE = "Late entries win more often than early ones"
pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def trade(box):
    log = box.root / "bot.jsonl"
    log.touch()
    box.configure(f'[bots.sniper]\nlog = "{log}"')

    def append(*pnls, price=0.5, ts="2026-04-22T10:00:00Z"):
        for pnl in pnls:
            row = {"id": log.stat().st_size, "ts": ts, "price": price, "pnl": pnl}
            with log.open("a") as lines:
                lines.write(json.dumps(row) + "\n")

    return append


async def test_the_list_keeps_the_owners_text(do, box):
    mine = "# Mine\r\n\r\nMy own words.\r\n"
    box.write(HYPOTHESES_LIST, mine)
    odd = 'Late: "entries" <img src=x> win\n---\nstatus: killed'
    made = (await do("new_hypothesis", claim=odd, kill_if="no: edge # by June"))["hypothesis"]
    assert (made["status"], made["kill_if"], made["review"]) == (
        "active",
        "no: edge # by June",
        "2026-05-22",
    )
    listed = (box.vault / HYPOTHESES_LIST).read_bytes().decode()
    assert listed.startswith(mine)
    assert "kill if: no: edge # by June\r\n" in listed
    assert "<img" not in listed
    assert not (await do("new_hypothesis", claim=odd, kill_if="other"))["changed"]

    (box.vault / HYPOTHESES_LIST).write_bytes(f"{listed}More words.\r\n".encode())
    await do("kill_hypothesis", hypothesis=made["id"][:6], why="no edge")
    text = box.read(HYPOTHESES_LIST)
    assert ("entries" in text, text.endswith("More words.\n")) == (False, True)
    assert [row["status"] for row in (await do("hypotheses", all=True))["hypotheses"]] == ["killed"]


async def test_a_killed_belief_gets_no_file(do, box):
    await do("kill", claim=LATE, why="44% over 312 trades")
    for anyway in (False, True):
        reply = await do("new_hypothesis", claim=LATE, kill_if="never", anyway=anyway)
        assert (reply["hypothesis"], reply["matches"][0]["why"]) == (None, "44% over 312 trades")
    assert list((box.vault / "hypotheses").iterdir()) == []
    narrower = await do("new_hypothesis", claim=f"{LATE} on ETH", kill_if="never", anyway=True)
    assert narrower["hypothesis"]["status"] == "active"


async def test_a_met_criterion_proposes_the_kill_and_only_the_owner_kills(do, trade):
    terms = {"bot": "sniper", "since": "2026-04-20", "where": "price < 0.6"}
    await do("new_hypothesis", claim=LATE, kill_if="win rate below 40% after 4 trades", **terms)
    trade(-1, -1, -1, price=0.9)
    trade(-1, -1, -1, ts=1_700_000_000)
    trade(-10, -10, 5)
    await do("sync")
    assert await do.queue() == []
    trade(-10)
    await do("sync")
    [item] = await do.queue("hypothesis_kill")
    assert "4 resolved trades, win rate 25.0%, profit -25.00" in item["summary"]
    trade(5, 5, 5)
    await do("sync")
    assert (await do.queue(), (await do("kills"))["kills"]) == ([item], [])

    await do("decide", id=item["id"], decision="approve")
    [kill] = (await do("kills"))["kills"]
    assert (kill["claim"], kill["cost"], (await do("hypotheses"))["hypotheses"]) == (LATE, 25, [])


async def test_a_hand_written_one_doubles_down_into_a_finding(do, box, trade):
    body = "Bot: sniper\n\n## Kill criteria\nprofit < -100\n\n**Double down if:** profit > $20\n"
    file = box.note("hypotheses/late.md", LATE, body)
    before = file.read_text()
    trade(15, 15)
    await do("sync")
    [item] = await do.queue("double_down")
    await do("decide", id=item["id"], decision="approve")
    assert file.read_text() == f"---\nstatus: confirmed\n---\n{before}"
    claim = (await do.claims())[LATE]
    assert (claim["finding"], claim["sources"]) == ("confirmed", 2)
    assert not (await do("confirm_hypothesis", hypothesis="late"))["changed"]
    assert box.read(FINDINGS).count(LATE) == 1


async def test_one_marked_dead_by_hand_is_no_longer_believed(do, box):
    file = box.note("hypotheses/late.md", LATE)
    file.write_text(f"---\nstatus: Disproven  # see May\n---\n{file.read_text()}")
    assert await do.claims() == {}
    [item] = await do.queue("hypothesis_kill")
    await do("decide", id=item["id"], decision="approve")
    assert (list(await do.claims(state="killed")), await do.queue()) == ([LATE], [])


async def test_the_review_date_comes_up(do, clock):
    await do("new_hypothesis", claim=LATE, kill_if="it feels wrong", review="2026-05-01")
    assert await do.queue() == []
    clock.advance(days=9)
    [item] = await do.queue("hypothesis_due")
    await do("decide", id=item["id"], decision="approve")
    assert ((await do("hypotheses"))["hypotheses"][0]["review"], await do.queue()) == (
        "2026-05-31",
        [],
    )


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"bot": "snipr"}, "The config has: sniper"),
        ({"bot": "sniper", "kill_if": "sharpe < 1"}, "`sharpe` is none of trades"),
        ({"bot": "sniper", "kill_if": "win_rate < 45"}, "write 0.45 or 45%"),
        ({"bot": "sniper", "kill_if": "profit < -10%"}, "profit is in dollars"),
        ({"bot": "sniper", "kill_if": "wins < $5"}, "count trades"),
        ({"where": "price < 1"}, "name the bot"),
        ({"review": "03/04/2026"}, "day or month first"),
    ],
)
async def test_terms_that_could_never_work_are_refused(do, trade, terms, said):
    with pytest.raises(UsageError, match=said):
        await do("new_hypothesis", **{"claim": LATE, "kill_if": "profit < 0"} | terms)


async def test_a_criterion_that_is_not_checked_says_so(do, box, trade):
    box.note("hypotheses/a.md", LATE, bot="sniper", kill_if="sharpe < 1")
    assert "a.md: its kill criterion is not checked" in (await do("sync"))["problems"][0]
