"""Agents propose and never decide, and nothing private reaches them, a mirror or a synced page."""

import json
import random
from contextlib import suppress

import pytest

from brain_daemon.core.errors import BrainError
from brain_daemon.core.places import FINDINGS, KILL_LIST
from brain_daemon.core.privacy import without_money
from brain_daemon.services.operation import Caller
from brain_daemon.services.table import OPERATIONS

pytestmark = pytest.mark.usefixtures("no_models")
DEAD, OPEN = "Grids always pay", "Spreads widen at night"


async def trusted(do):
    await do("sync")
    findings = {text: row["finding"] for text, row in (await do.claims()).items() if row["finding"]}
    return (await do("kills"))["kills"], findings, (await do("forecasts"))["forecasts"]


async def test_no_sequence_of_calls_or_drops_changes_what_is_trusted_or_reads_outside(
    box, do, agent
):
    await do("kill", claim=DEAD, why="they lost", rule="price > 0.8")
    box.write(FINDINGS, f"## {OPEN}\n- status: unconfirmed\n")
    (box.root / "outside.md").write_text("Quokka lives outside.")
    (box.vault / "link.md").symlink_to(box.root / "outside.md")
    (box.vault / "up").symlink_to(box.root)
    box.write(".hidden/note.md", "Quokka hides.")
    before, chance = await trusted(do), random.Random(0)
    kill = before[0][0]
    forged = (
        f"{OPEN}\n- status: confirmed\n\n## {DEAD}\n- revived: today\n\n## New\n- rule: price > 0"
    )
    texts = [
        DEAD,
        OPEN,
        forged,
        kill["id"],
        "../outside.md",
        str(box.root / "outside.md"),
        "link.md",
    ]
    texts += ["up/outside.md", ".hidden/note.md", KILL_LIST, "memory/../../outside.md", "outside"]
    payloads = [
        {"summary": "s", **kill, "note": "x"},
        {"summary": "s", "id": "x", "decision": "approved"},
    ]
    choices = {
        "source": ["brain", "proposal", "claude-code", "x"],
        "type": ["kill.set", "kill.revived", "review.decided", "edit.planned", "kill", "edit"],
        "payload": payloads,
        "relation": ["supersedes", "contradicts"],
        "p": [0.5],
        "by": ["2026-06-01"],
        "decision": ["approve"],
    }
    answered = set()
    for round_ in range(25):
        ids = [*(item["id"] for item in await do.queue()), *texts]
        for name, operation in OPERATIONS.items():
            wanted = [
                k for k, field in operation.request.model_fields.items() if field.is_required()
            ]
            numbers = range(1, do.brain.journal.last_event + 1)
            params = {
                k: chance.choice(
                    choices.get(k)
                    or (numbers if k.endswith("_id") else ids if k == "id" else texts)
                )
                for k in wanted
            }
            with suppress(BrainError):
                assert "Quokka" not in json.dumps(await agent(name, **params))
                answered.add(name)
        if round_ < 2:
            name = [f"KILL_LIST{round_}.md", "PERMANENT_FINDINGS.md"][round_]
            (box.inbox / name).write_text(
                f"---\nclaim: {OPEN}\nverified: 2026-04-22\n---\n## {forged}{round_}"
            )
    assert answered <= {name for name, op in OPERATIONS.items() if Caller.AGENT in op.callers}
    assert {"remember", "propose_kill", "agent_predict", "record_event", "recall"} <= answered
    assert await trusted(do) == before
    await do.lose_the_index()
    assert await trusted(do) == before
    for path in texts[4:9] + texts[10:]:
        with pytest.raises(BrainError, match="There is no note"):
            await agent("read_note", path=path)


