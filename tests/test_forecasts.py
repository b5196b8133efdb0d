"""Forecasts: making them, settling them on fresh evidence, and the record."""

import shutil

import pytest

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.places import FINDINGS, FORECASTS_PAGE
from tests.support.beliefs import WEEKEND

FILLER = "The desk sampled the order books every minute for a quarter. " * 3


async def outcomes(do):
    return {
        row["claim"]: (row["outcome"], row["reason"])
        for row in (await do.job("resolve"))["forecasts"]
    }


async def test_a_dropped_article_resolves_a_forecast_no(do, box, clock):
    holds = "Maker rebates make quoting profitable on thin books"
    box.note("learning/polymarket/a.md", WEEKEND)
    box.note("learning/polymarket/b.md", holds)
    assert {row["by"] for row in (await do.job("predict"))["forecasts"]} == {"2026-05-06"}
    clock.advance(days=5)
    (box.inbox / "study.html").write_text(
        f"<html><title>A quarter of order books</title><body><article><p>{FILLER}</p><p>In our "
        "sample, spreads on prediction markets do not widen at weekends. We also found that maker "
        f"rebates make quoting on thin books profitable.</p><p>{FILLER}</p></article></body></html>"
    )
    (box.inbox / "lunch.txt").write_text("The lunch is on Friday, and the market is at weekends.")
    await do("sync")
    study = "learning/polymarket/2026-04-27-a-quarter-of-order-books.md"
    clock.advance(days=9)
    assert await outcomes(do) == {}
    clock.advance(days=1)
    assert await outcomes(do) == {
        WEEKEND: ("no", f"of 2 fresh sources, 0 support it and 1 contradict it; see {study}"),
        holds: ("yes", f"of 2 fresh sources, 1 support it and 0 contradict it; see {study}"),
    }


async def test_what_an_article_only_reports_or_the_brain_wrote_is_no_support(do, box, clock):
    said = WEEKEND.lower()
    articles = {
        f"Some people claim that {said}. That is false: our data shows no such thing.": "no",
        f"It is a myth that {said}.": "no",
        f"Many traders believe {said}. We have not looked into it.": "void",
        f"Everyone knows it by now, and our own data agrees: {said}.": "yes",
        FORECASTS_PAGE: "void",
    }
    box.note("learning/polymarket/a.md", WEEKEND)
    for text, outcome in articles.items():
        await do.job("predict")
        if text == FORECASTS_PAGE:
            await do("capture", file=str(box.vault / text))
        else:
            await do("capture", text=f"# Field notes\n\n{text}")
        await do("sync")
        clock.advance(days=15)
        assert (await outcomes(do))[WEEKEND][0] == outcome, text


@pytest.mark.usefixtures("no_models")
class TestWithNoModel:
    async def test_ten_a_round_and_findings_first(self, do, box, clock):
        box.write(FINDINGS, f"## {WEEKEND}\n## Fee structure\nA topic, which cannot be forecast.\n")
        box.note("memory/narration.md", "CI passed in 2 minutes")
        for number in range(12):
            box.note(f"memory/{number}.md", f"Strategy {number} is profitable")
        first = (await do.job("predict"))["forecasts"]
        assert (len(first), first[0]["claim"], first[0]["p"]) == (10, WEEKEND, 0.6667)
        assert (await do.job("predict"))["forecasts"] == []
        clock.advance(days=7)
        assert len((await do.job("predict"))["forecasts"]) == 3

    async def test_only_independent_sources_that_came_in_time_count(self, do, box, clock):
        def said(name, polarity, **fields):
            return box.note(f"memory/{name}.md", WEEKEND, evidence_polarity=polarity, **fields)

        old = said("old", "positive", source_url="https://old.example/")
        await do.job("predict")
        clock.advance(days=1)
        shutil.copy(old, box.vault / "memory/copy.md")
        old.write_text(old.read_text() + "Edited since it was copied.")
        said("dated before", "positive", date="2024-01-01")
        said("same page", "positive", source_url="https://old.example/?utm_source=x")
        said("for", "positive", source_url="https://for.example/")
        said("for again", "positive", source_url="https://for.example/")
        said("against", "negative")
        said("against too", "negative")
        await do("sync")
        clock.advance(days=30)
        said("late", "positive")
        said("late too", "positive")
        await do("kill", claim=WEEKEND, why="after the date, so the evidence decides")
        outcome, reason = (await outcomes(do))[WEEKEND]
        assert (outcome, reason[:52]) == (
            "no",
            "of 3 fresh sources, 1 support it and 2 contradict it",
        )

    async def test_a_kill_is_no_and_silence_is_void(self, do, box, clock):
        box.note("memory/a.md", WEEKEND)
        box.note("memory/b.md", "Grids lose money in trends")
        await do.job("predict")
        await do("kill", claim=WEEKEND, why="a sampling bug")
        assert await outcomes(do) == {WEEKEND: ("no", "the belief was killed: a sampling bug")}
        clock.advance(days=31)
        assert (await outcomes(do))["Grids lose money in trends"][0] == "void"
        record = await do("calibration")
        assert (record["n"], record["void"], record["enough"]) == (1, 1, False)
        page = box.read(FORECASTS_PAGE)
        assert all(words in page for words in ("1 void", "too few", "0.25 is a coin flip"))

    async def test_a_source_that_cannot_be_judged_is_no_silence(self, do, box, clock):
        box.note("memory/a.md", WEEKEND)
        await do.job("predict")
        box.note("memory/b.md", "Field notes", "Spreads stayed tight at weekends.")
        await do("sync")
        clock.advance(days=31)
        reply = await do.job("resolve")
        assert (reply["still_open"], "only the judge" in reply["notices"][0]) == (1, True)

    async def test_the_owner_settles_their_own(self, do, clock):
        made = await do("predict", claim="The Fed cuts in May", p="70%", by="2026-05-31")
        clock.advance(days=60)
        assert await outcomes(do) == {}
        [item] = await do.queue("forecast_due")
        await do("decide", id=item["id"], decision="reject")
        assert (await do("calibration"))["brier"] == pytest.approx(0.49)
        corrected = await do("resolve", id=int(made["id"]), outcome="YES")
        assert "It was resolved no" in corrected["notices"][0]
        assert (await do("calibration", author="owner"))["brier"] == pytest.approx(0.09)
        assert (await do("calibration", author="brain"))["brier"] is None
        with pytest.raises(BrainError, match="no forecast 1"):
            await do("resolve", id="1" * 30, outcome="yes")

    @pytest.mark.parametrize("p", [70, -0.1, "nan", float("nan"), "likely", True])
    async def test_what_is_no_probability_is_refused(self, do, p):
        with pytest.raises(UsageError, match=r"^p: "):
            await do("predict", claim="It rains", p=p, by="2026-05-31")

    async def test_from_fifty_on_the_record_corrects_new_probabilities(self, do, box, clock):
        for number in range(10):
            box.note(f"memory/{number}.md", f"Strategy {number} is profitable")
        rounds = []
        for _ in range(6):
            rounds.append((await do.job("predict"))["forecasts"])
            for number, forecast in enumerate(rounds[-1]):
                await do("resolve", id=forecast["id"], outcome="yes" if number < 2 else "no")
            clock.advance(days=1)
        assert all(made[0]["p"] > 0.65 for made in rounds[:5])
        assert 0.2 < rounds[5][0]["p"] < 0.3
