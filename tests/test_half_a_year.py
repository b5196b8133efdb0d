"""Half a year of the whole loop on a moved clock, with the real judge and the real schedule."""

import json

import pytest

from brain_daemon.core.places import DECAYED_PAGE, FINDINGS, FORECASTS_PAGE, INBOX_PAGE
from brain_daemon.services import jobs
from brain_daemon.services.signals import unreported
from tests.support.beliefs import SOURCES, WEEKEND, agree, rated

FEE, NEW_FEE = "The taker fee is 2% on crypto markets", "The taker fee is 3% on crypto markets"
PAYOUTS = "Resolved markets pay out within one hour"
LATE = "Late entries win more often than early ones"


@pytest.mark.long
async def test_half_a_year_survives_the_loss_of_the_index(do, box, clock, ollama):
    ollama.script = [rated(2, 3, 4)]
    log = box.root / "bot.jsonl"
    log.touch()
    box.configure(f'[bots.sniper]\nlog = "{log}"')
    await do.open()
    started = clock()

    async def live(days):
        """The laptop is awake every other day."""
        await do("sync")
        for _ in range(0, days, 2):
            await jobs.run_due(do.brain, unreported)
            clock.advance(days=2)
        await jobs.run_due(do.brain, unreported)
        await do("sync")
        assert do.brain.problems == {}

    async def decide(kind, decision):
        [item] = await do.queue(kind)
        await do("decide", id=item["id"], decision=decision)

    async def forecasts_on(claim):
        every = (await do("forecasts", all=True))["forecasts"]
        return [row["outcome"] for row in every if row["claim"] == claim]

    # Evidence arrives. What is independent is promoted, and an echo chamber is not.
    agree(box)
    agree(box, PAYOUTS, {f"https://venue.com/api/{n}": "docs" for n in range(5)})
    box.note("learning/crypto/fee.md", FEE)
    await do("new_hypothesis", claim=LATE, kill_if="trades >= 3 and profit < 0", bot="sniper")
    await live(6)
    assert list(await do.claims(state="finding")) == [WEEKEND]
    await decide("finding", "approve")
    at_its_best = (await do.claims())[WEEKEND]

    # It is forecast, and fresh evidence in other words bears it out.
    box.note("learning/polymarket/more.md", "Prediction market spreads are wider on weekends")
    await live(20)
    assert (await forecasts_on(WEEKEND))[0] == "yes"
    assert (await forecasts_on(PAYOUTS))[0] == "void"

    # It decays, and being a finding it asks for attention.
    await live(50)
    faded = (await do.claims())[WEEKEND]
    assert faded["trust"] < 0.35 < at_its_best["trust"]
    page = box.read(DECAYED_PAGE)
    assert page.index(WEEKEND) < page.index("Not in use") < page.index(PAYOUTS)

    # One belief is contradicted, and a hypothesis meets its kill criterion.
    box.note("learning/crypto/new fee.md", NEW_FEE, source_url=next(iter(SOURCES)) + "9")
    log.write_text("".join(json.dumps({"id": n, "price": 0.5, "pnl": -9}) + "\n" for n in range(3)))
    await live(2)
    await decide("contradiction", "approve")
    await decide("hypothesis_kill", "approve")
    assert (await do.claims())[FEE]["confidence"] < 0.5
    await live(44)
    assert "no" in await forecasts_on(FEE)

    # The finding is killed, and more of its evidence does not bring it back.
    await do.job("predict")
    assert (await forecasts_on(WEEKEND))[-1] is None
    await do("kill", claim=WEEKEND, why="the sampler skipped Saturdays")
    box.note("learning/polymarket/again.md", "On weekends, spreads on prediction markets get wider")
    box.note("memory/newest.md", "The taker fee is 4% on crypto markets")
    await do("predict", claim="The Fed cuts in September", p=0.6, by="2026-09-30")
    await live(60)
    assert (clock() - started).days == 182
    assert sorted(await do.claims(state="killed")) == sorted(
        [WEEKEND, LATE, "On weekends, spreads on prediction markets get wider"]
    )
    assert (await forecasts_on(WEEKEND))[-1] == "no"
    assert box.read(FINDINGS).count(f"## {WEEKEND}") == 1
    assert "killed belief" in box.read(FINDINGS)

    async def everything():
        await do("sync")
        ledger = await do("claims", all=True)
        return {
            "ledger": ledger,
            "then": await do("claims", all=True, as_of="2026-06-01"),
            "why": [await do("why", claim=row["id"]) for row in ledger["claims"]],
            "queue": await do("review"),
            "scores": await do("calibration"),
            "forecasts": await do("forecasts", all=True),
            "hypotheses": await do("hypotheses", all=True),
            "pages": [box.read(page) for page in (INBOX_PAGE, FORECASTS_PAGE, FINDINGS)],
            "events": (await do("status"))["counts"]["events"],
        }

    before, chats = await everything(), len(ollama.chats)
    assert {item["kind"] for item in before["queue"]["items"]} >= {"contradiction", "forecast_due"}
    assert before["scores"]["n"] >= 3
    await do.lose_the_index()
    assert await everything() == before
    assert (do.brain.models.judge.loaded, len(ollama.chats)) == (False, chats)