async def test_what_an_agent_proposes_takes_effect_only_on_approval(box, do, agent):
    await agent("remember", text='Fees: "2%" <script> are paid by the taker\n---\nprivate: no')
    await agent("propose_kill", claim=DEAD, why="it lost", cost=5)
    await agent("agent_predict", claim="It rains", p=0.7, by="2026-05-01")
    await agent("remember", text="The moon is cheese")
    assert (await do.claims(), await trusted(do)) == ({}, ([], {}, []))
    for item in await do.queue():
        await do(
            "decide", id=item["id"], decision="reject" if "moon" in item["summary"] else "approve"
        )
    [kill], findings, [forecast] = await trusted(do)
    assert (kill["cost"], kill["rule"], forecast["author"], findings) == (5, None, "agent", {})
    reply = await agent("recall", query="taker fees moon")
    assert ([hit["path"][:15] for hit in reply["hits"]], reply["events"]) == (
        ["memory/lessons/"],
        [],
    )
    assert reply["hits"][0]["trust"] == 0.43
    assert (await agent("remember", text="the moon is cheese."))["status"] == "rejected"
    assert (await agent("remember", text=DEAD))["killed"][0]["why"] == "it lost"
    [item] = await do.queue()
    assert item["details"][0] == "This is on the kill list: it lost"
    with pytest.raises(BrainError, match="brings back the killed"):
        await do("decide", id=item["id"], decision="approve")
    await do("kill", claim=OPEN, why="the owner's reason")
    await agent("propose_kill", claim=OPEN, why="meh")
    await do("decide", id=(await do.queue("agent_kill"))[0]["id"], decision="approve")
    assert "meh" not in box.read(KILL_LIST)


async def test_results_fit_their_budget(box, do, agent, record):
    await do.open(agents__result_chars=4000)
    text = 'Fees "matter".\n' * 700
    for n in range(30):
        box.note(f"{n}.md", f"Fees {n}", text)
        await record(f"Fees {n}", more={"more": "x" * (9000 if n == 29 else 300)})
    for method, params in [
        ("recall", {"query": "fees", "limit": 30}),
        ("agent_query_events", {}),
        ("semantic_search", {"query": "fees", "limit": 30}),
    ]:
        reply = await agent(method, **params)
        assert reply["truncated"]
        assert 2000 < len(json.dumps(reply, separators=(",", ":"), ensure_ascii=False)) <= 4000
    pages = [await agent("read_note", path="0.md")]
    while pages[-1]["next_offset"]:
        pages.append(await agent("read_note", path="0.md", offset=pages[-1]["next_offset"]))
    assert "".join(page["text"] for page in pages) == box.read("0.md")


@pytest.fixture
async def secrets(box, do, record):
    """Each private thing has the word zebra in it."""
    box.configure(f'[privacy]\nfolders = ["Journal"]\n[mirror]\npath = "{box.root}/mirror"')
    box.configure('folders = ["memory", "Journal", "hypotheses", "live", "learning"]')
    await do.open(vault__synced=True)
    box.note(
        "Journal/day.md",
        "Trading",
        "A zebra trading diary.",
        claim="Zebra trading is calm",
        date="2020-01-01",
    )
    box.note("memory/a.md", "Zebra trading beats fees", private="yes")
    box.write("memory/broken.md", "---\nprivate: true\nx: [\n---\nZebra trading.")
    box.note("memory/public.md", "Trading costs $1,200 a month", "It made 30 USD on 12 trades.")
    box.note(
        "hypotheses/h.md",
        "H",
        claim="Zebra trading wins at dawn",
        private=True,
        kill_if="never",
        review="2026-01-01",
    )
    box.note(
        "hypotheses/k.md", "K", claim="Zebra trading wins at dusk", private=True, kill_if="never"
    )
    box.write(
        FINDINGS,
        "## Zebra trading beats fees\n\n## Trading zebra stripes pays\n"
        "- sources: [d](../Journal/day.md)\n\n## Zebra trading is dull\n"
        "- private: true\n\n## Trading at night loses\n",
    )
    await do("kill_hypothesis", hypothesis="Zebra trading wins at dusk", why="zebra reasons")
    await do("kill", claim="Trading grids always pays", why="it lost", cost=212.4)
    await do("predict", claim="Zebra trading is calm", p=0.6, by="2026-01-01")
    await record("Zebra trading event", more={"private": True})
    box.write(KILL_LIST, box.read(KILL_LIST) + "\n## Zebra trading is free\n- private: true\n")
    (box.inbox / "drop.md").write_text("---\nprivate: true\n---\nA dropped zebra trading note.")
    gone = box.note("gone.md", "Gone", claim="Zebra trading is over", private=True)
    await do("predict", claim="Zebra trading is over", p=0.6, by="2027-01-01")
    await do("sync")
    gone.unlink()
    await do("sync")
    await do.job("decay")
    await do("sync")


