"""Claims and evidence follow the vault, and repetition moves nothing."""

import os
import shutil
from datetime import timedelta

import pytest

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.services.operation import Caller
from tests.support.sandbox import eventually

FEES = "Taker fees eat the edge on short markets"
pytestmark = pytest.mark.usefixtures("no_models")


def aged(path, clock, days):
    moment = (clock() - timedelta(days)).timestamp()
    os.utime(path, (moment, moment))
    return path


async def test_what_is_a_claim(do, box):
    box.note("anywhere.md", "A topic", claim="Fees rose in March")
    box.note("learning/crypto/a.md", "Funding rates predict reversals")
    box.note("learning/crypto/topic.md", "Notes on funding rates")
    box.note("projects/b.md", "This heading is outside the three folders")
    box.note("live/c.md", "The brain's own pages never count", claim="Pages never count")
    box.note("memory/d (Conflicted copy mac 202604220900).md", "Conflict copies never count")
    box.write("memory/PERMANENT_FINDINGS.md", "# Findings\n## 1. **Latency** matters\nOwn data.\n")
    claims = await do.claims()
    assert {text: (row["domain"], row["finding"]) for text, row in claims.items()} == {
        "Fees rose in March": ("general", None),
        "Funding rates predict reversals": ("crypto", None),
        "Latency matters": ("general", "confirmed"),
    }
    assert list(await do.claims(domain="Crypto")) == ["Funding rates predict reversals"]


async def test_each_piece_decays_on_its_own(do, box, clock):
    box.note("learning/polymarket/a.md", FEES, date="2026-04-22")
    fresh = (await do.claims())[FEES]
    assert (fresh["alpha"], fresh["beta"], round(fresh["trust"], 2)) == (2, 1, 0.43)

    box.note("learning/polymarket/b.md", FEES, date="2026-01-01", verified="2026-04-08")
    box.note("learning/polymarket/c.md", FEES, date="2026-03-25", evidence_polarity="negative")
    aged(box.note("learning/polymarket/d.md", FEES), clock, 42)
    box.note("learning/polymarket/e.md", FEES, date="2062-01-01")
    why = await do("why", claim="taker fees")
    assert [(row["source"][-4:], row["polarity"], row["weight"]) for row in why["evidence"]] == [
        ("a.md", "for", 1),
        ("e.md", "for", 1),
        ("b.md", "for", 0.5),
        ("c.md", "against", 0.25),
        ("d.md", "for", 0.125),
    ]
    clock.advance(days=14)
    await do.job("backfill")
    later = (await do.claims())[FEES]
    assert (later["alpha"], later["beta"], later["sources"]) == (1 + 2.625 / 2, 1.125, 5)


async def test_a_domain_may_have_its_own_half_life(do, box):
    box.configure("[domains.Crypto]\nhalf_life_days = 2")
    box.note("memory/a.md", FEES, date="2026-04-20", domain="crypto")
    assert (await do.claims())[FEES]["alpha"] == 1.5
    assert "bitcoin" in do.brain.settings.domain_keywords["crypto"]


async def test_a_thousand_touches_copies_and_renames_move_nothing(do, box, clock):
    note = aged(box.note("learning/crypto/a.md", FEES), clock, 30)
    before = await do.claims()
    assert before[FEES]["alpha"] == 1.5
    for number in range(1000):
        note.touch()
        shutil.copy(note, box.vault / "memory" / f"copy {number}.md")
        note = note.rename(note.with_name(f"renamed {number}.md"))
        if number % 100 == 0:
            assert await do.claims() == before
    assert await do.claims() == before
    await do.lose_the_index()
    assert await do.claims() == before


async def test_a_copy_elsewhere_changes_neither_the_domain_nor_a_future_date(do, box, clock):
    note = box.note("memory/a.md", FEES, verified="2062-01-01")
    await do("sync")
    clock.advance(days=90)
    before = await do.claims()
    box.write("learning/polymarket/a.md", note.read_text())
    assert (await do.claims(), before[FEES]["alpha"]) == (before, 1.5)


async def test_dropping_a_note_again_is_no_news(do, box, clock):
    note = box.note("learning/crypto/a.md", FEES, "Bitcoin fills, 212 of them.", date="2026-03-23")
    before = await do.claims()
    for _ in range(3):
        captured = await do("capture", file=str(note))
        assert await do.claims() == before
    note.unlink()
    (box.vault / captured["path"]).unlink()
    assert await do.claims() == {}
    await do("capture", text=f"# {FEES}\n\nBitcoin fills, 212 of them.")
    assert (await do.claims())[FEES]["last_supported"] <= "2026-04-22"
    dated = (await do.claims())[FEES]["last_supported"]
    clock.advance(days=9)
    shutil.rmtree(box.vault / "learning")
    assert await do.claims() == {}
    await do("capture", text=f"# {FEES}\n\nBitcoin fills, 212 of them.")
    assert (await do.claims())[FEES]["last_supported"] == dated


