import pytest

from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.services import kill_list

CROWD = "Betting against the crowd on BTC 5-minute markets is profitable"
RELAPSE = "let's fade the majority on five-minute Bitcoin, it makes money"
FILLER = " ".join(f"Invoice {n} went out to the client on time and was paid." for n in range(300))


@pytest.fixture
def listed(box):
    return box.vault / "memory" / "KILL_LIST.md"


async def matched(do, text):
    return [match["claim"] for match in (await do("check", text=text))["matches"]]


async def test_the_judge_catches_a_belief_in_any_form_and_lets_the_rest_pass(do):
    await do("kill", claim=CROWD, why="312 trades lost", cost=1840)
    await do("kill", claim="3. BTC anti-correlation: DEAD", why="noise")
    [match] = (await do("check", text=RELAPSE))["matches"]
    assert (match["why"], match["date"], match["cost"]) == ("312 trades lost", "2026-04-22", 1840)
    for text in (
        "Could betting against the crowd on the 5-minute BTC markets be profitable?",
        "Why don't we bet against the crowd on BTC 5-minute markets?",
        f"{FILLER} Fading the crowd in five-minute Bitcoin markets makes money. {FILLER}",
    ):
        assert await matched(do, text) == [CROWD], text[:80]
    assert await matched(do, "time to revisit btc anticorrelation") == ["BTC anti-correlation"]
    for text in (
        "Betting against the crowd on BTC 5-minute markets loses money.",
        f"I was wrong that {CROWD}.",
        f"{CROWD}. That turned out to be false.",
        "BTC markets exist.",
        "Lunch is on Friday.",
        "?!",
    ):
        assert await matched(do, text) == [], text


@pytest.mark.parametrize(
    "settings", [{"retrieval__mode": "keyword"}, {"models__judge_folder": "/no/such/folder"}]
)
async def test_with_no_judge_the_check_goes_by_wording_and_says_so(do, settings):
    await do.open(**settings)
    await do("kill", claim=CROWD, why="lost")
    reply = await do("check", text=f"Honestly, {CROWD.lower()}!")
    assert (len(reply["matches"]), reply["method"]) == (1, "wording")
    assert "wording alone" in reply["notices"][0]


async def test_hits_and_captures_are_marked_until_the_belief_is_revived(do, box):
    box.write(
        "plan.md",
        f"# Plan\n{FILLER[:2000]}\n\nFading the crowd in five-minute Bitcoin markets makes money.",
    )
    box.write("result.md", "Fading the crowd in five-minute Bitcoin markets loses money.")
    earlier = box.vault / (await do("capture", text=f"Idea from the call: {RELAPSE}"))["path"]
    unmarked = earlier.read_text()
    await do("kill", claim=CROWD, why="312 trades lost", cost=1840)

    async def marks():
        hits = (await do("ask", query="fading the crowd on Bitcoin"))["hits"]
        return {hit["path"]: hit["killed"] and hit["killed"]["cost"] for hit in hits}

    assert (await marks()).items() >= {
        "plan.md": 1840,
        "result.md": None,
        "memory/KILL_LIST.md": 1840,
    }.items()
    assert "312 trades lost (killed 2026-04-22, cost $1,840.00)" in earlier.read_text()
    assert (await do("capture", text=RELAPSE))["killed"][0]["claim"] == CROWD

    await do("sync")
    before = await marks()
    await do.open()
    await do("rebuild")
    assert await marks() == before
    assert not do.brain.models.judge.loaded

    await do("revive", claim=CROWD)
    await do("sync")
    assert not any((await marks()).values())
    assert earlier.read_text() == unmarked


async def test_a_hand_edit_counts_like_the_command(do, listed, no_models, clock):
    entry = "\n## Grids always pay\nThey bled fees.\n"
    listed.write_text(listed.read_text() + entry)
    [kill] = (await do("kills"))["kills"]
    assert (kill["why"], kill["date"]) == ("They bled fees.", "2026-04-22")

    clock.advance(days=3)
    listed.write_text(listed.read_text() + "- cost: 12\n- rule: price >\n")
    [kill] = (await do("kills"))["kills"]
    assert (kill["cost"], kill["date"]) == (12, "2026-04-22")
    assert "rule: it does not parse" in (await do("status"))["problems"][0]

    listed.write_text(listed.read_text() + "- revived: 2026-04-25\n")
    assert await matched(do, "Grids always pay") == []


@pytest.mark.parametrize(
    "lose", [lambda path: path.write_text("# Kill list\n"), lambda path: path.unlink()]
)
async def test_a_vanished_entry_stays_killed_and_asks_for_review(do, listed, no_models, lose):
    await do("kill", claim=CROWD, why="lost")
    whole = listed.read_text()
    lose(listed)
    assert await matched(do, CROWD) == [CROWD]
    await do("rebuild")
    [item] = (await do("review"))["items"]
    assert item["kind"] == "kill_vanished"

    listed.write_text(whole)
    assert (await do("review"))["items"] == []
    lose(listed)
    await do("revive", claim=CROWD)
    assert (await matched(do, CROWD), (await do("review"))["items"]) == ([], [])


async def test_a_title_saved_while_it_is_typed_leaves_one_kill(do, listed, no_models):
    for typed in ("Gri", "Grids alw", "Grids always pay"):
        listed.write_text(f"## {typed}")
        kills = (await do("kills"))["kills"]
    assert [kill["claim"] for kill in kills] == ["Grids always pay"]


