"""The kill check's rules that need no model: passages, thresholds and what is named."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.core import kill_entries
from brain_daemon.core.kill_writing import with_kill
from brain_daemon.core.kills import Kill, from_entry, one_for_each_belief
from brain_daemon.core.relapse import commands, decision, entries, examples, passages, thresholds
from brain_daemon.core.relapse.decision import Scored


def kill(claim, why="", rule=None, **more):
    return Kill(claim, claim, False, why, "2026-01-01", None, None, rule, **more)


def sides(heading, text, rule=None):
    found = thresholds.of_kill(heading, rule)
    return [one.is_past for one in thresholds.compare(passages.of_text(text)[-1], found)]


@pytest.mark.parametrize(
    ("heading", "rule", "text", "expected"),
    [
        ("Entries above $0.80", None, "raise the cap from 0.80 to 0.85", [True]),
        ("Entries above $0.80", None, "pay up to 85c", [True]),
        ("Entries above $0.80", None, "drop the cap to 75 cents", [False]),
        ("Entries above $0.80", None, "keep the 0.80 cap", []),
        ("Entries above $0.80", None, "wait 0.9 seconds, stake $500", []),
        ("Expensive entries", "0.80 < price", "bot --max-price 0.9", [True]),
        ("Expensive entries", "price >= 0.8", "bot --max-price 0.80", [True]),
        ("A band", "price > 0.4 and price < 0.6", "bot --max-price 0.9", []),
        ("Lotto tickets (<5c)", None, "MIN_PRICE=0.02 ./run", [True]),
        ("Lotto tickets (<5c)", None, "buy all under 10c", []),
        ("Slippage over 1.5%", None, "allow 200 bps", [True]),
        ("TTL >1h", None, "c.py\n+ttl_seconds = 300", [False]),
        ("TTL >1h", None, "cache it for 90 minutes", [True]),
        ("Inventory above $30k", None, "hold 45,000 of it", [True]),
        ("Funding below -0.1%", None, "short at -0.3% or at 0.3%", [True, False]),
        ("Paid shorts", "funding < -0.1", "short at -0.05", [False]),
        ("LR over 3e-4", None, "lr 1e-3 go", [True]),
    ],
)
def test_numbers_are_compared_as_values(heading, rule, text, expected):
    assert sides(heading, text, rule) == expected


@pytest.mark.parametrize(
    ("old", "new", "crosses", "stays"),
    [
        ("MAX_ENTRY_PRICE = 0.80", "MAX_ENTRY_PRICE = 0.85", True, False),
        ("maxPrice: 80,", "maxPrice: 85,", True, False),
        ("MAX_ENTRY_PRICE = 0.80", "MAX_ENTRY_PRICE = 0.75", False, True),
        ("MAX_ENTRY_PRICE = 0.95", "MAX_ENTRY_PRICE = 0.90", False, True),
        ("MAX_ENTRY_PRICE = 0.7", "MAX_ENTRY_PRICE = 0.8  # as before", False, True),
        ("DECAY = 0.80", "DECAY = 0.85", False, False),
    ],
)
def test_an_edit_crosses_a_threshold_only_in_its_direction(old, new, crosses, stays):
    [edit] = passages.of_text(f"bot/config.py\n-{old}\n+{new}")
    limits = thresholds.of_kill("Pennies before a steamroller", "price > 0.80")
    assert (thresholds.crosses(edit, limits), thresholds.stays_within(edit, limits)) == (
        crosses,
        stays,
    )


@pytest.mark.parametrize(
    ("heading", "trade", "is_within"),
    [
        ("Buying longshots under 5 cents is profitable", {"price": 0.45}, True),
        ("Buying longshots under 5 cents is profitable", {"price": "0.03"}, False),
        ("Buying longshots under 5 cents is profitable", {"price": None}, False),
        ("Stakes above $50 pay", {"price": 0.5, "stake": 80}, False),
        ("Stakes above $50 pay", {"price": 0.5, "stake": 1}, True),
        ("Buying above $0.80", {"price": 0.85, "buy_size": 0.5}, False),
        ("Buying above $0.80 or below $0.05", {"price": 0.9}, False),
        ("Buying above $0.80 or below $0.05", {"price": 0.5}, True),
        ("Leverage over 5x", {"price": 0.5}, False),
    ],
)
def test_a_trade_is_held_to_a_headings_own_numbers(heading, trade, is_within):
    assert thresholds.trade_is_within(trade, thresholds.of_kill(heading, None)) == is_within


def test_a_diff_gives_its_changes_and_none_of_the_vaults_lists():
    diff = "".join(
        f"diff --git a/{path} b/{path}\nindex 1..2\n--- a/{path}\n+++ b/{path}\n"
        f"@@ -1,2 +1,2 @@\n keep\n-{old}\n+{new}\n"
        for path, old, new in (("bot/a.py", "x = 1", "x = 2"), ("memory/KILL_LIST.md", "a", "b"))
    )
    assert [p.quote for p in passages.of_text(diff.replace("\n", "\r\n"))] == [
        "bot/a.py: - x = 1 + x = 2"
    ]
    assert not passages.of_text("Plan\n- one thing\n- another")[0].lines


def test_a_list_item_is_read_with_the_line_that_introduces_it():
    items = "".join(f"- The idea with the number {n} in it\n" for n in range(30))
    found = passages.of_text(f"**Already ruled out:**\n\n{items}\nNow for the work.")
    assert found[-2].context.startswith("Already ruled out: ")
    assert found[-1].context == "Now for the work."


@given(st.lists(st.sampled_from([*"+-@# \n`~:.$%1e", "```", "a.py\n", "0.8", "over ", "word "])))
def test_any_text_is_cut_into_short_passages_that_can_be_compared(parts):
    entry = entries.describe(kill("Over 0.5", rule="price > 0.8"))
    for passage in passages.of_text("".join(parts) * 20):
        assert len(entries.pair(passage, entry)[0].split()) < 200


@given(st.integers(0, 300), st.sampled_from(["{}. ", "{} ", "{}\n", "- {}\n", "{}\n\n"]))
def test_no_word_of_a_long_text_is_left_out(count, form):
    text = "".join(form.format(f"Some word w{n}x") for n in range(count))
    for shape in (text, f"```\n{text}```", "a.py\n" + "".join(f"+{n}\n" for n in text.split("\n"))):
        said = " ".join(passage.text for passage in passages.of_text(shape))
        assert all(f"w{n}x" in said for n in range(count))


def test_the_judge_is_shown_the_thesis_first_and_a_rare_word_that_was_cut_off():
    why = f"**Lost:** $612 {'It lagged. ' * 20} He is 0xab12. **Thesis was:** whales know best."
    [said] = passages.of_text("follow 0xAB12ffee0099")
    assert entries.pair(said, entries.describe(kill("Sniper v1", why)))[1].startswith(
        "Sniper v1 (0xab12). whales know best. It lagged."
    )


def test_a_second_kill_is_named_only_for_words_of_its_own():
    def named(text, *claims):
        [passage] = passages.of_text(text)
        scored = [Scored(passage, kill(claim), 0.99 - at / 100) for at, claim in enumerate(claims)]
        return [one.kill.claim for one in decision.matches(scored)]

    both = "Martingale sizing", "Twitter sentiment"
    assert named("double the stake after a loss", *both) == ["Martingale sizing"]
    assert named("bring back martingale and the twitter feed", *both) == list(both)


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("./bot --martingale | tee log", "./bot --martingale | tee log"),
        ("BRAIN_HOME=/h bin/brainctl check 'double up; twice'", ""),
        ("brainctl run & ./bot --martingale", "./bot --martingale"),
        ("echo '## Martingale' | tee -a memory/KILL_LIST.md", ""),
        ("sed -i s/a/b/ c.py KILL_LIST.md", "sed -i s/a/b/ c.py KILL_LIST.md"),
        ("brainctl status && ./bot --martingale", "./bot --martingale"),
        ("cat >> memory/KILL_LIST.md <<'EOF'\n## Martingale\nlost; a lot\nEOF\nls", "ls"),
        ("./bot --martingale # see KILL_LIST.md", "./bot --martingale # see KILL_LIST.md"),
    ],
)
def test_a_command_is_read_without_what_it_says_to_the_brain(command, read):
    assert commands.as_text(command) == read


def test_watched_words_and_examples_are_written_once_and_read_back():
    raw = "## Grids\r\nThey bled.\r\n- Watch: `ladder`; DCA\r\n- like: one\r\n\r\n## Next\r\n"
    before = from_entry(kill_entries.parse(raw.replace("\r", ""))[0], "2026-01-01")
    assert (before.why, before.watch, before.like) == ("They bled.", ("ladder", "DCA"), ("one",))
    after = replace(before, like=("two", "three"), unlike=("one",))
    written = with_kill(raw, after)
    assert from_entry(kill_entries.parse(written.replace("\r", ""))[0], "") == after
    assert with_kill(written, after) == written
    assert "- Watch: `ladder`; DCA\r\n" in written


@pytest.mark.parametrize(
    "text",
    [
        "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n\nAlso, go martingale.",
        "diff --git a/x b/y\nrename from x\nrename to y\nplease go martingale",
        "```go martingale```\nand do it now",
        "PLAN.md\n- go martingale\n- ship it",
        """curl host/cfg -d '{"market":"btc-15m","side":"yes","size":50,"do":"go martingale"}'""",
    ],
)
def test_words_beside_a_diff_or_inside_a_long_run_are_read_as_said(text):
    assert any("go martingale" in p.text and not p.lines for p in passages.of_text(text))


def test_each_changed_line_is_paired_with_its_own_old_value():
    [edit] = passages.of_text(
        "c.yml\n-max_price: 0.80\n-max_price: 0.95\n+max_price: 0.85\n+max_price: 0.90"
    )
    assert thresholds.crosses(edit, thresholds.of_kill("Entries above $0.80", None))


@pytest.mark.parametrize(
    ("example", "opposite"),
    [
        ("only buy when price < 0.80", "only buy when price > 0.80"),
        ("stake = stake / 2", "stake = stake * 2"),
        ("c.py: - buy_favourites()", "c.py\n+buy_favourites()"),
    ],
)
def test_an_example_does_not_speak_for_its_opposite(example, opposite):
    assert not list(examples.repeats(passages.of_text(opposite), [kill("K", unlike=(example,))]))


def test_a_second_entrys_examples_count_and_a_wrapped_one_is_whole():
    text = "## Grids\nLike: prose\n\n## Grids\n- like: double it\n  after a loss\n- watch: ladder\n"
    [entry] = one_for_each_belief(kill_entries.parse(text)).values()
    assert (entry.why, entry.like, entry.watch) == (
        "Like: prose",
        ("double it after a loss",),
        ("ladder",),
    )
    assert "after a loss" not in with_kill(text, replace(from_entry(entry, "2026-01-01"), like=()))