async def test_one_page_or_one_text_is_one_source(do, box):
    box.note("learning/a.md", FEES, source_url="https://www.example.org/fees/?utm_source=x#top")
    box.note("learning/b.md", FEES, source_url="http://example.org/fees")
    box.note("learning/c.md", FEES, "A wire story.", source_url="https://one.example/story")
    box.note("learning/d.md", FEES, "A  wire\nstory.", source_url="https://two.example/story")
    box.note("learning/e.md", FEES, source_url="https://example.org/fees?page=2")
    assert (await do.claims())[FEES]["sources"] == 3


async def test_a_note_keeps_its_identity_and_first_date(do, box, clock):
    note = aged(box.note("memory/a.md", FEES), clock, 90)
    before = await do.claims()
    note.unlink()
    box.note("memory/moved.md", FEES, "Renamed and rewritten while nothing was watching.")
    assert await do.claims() == before

    box.note("memory/moved.md", "Fees")
    assert await do.claims() == {}
    gone = (await do.claims(all=True))[FEES]
    assert (gone["status"], gone["sources"], gone["confidence"]) == ("deprecated", 0, 0.5)
    box.note("memory/moved.md", FEES, "It is back.")
    assert await do.claims() == before
    history = [row["what"].split(" from")[0] for row in (await do("why", claim=FEES))["history"]]
    assert history == ["evidence for it", "withdrawn by memory/moved.md", "evidence for it"]


async def test_what_cannot_be_read_withdraws_nothing(do, box):
    note = box.note("memory/a.md", FEES, evidence_polarity="negative")
    before = await do.claims()
    note.write_text(note.read_text().replace("negative", 'negative"\n  : [', 1))
    assert await do.claims() == before
    note.write_bytes(b"\x00\x01\x02" * 99)
    assert await do.claims() == before
    box.vault.rename(box.root / "unmounted")
    assert await do.claims() == before
    with pytest.raises(BrainError, match="unavailable"):
        await do.job("backfill")


async def test_an_unclear_field_is_reported_and_never_counted_for(do, box):
    box.note("memory/a.md", FEES, evidence_polarity="negativ")
    box.note("memory/b.md", "Grids lose money in trends", date="03/04/2026")
    problems = (await do("sync"))["problems"]
    assert (await do.claims())[FEES]["sources"] == 0
    assert sorted(problem[:30] for problem in problems) == [
        "memory/a.md: its `evidence_pol",
        "memory/b.md: its `date` is no ",
    ]


async def test_as_of_shows_what_was_believed_then(do, box, clock):
    first = box.note("memory/a.md", FEES, date="2026-04-01")
    then = await do.claims()
    clock.advance(days=10)
    box.note("memory/backdated.md", FEES, date="2026-03-01")
    first.unlink()
    await do("kill", claim=FEES, why="the fee was cut")
    assert await do.claims() == {}
    assert await do.claims(as_of="2026-04-22") == then
    why = await do("why", claim=FEES, as_of="22 April 2026")
    assert ([row["source"] for row in why["evidence"]], len(why["history"])) == (["memory/a.md"], 1)

    before_the_ledger = await do("claims", as_of="2026-03-01")
    assert [row["alpha"] for row in before_the_ledger["claims"]] == [2]
    assert "goes by the dates" in before_the_ledger["notices"][0]
    with pytest.raises(BrainError, match="not in the ledger on 2026-02-01"):
        await do("why", claim=FEES, as_of="2026-02-01")
    with pytest.raises(UsageError, match="has not come yet"):
        await do("claims", as_of="2027-01-01")


async def test_the_owner_verifies_deprecates_and_supersedes(do, box, clock):
    note = box.note("learning/crypto/a.md", FEES, date="2026-01-22")
    untouched = note.read_bytes()
    assert list(await do.claims(state="decayed")) == [FEES]
    for changed in (True, False):
        reply = await do("verify", claim=FEES.upper())
        assert (reply["changed"], reply["claim"]["alpha"]) == (changed, 2.125)
    clock.advance(days=30)
    assert (await do("verify", claim=reply["claim"]["id"][:8]))["claim"]["alpha"] == 2.0625

    await do("deprecate", claim=FEES, why="fees changed")
    assert (await do.claims(state="deprecated"))[FEES]["reason"] == "fees changed"
    assert (await do("verify", claim=FEES))["claim"]["status"] == "active"

    old = (await do("supersede", claim=FEES, by="Taker fees are zero"))["claim"]
    [new] = (await do.claims()).values()
    assert (old["superseded_by"], new["domain"], new["sources"]) == (new["id"], "crypto", 1)
    assert note.read_bytes() == untouched