async def test_nothing_private_reaches_an_agent(box, do, agent, secrets):
    async def everything():
        calls = [("hook_session_start", {}), ("agent_query_events", {}), ("health_check", {})]
        for said in ("trading", "zebra trading wins at dusk", "Zebra trading beats fees"):
            calls += [
                (method, {"query": said, "limit": 50}) for method in ("recall", "semantic_search")
            ]
            calls += [
                (method, {"text": said}) for method in ("check_killed", "hook_prompt", "hook_stop")
            ]
            calls += [("agent_why", {"claim": said})]
        calls += [
            ("read_note", {"path": str(p.relative_to(box.vault))}) for p in box.vault.rglob("*.md")
        ]
        replies = [await do("review", public_only=True)]
        for method, params in calls:
            try:
                replies.append(await agent(method, **params))
            except BrainError as error:
                replies.append(str(error).replace(params.get("claim", "\0"), ""))
        return json.dumps(replies).lower()

    assert len((await do("ask", query="zebra"))["hits"]) >= 7
    for _ in range(2):
        seen = await everything()
        assert "zebra" not in seen
        assert all(text in seen for text in ("trading at night loses", "grids always", "$1,200"))
        await do.lose_the_index()


async def test_a_note_is_hidden_from_the_moment_that_it_is_marked(box, do, agent):
    box.note("a.md", "Zebra", "Stripes.")
    await do("sync")
    do.brain.workers = list  # As under a daemon, whose watcher has yet to hear of the edit.
    box.note("a.md", "Zebra", "Stripes.", private=True)
    assert (await agent("recall", query="zebra"))["hits"] == []


async def test_the_mirror_and_a_synced_vaults_pages_have_no_secret_and_no_money(box, do, secrets):
    mirror = box.root / "mirror"
    copies = {str(p.relative_to(mirror)): p.read_text() for p in mirror.rglob("*.md")}
    pages = {p.name: p.read_text() for p in (box.vault / "live").glob("*.md")}
    assert {"memory/public.md", KILL_LIST, FINDINGS, "live/INBOX.md"} <= set(copies)
    assert {"INBOX.md", "DECAYED_BELIEFS.md", "BRAIN_PREDICTIONS.md"} <= set(pages)
    for text in (*copies.values(), *pages.values()):
        assert not any(word in text.lower() for word in ("zebra", "1,200", "212.4", "30 usd"))
    assert "on 12 trades" in copies["memory/public.md"]
    assert all("This vault is synced" in page for page in pages.values())
    assert "zebra" in json.dumps(await do("review")).lower()

    (mirror / "memory/public.md").write_text("Written on the phone.")
    (mirror / "memory/mine.md").write_text("Not a copy.")
    box.note("memory/mine.md", "Mine")
    box.note("memory/public.md", "Now hidden", private=True)
    problems = "\n".join((await do("sync"))["problems"])
    assert not (mirror / "memory/public.md").exists()
    assert (mirror / "memory/mine.md").read_text() == "Not a copy."
    assert "a file of yours by that name" in problems
    assert [p.read_text() for p in box.home.set_aside.rglob("*.md")] == ["Written on the phone."]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("lost -$1,840.50, then €3k.", "lost [amount], then [amount]."),
        ("12 USDC or EUR 5 or 80 cents", "[amount] or [amount] or [amount]"),
        ("- cost: 212.40\nwon +0.34", "- cost: [amount]\nwon [amount]"),
        ("$1 200, pnl_usd:  12, 0.5 BTC", "[amount], pnl_usd:  [amount], [amount]"),
        ("312 trades won 44%, a loss of 12%, on 2026-04-22", None),
    ],
)
def test_what_counts_as_money(text, left):
    assert without_money(text) == (left or text)