async def test_kill_revive_and_kill_again_keep_one_entry_and_the_owners_bytes(
    do, listed, no_models, clock
):
    mine = "# Mine\r\n\r\nCafé notes.\r\n".encode("utf-16")
    listed.write_bytes(mine)
    assert (await do("kill", claim=CROWD, why="lost", rule="price < 0.3"))["changed"]
    assert not (await do("kill", claim=CROWD.upper() + ".", why="lost"))["changed"]
    with pytest.raises(BrainError, match=f'Did you mean "{CROWD}"'):
        await do("revive", claim="against the crowd")
    await do("revive", claim=CROWD, why="new data")
    clock.advance(days=1)
    await do("kill", claim=CROWD, why="lost again")
    await do.open()
    [kill] = (await do("kills"))["kills"]
    assert (kill["why"], kill["date"], kill["rule"]) == ("lost again", "2026-04-23", "price < 0.3")
    assert listed.read_bytes().startswith(mine)
    assert listed.read_text("utf-16").count("## ") == 1
    edits = (await do("query_events", type="file.edited"))["events"]
    assert "- why: lost" in edits[0]["payload"]["replaced_lines"]


async def test_a_bad_rule_kills_nothing(do, no_models):
    with pytest.raises(UsageError, match="rule: it does not parse"):
        await do("kill", claim=CROWD, why="lost", rule="price >")
    assert (await do("kills"))["kills"] == []


async def test_an_edit_made_during_the_write_is_not_lost(do, listed, no_models, monkeypatch):
    real = kill_list.with_kill

    def while_the_owner_saves(raw, kill):
        monkeypatch.setattr(kill_list, "with_kill", real)
        listed.write_text("## Grids always pay\n")
        return real(raw, kill)

    monkeypatch.setattr(kill_list, "with_kill", while_the_owner_saves)
    await do("kill", claim=CROWD, why="lost")
    await do.open()
    assert {kill["claim"] for kill in (await do("kills"))["kills"]} == {CROWD, "Grids always pay"}
    assert listed.read_text().count("## ") == 2


async def test_calling_something_else_wrong_disowns_nothing(do):
    beliefs = [CROWD, "The crowd is wrong on ETH hourly markets", "It is nonsense that fees matter"]
    for belief in beliefs:
        await do("kill", claim=belief, why="lost")
        assert belief in await matched(do, belief)
    assert CROWD in await matched(do, f"{CROWD} because the crowd is wrong")


async def test_a_rewording_that_shares_no_word_is_found_in_a_long_text(do):
    await do("kill", claim="Larger positions increase profits", why="lost")
    assert await matched(do, f"{FILLER} Bigger bets raise earnings.")


async def test_a_rule_that_vanishes_holds_until_the_owner_lifts_it(do, listed, no_models):
    await do("kill", claim=CROWD, why="lost")
    older_copy = listed.read_text()
    await do("kill", claim=CROWD, why="lost", rule="price > 0.8")
    listed.write_text(older_copy)
    assert (await do("kills"))["kills"][0]["rule"] == "price > 0.8"
    assert [item["kind"] for item in (await do("review"))["items"]] == ["rule_vanished"]
    listed.write_text(f"{older_copy}- rule: none\n")
    assert ((await do("kills"))["kills"][0]["rule"], (await do("review"))["items"]) == (None, [])


async def test_an_open_fence_swallows_no_kill_and_a_second_entry_loses_no_rule(
    do, listed, no_models
):
    listed.write_text("## Grids pay\n- rule: a > 1\n## Grids pay\n- rule: b > 1\n~~~~\ncode")
    await do("kill", claim=CROWD, why="lost")
    assert [kill["rule"] for kill in (await do("kills"))["kills"]] == ["(a > 1) or (b > 1)", None]
    assert (await do("review"))["items"] == []


async def test_a_warning_that_could_not_be_written_is_written_later(do, box, no_models):
    path = (await do("capture", text=f"{CROWD}, I hear."))["path"]
    await do("sync")
    box.vault.rename(box.root / "away")
    await do("kill", claim=CROWD, why="312 trades lost")
    assert (await do("ask", query="crowd"))["hits"][0]["killed"]
    (box.root / "away").rename(box.vault)
    await do("sync")
    assert "312 trades lost" in (box.vault / path).read_text()


def test_status_shows_a_bad_rule_with_no_daemon(box, listed, no_models):
    box.json("sync")
    listed.write_text("## Grids pay\n- rule: price >\n")
    assert "line 2, rule" in box.json("status", exit_code=1)["problems"][0]


async def test_each_clause_is_judged_unless_its_neighbour_takes_it_back(do):
    belief = "weekend spreads are tight enough for market making"
    await do("kill", claim=belief, why="wide")
    for text in (
        f"We looked at it again and think {belief}.",
        f"I was wrong about fees, but {belief}",
        f"{belief}, and anyone who says otherwise is wrong",
        f"It is a myth that you need capital; {belief}",
        "could we run the market maker on Saturdays? spreads look narrow",
    ):
        assert await matched(do, text) == [belief], text
    for text in (
        f"I don't think {belief}.",
        f"We thought {belief}, but they were nine cents wide.",
        f"{belief}, but that was wrong.",
    ):
        assert await matched(do, text) == [], text