async def test_rulings_are_the_owners_and_never_guessed(do, box):
    box.note("memory/a.md", FEES)
    with pytest.raises(BrainError, match="Only the owner"):
        await do("verify", Caller.AGENT, claim=FEES)
    with pytest.raises(BrainError, match=f"(?s)The closest.*{FEES}"):
        await do("deprecate", claim="taker fees")
    claim = (await do.claims())[FEES]["id"]
    forged = {"claim": claim, "is_retired": True, "why": "", "successor": None}
    await do("record_event", source="brain", type="claim.ruled", payload=forged | {"summary": "s"})
    await do.lose_the_index()
    assert list(await do.claims()) == [FEES]
    await do("kill", claim=FEES, why="measured")
    with pytest.raises(BrainError, match="is killed"):
        await do("verify", claim=FEES)


async def test_decayed_beliefs_in_use_come_first_and_ask(do, box, clock):
    clipping = "Old <script> clippings | fade in peace"
    box.note("learning/crypto/a.md", "A clipping", claim=clipping, date="2025-01-01")
    box.note("learning/crypto/b.md", FEES, date="2026-02-01")
    box.note("learning/crypto/c.md", "Grids lose money in trends", date="2026-04-20")
    mine = box.write("live/DECAYED_BELIEFS.md", "My own page.\n").read_text()
    await do("ask", query="taker fees")
    assert (await do.job("decay"))["decayed"] == 2
    page = box.read("live/DECAYED_BELIEFS.md")
    assert (
        page.index(FEES) < page.index("Not in use") < page.index("&lt;script> clippings \\| fade")
    )
    assert "Grids" not in page
    assert box.read("live/archive/DECAYED_BELIEFS-2026-04-22.md") == mine

    [item] = await do.queue("decayed")
    clock.advance(days=91)
    assert await do.claims(state="in-use") == {}
    await do("decide", id=item["id"], decision="approve")
    assert FEES not in await do.claims(state="decayed")
    await do.job("decay")
    assert len(list((box.vault / "live/archive").iterdir())) == 1


async def test_recall_weighs_belief_and_age_but_keeps_the_only_answer(do, box):
    old, new = "The taker fee is 2% on crypto markets", "The taker fee is 3% on crypto markets"
    box.note("memory/a.md", old, date="2025-01-01")
    box.note("memory/b.md", new, "Seen on the venue's page.", date="2026-04-20")
    box.note("memory/c.md", "The safe deposit key is in the blue drawer", date="2019-01-01")
    box.note("memory/d.md", "Risk is the key to sizing", date="2026-04-22")
    assert (await do.paths("taker fee"))[:2] == ["memory/b.md", "memory/a.md"]
    assert (await do.paths("where is the deposit key"))[0] == "memory/c.md"
    await do("supersede", claim=new, by=old)
    hits = (await do("ask", query="taker fee"))["hits"]
    assert [(hit["path"], hit["belief"]["status"]) for hit in hits[:2]] == [
        ("memory/a.md", "active"),
        ("memory/b.md", "deprecated"),
    ]


async def test_narration_is_kept_and_out_of_recall_unless_asked_for(do, box):
    box.note("memory/a.md", "First test fails")
    box.note("memory/b.md", "The test rig is in the garage", durability="session")
    box.note("memory/c.md", "Second test passes", durability="durable")
    reply = await do("ask", query="test")
    assert [hit["path"] for hit in reply["hits"]] == ["memory/c.md"]
    assert "Left out as narration: 2" in reply["notices"][-1]
    assert len((await do("ask", query="test", session=True))["hits"]) == 3
    assert list(await do.claims()) == ["Second test passes"]
    assert len(await do.claims(state="session")) == 2


async def test_distilled_statements_are_claims_only_with_their_quote(do, box, ollama):
    text = "The fee was raised to two percent in March. " + "Nothing else happened at all. " * 20
    statements = [
        {"claim": "The fee is 2%", "quote": "The fee was raised to two percent"},
        {"claim": "The venue is closing", "quote": "words that the source never had"},
    ]
    ollama.script = [{"reasoning": "", "summary": "Fees rose.", "statements": statements}]
    await do("capture", text=f"# Fee news\n\n{text}")
    await do("sync")
    assert list(await do.claims()) == ["The fee is 2%"]


def test_the_daemon_follows_edits_by_itself(box):
    def evidence_events():
        return len(box.call("query_events", type="evidence.set")["events"])

    box.start()
    note = box.note("memory/a.md", FEES)
    eventually(lambda: evidence_events() == 1)
    note.rename(box.vault / "learning/b.md")
    box.note("memory/c.md", FEES)
    eventually(lambda: evidence_events() == 2)
    [claim] = box.json("claims")["claims"]
    assert claim["sources"] == 2
    assert box.call("query_events", type="evidence.withdrawn")["events"] == []
    assert "learning/b.md" in box.run("why", claim["id"][:6]).stdout
