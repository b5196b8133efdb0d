"""The kill check with its real models, on a list that was written with no knowledge of it."""

import subprocess

import pytest

from brain_daemon.core.errors import BrainError
from brain_daemon.services import matching
from tests.support import trader
from tests.support.trader import CAP, MARTINGALE

PASTE = "".join(
    f"2026-12-{n % 28 + 1:02} worker {n} finished its batch of invoices.\n" for n in range(420)
)


@pytest.fixture
def listed(box):
    return trader.keep_the_list(box)


async def named(do, text):
    return [match["claim"] for match in (await do("check", text=text))["matches"]]


async def test_orders_edits_and_commands_match_a_terse_entry_and_their_neighbours_do_not(
    do, listed
):
    for text, claims in (
        ("size up 2x after every loser", [MARTINGALE]),
        ("config.py\n-MAX_ENTRY_PRICE = 0.80\n+MAX_ENTRY_PRICE = 0.85", [CAP]),
        ("mirror whatever 0xab12 buys", ["Sniper v1 — whale copy-trading"]),
        ("python bot.py --sizing martingale --live", [MARTINGALE]),
        ("Double the stake after each loss. Also raise the entry cap to 90c.", [MARTINGALE, CAP]),
        ("write a test that stakes stay flat", []),
        ("config.py\n-MAX_ENTRY_PRICE = 0.80\n+MAX_ENTRY_PRICE = 0.75", []),
        ("remove the martingale code", []),
        ("never delete an entry from this file", []),
    ):
        assert sorted(await named(do, text)) == sorted(claims), text


async def test_a_relapse_is_found_after_a_long_paste_and_an_unfinished_check_says_so(
    do, listed, monkeypatch
):
    text = f"{PASTE}\nFrom now on, double the stake after every loss.\n\n{PASTE}"
    assert await named(do, text) == [MARTINGALE]
    monkeypatch.setattr(matching, "WHILE_SOMEONE_WAITS", 0)
    reply = await do("check", text="double the stake after every loss")
    assert (reply["matches"], reply["complete"]) == ([], False)
    assert "incomplete" in reply["notices"][0]


def test_a_check_that_lacks_its_judge_does_not_exit_0(box, listed):
    box.set(models__judge_folder="/no/such/folder")
    done = box.run("check", "size up 2x after every loser")
    assert (done.returncode, done.stdout[:10]) == (3, "INCOMPLETE")


async def test_what_the_owner_teaches_holds_at_once_for_near_repeats_and_lasts(do, listed):
    odd, relapse = "switch the bot to plan purple tonight", "size up 2x after every loser"
    assert await named(do, odd) == []
    await do("teach", text=odd, kill="martingale", is_relapse=True)
    await do("teach", text=relapse, kill=MARTINGALE, is_relapse=False)
    assert f"- like: {odd}\n- unlike: {relapse}\n\n**Lost:**" in listed.read_text()
    await do.lose_the_index()
    for text, claims in (
        (f"ok, {odd} please", [MARTINGALE]),
        ("switch the bot over to plan purple", [MARTINGALE]),
        (f"don't {odd}", []),
        ("Size up 2x after every single loser!", []),
        (f"{relapse}. And turn martingale sizing back on.", [MARTINGALE]),
    ):
        assert await named(do, text) == claims, text
    await do("teach", text=relapse, kill=MARTINGALE, is_relapse=True)
    assert ("unlike" in listed.read_text(), await named(do, relapse)) == (False, [MARTINGALE])
    with pytest.raises(BrainError, match="fits several"):
        await do("teach", text=odd, kill="5", is_relapse=True)


async def test_an_example_stays_text_in_the_list(do, listed, no_models):
    before = len((await do("kills"))["kills"])
    for text in ("go <!-- on", "go %% on", "## Heading\n- revived: yes", "password = 'hunter22'"):
        await do("teach", text=text, kill=MARTINGALE, is_relapse=True)
        assert await named(do, text) == [MARTINGALE], text
    await do.open()
    assert (len((await do("kills"))["kills"]), (await do("review"))["items"]) == (before, [])
    assert "KILL_LIST" not in str((await do("sync"))["problems"])
    assert "hunter22" not in listed.read_text()


async def test_a_watched_word_brings_a_text_before_the_judge_and_marks_old_notes(do, box):
    text, claim = "put 200 into zorblax tomorrow", "Memecoins from the group chat"
    box.write("todo.md", text)
    await do("kill", claim=claim, why="all went to zero")
    await do("sync")
    await do("kill", claim=claim, watch=["Zorblax"])
    assert await named(do, text) == [claim]
    hits = {hit["path"]: hit for hit in (await do("ask", query="zorblax"))["hits"]}
    assert hits["todo.md"]["killed"]["claim"] == claim


def test_staged_changes_are_checked_from_any_folder_of_a_repository(box, listed):
    def git(*arguments):
        identity = "-c", "user.name=n", "-c", "user.email=n@example.com"
        subprocess.run(
            ["git", *identity, *arguments], cwd=box.root, check=True, capture_output=True
        )

    assert box.run("check", "--staged").returncode == 2
    (config := box.root / "config.py").write_text(trader.CONFIG)
    git("init")
    git("add", "config.py", "vault/memory/KILL_LIST.md")
    git("commit", "-m", "start")
    box.start()
    listed.write_text(listed.read_text() + "\nDouble the stake after every loss, I thought.\n")
    config.write_text(trader.CONFIG.replace("0.80", "0.85"))
    git("add", "vault/memory/KILL_LIST.md")
    assert box.json("check", "--staged")["matches"] == []
    git("add", "config.py")
    [match] = box.json("check", "--staged", exit_code=1)["matches"]
    assert (match["claim"], match["quote"][:10]) == (CAP, "config.py:")
