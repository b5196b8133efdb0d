"""The promotion gate, and the audit of what is past it."""

import json

import pytest

from brain_daemon.core.places import FINDINGS
from tests.support.beliefs import SOURCES, WEEKEND, agree, rated
from tests.support.sandbox import eventually


async def promote(do):
    return [(row["outcome"], row["reason"]) for row in (await do.job("promote"))["clusters"]]


async def test_claims_in_other_words_cluster_only_if_the_judge_agrees(do, box, ollama):
    ollama.script = [rated(2, 3, 6)]
    claims = [
        WEEKEND,
        "Spreads widen sharply on small prediction markets at weekends",
        "Spreads narrow on sports betting exchanges during weekends",
    ]
    for number, (claim, (url, kind)) in enumerate(zip(claims, SOURCES.items(), strict=True)):
        box.note(f"learning/{number}.md", claim, source_url=url, source_type=kind)
    assert await promote(do) == []
    agreeing = "Thin weekend trading widens the spreads on prediction markets"
    box.note("memory/3.md", agreeing, source_url="https://own.example/x", source_type="own data")
    sweep = (await do("sweep"))["thresholds"]
    assert [row["threshold"] for row in sweep] == [0.65, 0.7, 0.75, 0.8, 0.85, 0.9]
    assert (sweep[0]["reach_the_model"], sweep[-1]["clusters"], ollama.chats) == (1, 0, [])

    [cluster] = (await do.job("promote"))["clusters"]
    assert (cluster["outcome"], sorted(cluster["notes"])) == (
        "promoted",
        ["learning/0.md", "learning/1.md", "memory/3.md"],
    )
    [finding] = (await do.claims(state="finding")).values()
    assert (finding["finding"], finding["sources"]) == ("unconfirmed", 3)

    await do.open(retrieval__mode="keyword")
    assert (await do.job("audit"))["findings"][0]["concerns"] == []
    await do("decide", id=(await do.queue("finding"))[0]["id"], decision="reject")
    assert (await do.claims())[finding["text"]]["sources"] < 3


async def test_a_disputed_claim_is_held_and_stays_so_if_it_loses(do, box, ollama):
    agree(box, date="2026-04-01")
    box.note("memory/opposite.md", WEEKEND.replace("widen", "narrow"))
    assert "you have not said which holds" in (await promote(do))[0][1]
    await do("decide", id=(await do.queue("contradiction"))[0]["id"], decision="approve")
    box.note("memory/more.md", WEEKEND, date="2026-04-20", source_url="https://more.example/")
    assert await promote(do) == [
        ("held", "you chose its opposite, and no newer source supports it")
    ]
    assert ollama.chats == []


