"""Rewordings, contradictions and killed beliefs in the ledger, by the real judge."""

import pytest

from brain_daemon.core.errors import BrainError
from tests.support.beliefs import WEEKEND

REWORDED = "Prediction market spreads are wider on weekends"
OLD, NEW = "The taker fee is 2% on crypto markets", "The taker fee is 3% on crypto markets"


async def test_rewordings_share_evidence_until_the_owner_parts_them(do, box):
    box.note("memory/a.md", WEEKEND, source_url="https://a.example/1")
    await do("sync")
    box.note("memory/b.md", REWORDED, source_url="https://b.example/1")
    box.note("memory/c.md", REWORDED, source_url="https://a.example/1")
    await do("sync")
    [merged] = (await do.claims()).values()
    assert (merged["text"], merged["rewordings"], merged["sources"]) == (WEEKEND, [REWORDED], 2)

    assert (await do("unmerge", claim=REWORDED))["changed"]
    for note in ("b", "c"):
        (box.vault / f"memory/{note}.md").unlink()
    await do("sync")
    box.note("memory/b.md", REWORDED)
    await do("sync")
    assert [row["sources"] for row in (await do.claims()).values()] == [1, 1]


async def test_a_contradiction_waits_for_the_owner_and_retires_nothing(do, box, clock):
    box.note("memory/new.md", NEW, date="2026-04-22")
    box.note("memory/old.md", OLD, date="2026-01-22")
    box.note("memory/other.md", "The maker fee is 1% on sports markets")
    box.note("memory/lunch.md", "The lunch is on Friday")
    box.note("memory/call.md", "The call is on Thursday")
    box.note("memory/s1.md", "First test fails")
    box.note("memory/s2.md", "First test passes")
    await do("sync")
    [item] = await do.queue()
    assert item["summary"] == f'"{NEW}" contradicts "{OLD}"'
    assert item["id"] in box.read("live/INBOX.md")
    assert [tie["text"] for tie in (await do("why", claim=OLD))["ties"]] == [NEW]

    await do("decide", id=item["id"], decision="snooze", days=3)
    assert await do.queue() == []
    clock.advance(days=3)
    assert await do.queue() == [item]
    await do("decide", id=item["id"], decision="approve")
    claims = await do.claims()
    assert (claims[OLD]["beta"], claims[NEW]["beta"], await do.queue()) == (2, 1, [])
    assert item["id"] not in box.read("live/INBOX.md")
    with pytest.raises(BrainError, match="was approved already"):
        await do("decide", id=item["id"], decision="approve")


async def test_the_older_may_win_and_a_rejected_item_stays_away(do, box):
    box.note("memory/old.md", OLD, date="2026-01-22")
    box.note("memory/new.md", NEW)
    box.note("memory/a.md", WEEKEND, date="2026-01-22")
    opposite = box.note("memory/b.md", "Spreads narrow on prediction markets at weekends")
    await do("sync")
    fees, spreads = sorted(await do.queue(), key=lambda item: "Spreads" in item["summary"])
    await do("decide", id=fees["id"], decision="approve", keep="older")
    assert [(await do.claims())[claim]["against"] for claim in (OLD, NEW)] == [0, 1]

    await do("decide", id=spreads["id"], decision="reject")
    away = opposite.rename(box.root / "b.md")
    await do("sync")
    away.rename(opposite)
    box.note("memory/c.md", REWORDED)
    await do("rebuild")
    assert (await do.queue(), (await do("why", claim=WEEKEND))["ties"]) == ([], [])


async def test_narration_that_becomes_durable_is_compared(do, box):
    box.note("memory/old.md", OLD)
    box.note("memory/new.md", NEW, durability="session")
    await do("sync")
    assert await do.queue() == []
    await do("verify", claim=NEW)
    await do("sync")
    assert len(await do.queue("contradiction")) == 1


async def test_a_finding_that_is_taken_for_a_kill_is_put_to_the_owner(do, box):
    box.write("memory/PERMANENT_FINDINGS.md", f"## {REWORDED}\n")
    await do("kill", claim=WEEKEND, why="a sampling bug")
    await do("sync")
    [item] = await do.queue("restates_kill")
    assert await do.claims() == {}
    await do("decide", id=item["id"], decision="reject")
    await do("sync")
    assert list(await do.claims()) == [REWORDED]


async def test_a_kill_takes_its_rewordings_with_it_and_a_revival_frees_them(do, box):
    killed = "Copying the top Polymarket wallets is profitable"
    before, after = (
        "Mirroring the best Polymarket traders makes money",
        "Copying top Polymarket wallets pays",
    )
    box.note("memory/a.md", before)
    box.note("memory/b.md", "Copying the top Polymarket wallets loses money")
    await do("sync")
    await do("kill", claim=killed, why="lag")
    box.note("memory/c.md", after)
    await do("sync")
    assert list(await do.claims()) == ["Copying the top Polymarket wallets loses money"]
    assert await do.queue() == []
    await do("revive", claim=killed)
    assert before in await do.claims()
    assert await do.claims(state="killed") == {}
