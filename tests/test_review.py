"""The review queue from the command line, and adopting a vault's own lists."""

import pytest

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.places import FINDINGS, HYPOTHESES_LIST, KILL_LIST

pytestmark = pytest.mark.usefixtures("no_models")

LISTS = {
    KILL_LIST: "# Dead\n1. Martingale sizing — lost $400 (2026-03-02)\n"
    "2. Copy trading doesn't work: fees\n",
    FINDINGS: "# Findings\n## Fee structure\nFees eat the edge.\n"
    "## Misc\n- Fills are slow\n- stuff\n",
    HYPOTHESES_LIST: "## H1: Late entries win more often\n- Kill criteria: no edge by June\n",
    "live/BRAIN_PREDICTIONS.md": (
        "| Prediction | Confidence | Due | Outcome |\n|---|---|---|---|\n"
        "| Churn stays under 3% | 80% | 2026-03-31 | yes |\n| Something happens | | | |\n"
    ),
}


async def test_adoption_changes_nothing_until_the_owner_confirms(do, box):
    for path, text in LISTS.items():
        box.write(path, text)
    assert (await do("sync"))["counts"]["not_understood"] == 7
    reply = await do("adopt")
    assert (reply["proposed"], reply["not_understood"]) == (6, 2)
    assert (await do("status"))["counts"]["not_understood"] == 2
    assert all(box.read(path) == text for path, text in LISTS.items())
    assert (await do("adopt"))["entries"] == reply["entries"]

    for entry in reply["entries"]:
        if entry["belief"]:
            await do("decide", id=entry["id"], decision="approve")
        else:
            with pytest.raises(BrainError, match=r"--as|lacks a probability"):
                await do("decide", id=entry["id"], decision="approve")
            await do("decide", id=entry["id"], decision="reject")
    kills = [(k["claim"], k["date"], k["cost"]) for k in (await do("kills"))["kills"]]
    assert kills == [
        ("Martingale sizing", "2026-03-02", 400),
        ("Copy trading works", "2026-04-22", None),
    ]
    assert sorted(await do.claims(state="finding")) == ["Fees eat the edge.", "Fills are slow"]
    assert (await do("hypotheses"))["hypotheses"][0]["kill_if"] == "no edge by June"
    assert (await do("calibration"))["brier"] == pytest.approx(0.04)
    assert all(
        box.read(path).startswith(LISTS[path]) for path in (KILL_LIST, FINDINGS, HYPOTHESES_LIST)
    )
    assert box.read("live/archive/BRAIN_PREDICTIONS-2026-04-22.md").startswith("| Prediction")

    await do.lose_the_index()
    standing = await do("sync")
    assert (standing["counts"]["not_understood"], standing["problems"]) == (0, [])
    assert ((await do("adopt"))["entries"], await do.queue()) == ([], [])


async def test_a_kill_in_the_words_of_its_disproof_is_turned_round(do, box):
    box.write(KILL_LIST, "# Dead\n## Grid trading doesn't work\nLost $300.\n")
    assert (await do("sync"))["counts"]["not_understood"] == 1
    [entry] = (await do("adopt"))["entries"]
    await do("decide", id=entry["id"], decision="approve")
    assert [(k["claim"], k["cost"]) for k in (await do("kills"))["kills"]] == [
        ("Grid trading works", 300)
    ]


async def test_rows_that_open_alike_are_entries_of_their_own(do, box):
    rows = "".join(f"| sniper | Strategy {number} is profitable |\n" for number in range(3))
    box.write("graveyard.md", f"| Bot | Idea |\n|---|---|\n{rows}")
    box.write("forecasts.md", "- It rains\n")
    assert (await do("adopt"))["proposed"] == 3
    vague = (await do.queue())[-1]["id"]
    await do("decide", id=vague, decision="approve", wording="It rains (30%) by 2026-05-01")
    [made] = (await do("forecasts"))["forecasts"]
    assert (made["claim"], made["p"], made["by"]) == ("It rains", 0.3, "2026-05-01")


async def test_a_list_under_any_name_and_a_models_wording(do, box, ollama):
    ollama.script = [{"reasoning": "", "belief": "Funding arbitrage is profitable"}]
    box.write("trading/to try.md", "- funding arb\n")
    with pytest.raises(UsageError, match="say what"):
        await do("adopt", file="trading/to try.md")
    with pytest.raises(BrainError, match="no note in the vault"):
        await do("adopt", file="../home/config.toml", kind="kills")
    [entry] = (await do("adopt", file="trading/to try.md", kind="hypotheses"))["entries"]
    assert entry["belief"] == "Funding arbitrage is profitable"
    await do("adopt")
    assert len(await do.queue("adopt")) == 1


async def test_a_vanished_kill_is_put_back_on_approval(do, box):
    await do("kill", claim="Grids pay in trends", why="no", rule="price > 0.8")
    for _ in range(2):
        box.write(KILL_LIST, "# Kill list\n")
        [item] = await do.queue()
        await do("decide", id=item["id"], decision="approve")
        assert "- rule: price > 0.8" in box.read(KILL_LIST)


def test_one_sitting_from_the_command_line(box):
    entries = "".join(f"- Strategy {number} is profitable\n" for number in range(7))
    box.write("graveyard.md", entries)
    box.start()
    assert "7 proposed" in box.run("adopt").stdout
    listing = box.run("review").stdout
    assert ("Strategy 4" in listing, "Strategy 5" in listing, "and 2 more" in listing) == (
        True,
        False,
        True,
    )

    sitting = box.run("review", "-i", stdin="a\nx\ne\nStrategy one pays\nr\ns\n\nq\n")
    assert "Decided 4 of 7 items." in sitting.stdout
    kills = [kill["claim"] for kill in box.json("kills")["kills"]]
    assert kills == ["Strategy 0 is profitable", "Strategy one pays"]
    left = box.json("review")
    assert (len(left["items"]), left["snoozed"]) == (3, 1)
    partly = box.json("review", "reject", left["items"][0]["id"], "nothing", exit_code=1)
    assert (len(partly["decided"]), len(partly["failed"])) == (1, 1)
    assert len(box.json("review", "approve", "--kind", "adopt")["decided"]) == 2
    assert box.run("review", "approve").returncode == 2