@pytest.mark.usefixtures("no_models")
class TestTheGate:
    async def test_what_passes_is_appended_once_and_is_no_evidence(self, do, box, ollama):
        ollama.script = [rated(1, 6, 2)]
        mine = box.write(FINDINGS, "# Mine\r\n```\r\nan open fence").read_bytes()
        agree(box)
        before = (await do.claims())[WEEKEND]
        [cluster] = (await do.job("promote"))["clusters"]
        stages = ["cluster", "diversity", "kill list", "dispute", "counterfactual"]
        assert [stage["stage"] for stage in cluster["stages"] if stage["passed"]] == stages
        assert await promote(do) == []
        assert (box.vault / FINDINGS).read_bytes().startswith(mine)
        written = box.read(FINDINGS)
        assert written.count(f"## {WEEKEND}\n- status: unconfirmed") == 1
        assert all(url in written for url in SOURCES)
        assert (await do.claims())[WEEKEND]["alpha"] == before["alpha"]

        [item] = await do.queue("finding")
        await do("decide", id=item["id"], decision="approve")
        assert box.read(FINDINGS) == written.replace("unconfirmed", "confirmed")
        assert (await do.claims())[WEEKEND]["finding"] == "confirmed"
        box.write(FINDINGS, "# Emptied\n")
        assert (await promote(do), len(ollama.chats)) == ([], 1)

    @pytest.mark.parametrize(
        ("sources", "reason"),
        [
            (
                {
                    f"https://api{n}.venue.co.uk/v1?market={n}": ("docs", "news")[n % 2]
                    for n in range(5)
                },
                "5 of 5 URLs are on one domain, venue.co.uk",
            ),
            (
                {f"https://api.venue.com/v1#{n}": ("docs", "news")[n % 2] for n in range(5)},
                "5 notes citing 1 independent source URL",
            ),
            (dict.fromkeys(SOURCES, "Blog"), "all 3 sources are of one type, blog"),
        ],
    )
    async def test_an_echo_chamber_stops_with_no_model_call(self, do, box, ollama, sources, reason):
        agree(box, sources=sources)
        [(outcome, said)] = await promote(do)
        assert (outcome, ollama.chats, await do.queue()) == ("rejected", [], [])
        assert f"echo chamber: {reason}" in said

    async def test_half_on_one_domain_passes_and_a_killed_belief_does_not(self, do, box, ollama):
        agree(box, sources=SOURCES | {"https://arxiv.org/abs/2601.00002": "paper"})
        await do("kill", claim=WEEKEND, why="a bug in the sampler")
        assert await promote(do) == [("rejected", f'it brings back the killed belief "{WEEKEND}"')]
        assert ollama.chats == []

    @pytest.mark.parametrize(
        "reply",
        [
            rated(1, 7, 2),
            rated(1, 2),
            rated(1, 2, 25693472),
            rated(1, 2, "low"),
            "no JSON",
            json.dumps(
                {
                    "message": {"role": "assistant", "content": json.dumps(rated(1, 1, 1))},
                    "done": True,
                    "done_reason": "length",
                }
            ).encode(),
            400,
        ],
    )
    async def test_a_seven_or_a_reply_that_cannot_be_trusted_is_a_hold(
        self, do, box, ollama, reply
    ):
        ollama.script = [reply]
        agree(box)
        [(outcome, reason)] = await promote(do)
        assert outcome == "held"
        assert reason in box.read("live/INBOX.md")
        assert WEEKEND not in box.read(FINDINGS)

    async def test_a_hold_is_tried_again_only_on_new_evidence_or_a_new_model(self, do, box, ollama):
        ollama.script = [rated(1, 1, 8), rated(1, 1, 9), rated(1, 1, 1)]
        agree(box)
        first = await promote(do)
        box.note("memory/me too.md", WEEKEND)
        assert await promote(do) == first
        assert len(ollama.chats) == 1
        box.note("memory/more.md", WEEKEND, source_url="https://more.example/", source_type="docs")
        assert "9 of 10" in (await promote(do))[0][1]
        ollama.models.append("thinker")
        await do.open(models__reason="thinker")
        assert (await promote(do))[0][0] == "promoted"
        assert [item["kind"] for item in await do.queue()] == ["finding"]

    @pytest.mark.parametrize("decision", ["approve", "reject"])
    async def test_the_owner_settles_a_hold_for_good(self, do, box, decision):
        agree(box)
        assert "not reachable" in (await promote(do))[0][1]
        [item] = await do.queue("hold")
        await do("decide", id=item["id"], decision=decision)
        box.note("memory/more.md", WEEKEND, source_url="https://more.example/", source_type="docs")
        assert (await promote(do), await do.queue()) == ([], [])
        finding = (await do.claims())[WEEKEND]["finding"]
        assert finding == ("confirmed" if decision == "approve" else None)

    async def test_one_story_under_three_headlines_is_one_source(self, do, box):
        story = "A wire service wrote this paragraph, and three outlets then ran it. " * 3
        for url, kind in SOURCES.items():
            box.note(
                f"memory/{kind}.md", kind, story, claim=WEEKEND, source_url=url, source_type=kind
            )
        assert "3 notes citing 1 independent source URL" in (await promote(do))[0][1]

    async def test_a_write_that_failed_is_made_later(self, do, box, ollama):
        ollama.script = [rated(1, 1, 1)]
        agree(box)
        (box.vault / FINDINGS).unlink()
        (box.vault / FINDINGS).mkdir()
        await promote(do)
        assert "is yet to be edited" in " ".join((await do("sync"))["problems"])
        (box.vault / FINDINGS).rmdir()
        await do.lose_the_index()
        assert (await do("sync"))["problems"] == []
        assert box.read(FINDINGS).count(f"## {WEEKEND}") == 1

    async def test_the_audit_adds_one_line_and_rewrites_nothing(self, do, box, ollama):
        ollama.script = [rated(1, 1, 1)]
        echo = " ".join(f"https://venue.com/api/{n}" for n in range(3))
        mine = "# Findings\n\n## Fills are slow\nOwn data: 212 fills.\n\n"
        mine += f"## Payouts are instant\nSee {echo}\n\n## {WEEKEND}\nMy words.\n"
        box.write(FINDINGS, mine)
        agree(box)
        for _ in range(2):
            await do.job("audit")
        remark = (
            "[REVIEW: counterfactual concern: "
            "echo chamber: 3 of 3 URLs are on one domain, venue.com]"
        )
        assert box.read(FINDINGS) == mine.replace(f"{echo}\n", f"{echo}\n\n{remark}\n")

        ollama.script = [rated(1, 8, 1)]
        box.note("memory/more.md", WEEKEND, source_url="https://more.example/", source_type="docs")
        await do.job("audit")
        assert box.read(FINDINGS).endswith("8 of 10: Explanation 8]\n")
        assert len(await do.queue("concern")) == 2

    def test_the_daemon_retries_a_hold_when_the_model_arrives(self, box, ollama):
        ollama.script, ollama.models = [rated(1, 1, 1)], []
        box.set(ollama__cooldown_seconds=0.2)
        agree(box)
        box.start()
        box.call("sync")
        assert box.json("job", "run", "promote")["clusters"][0]["outcome"] == "held"
        ollama.models = ["writer:latest"]
        eventually(lambda: WEEKEND in box.read(FINDINGS))
        eventually(lambda: "Findings to confirm" in box.read("live/INBOX.md"))
