from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from brain_daemon.core import adoption, kill_entries
from brain_daemon.core.errors import UsageError
from brain_daemon.core.kill_writing import with_kill
from brain_daemon.core.kills import Kill, from_entry
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.relapse import wording as by_wording
from brain_daemon.core.values import read_date, read_dollars
from brain_daemon.core.words import claim_id, normalise_claim, one_line
from brain_daemon.vault import template

ENTRY = """## Entries above 80 cents have positive expected value
- killed: 2026-04-22
- why: 41 fills above the cap lost money after fees
- cost: 212.40
- revive if: 200 paper fills above 0.80 show a profit
- rule: price > 0.80 and side == "up"
"""


def test_the_documented_entry_is_read_whole():
    [entry] = kill_entries.parse(f"# Kill list\n\n{ENTRY}")
    assert from_entry(entry, "").terms | {"id": ""} == {
        "id": "",
        "claim": "Entries above 80 cents have positive expected value",
        "is_name": False,
        "why": "41 fills above the cap lost money after fees",
        "date": "2026-04-22",
        "cost": 212.4,
        "revive_if": "200 paper fills above 0.80 show a profit",
        "rule": 'price > 0.80 and side == "up"',
    }


def test_the_templates_example_is_no_entry():
    assert kill_entries.parse(template.blank(KILL_LIST).decode()) == []


def test_a_free_form_list_is_understood():
    entries = kill_entries.parse(
        "# Dead ideas\n## Strategies\nOldest first.\n### 3. BTC anti-correlation: DEAD\n"
        "It was noise.\n---\n#### Evidence\n400 trades.\n###\u00a0Martingale works\n"
        "* **Why:** it blew\n  up twice\n* **Cost**: $1,200 in fees\n- Status: dead\n"
        "## Small ones\n1. Grid bot — DEAD (fees)\n2. Still testing this\n"
        "<!--\n## Commented out\n-->\n"
    )
    assert [(e.claim, e.is_name, e.cost) for e in entries] == [
        ("BTC anti-correlation", True, None),
        ("Martingale works", False, 1200),
        ("Grid bot", True, None),
    ]
    assert entries[0].why == "It was noise. Evidence 400 trades."
    assert entries[1].why.startswith("it blew up twice")


def test_a_bad_bullet_is_reported_with_its_line_and_the_entry_still_counts():
    [entry] = kill_entries.parse("## X is Y\n- killed: 01/02/2026\n- cost: lots\n- rule: price >\n")
    assert [problem.split(":")[0] for problem in entry.problems] == [
        "line 2, killed",
        "line 3, cost",
        "line 4, rule",
    ]


@pytest.mark.parametrize(
    ("value", "revived"),
    [("2026-05-01", True), ("not yet, needs 200 fills", False), ("TBD", False), ("", False)],
)
def test_only_a_revived_bullet_that_says_something_revives(value, revived):
    assert bool(kill_entries.parse(f"{ENTRY}- revived: {value}\n")[0].revived) == revived


@pytest.mark.parametrize(
    "text", ["2026/4/22", "22.04.2026", "4/22/2026", "April 22nd, 2026", "22 Apr 2026"]
)
def test_dates(text):
    assert read_date(text).isoformat() == "2026-04-22"


@pytest.mark.parametrize("text", ["1212.4", "$1,212.40", "1.212,40", "1 212,40 USD", "-1212.40"])
def test_amounts(text):
    assert read_dollars(text) == 1212.4


@pytest.mark.parametrize("text", ["1.212", "€40", "nan", "10-20"])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(UsageError):
        read_dollars(text)


def test_a_claims_id_ignores_case_and_punctuation_but_not_meaning():
    assert claim_id("Edge is > 2.5%.") == claim_id("edge  IS >2.5%")
    different = [
        "Edge is > 2.5%",
        "Edge is < 2.5%",
        "Edge is > -2.5%",
        "Edge is > 25%",
        "Edge isn't > 2.5%",
    ]
    assert len(set(map(claim_id, different))) == len(different)


TRICKY = st.lists(
    st.sampled_from(
        ["\n", "- rule: true", "## ", "<!--", "```", ": DEAD", "3. ", "**", " #", "revived: yes"]
    )
    | st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=12),
    min_size=1,
).map("".join)


@given(TRICKY, TRICKY)
def test_whatever_a_command_says_reads_back_as_one_entry_and_sets_no_rule(title, why):
    claim, _ = kill_entries.read_title(title)
    assume(normalise_claim(claim))
    kill = Kill(
        claim_id(claim),
        claim,
        kill_entries.is_name(title),
        one_line(why),
        "2026-01-01",
        5,
        None,
        None,
    )
    text = with_kill(ENTRY, kill)
    first, added = kill_entries.parse(text)
    assert (added.id, added.rule, added.revived, added.cost) == (kill.id, None, None, 5)
    assert text.startswith(ENTRY)
    assert first.cost == 212.4


def test_amending_changes_only_the_lines_that_differ_and_keeps_their_ends():
    raw = f"{ENTRY}\nMy own words.\n\n## Next is wrong\n".replace("\n", "\r\n")
    kill = from_entry(kill_entries.parse(ENTRY)[0], "")
    assert with_kill(raw, replace(kill, cost=300)) == raw.replace("212.40", "300.00")
    revived = with_kill(raw, replace(kill, revived="2026-06-01"))
    assert revived == raw.replace('"up"\r\n', '"up"\r\n- revived: 2026-06-01\r\n')
    assert "- was revived: 2026-06-01" in with_kill(revived, kill)


@pytest.mark.parametrize(
    ("sentence", "found"),
    [
        ("Shall we retry btc anticorrelation?", True),
        ("The BTC anti correlations look good", True),
        ("the anti-correlation in BTC is back", True),
        ("BTC correlation with gold is high", False),
        ("ETH anti-correlation", False),
    ],
)
def test_a_name_matches_however_it_is_spelled(sentence, found):
    assert by_wording.mentions("BTC anti-correlation", sentence) == found


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ("I think cold emails bring in more clients than referrals!", True),
        ("Referrals bring in more clients than cold email", False),
        ("Cold email brings in fewer clients than referrals", False),
        ("Cold email doesn't bring in more clients than referrals", False),
    ],
)
def test_wording_alone_tells_a_belief_from_its_plain_opposites(said, found):
    assert (
        bool(by_wording.wording_score("Cold email brings in more clients than referrals", said))
        == found
    )


@pytest.mark.parametrize(
    "part",
    ["- Outcome: dead", "### 1. First attempt\nIt lost.", "### Post-mortem\nWhy: fees"],
)
@pytest.mark.parametrize("reason", ["It lost money.\n", "- why: it lost\n"])
def test_a_part_of_an_entry_is_no_entry_of_its_own(part, reason):
    entries = kill_entries.parse(f"## Fading the crowd is profitable\n{reason}{part}\n")
    assert [entry.claim for entry in entries] == ["Fading the crowd is profitable"]


def test_a_rule_that_is_not_on_its_line_is_reported():
    [entry] = kill_entries.parse("## Grids pay\n- rules:\n  - price > 1\n")
    assert entry.problems == ["line 2, rule: put it on this line"]


def test_housekeeping_is_no_entry_and_what_is_not_understood_is_counted():
    text = (
        "## Dead ideas\n- Moon phases predict returns\n- Grid bot — KILLED (2026-03-02)\n- Dips\n"
        "## Graveyard\n| Whales | DEAD |\n## Notes\nReview monthly.\n## Sports arb: ALIVE\n"
    )
    entries = kill_entries.parse(text)
    assert [(e.claim, e.date, e.why) for e in entries] == [("Grid bot", "2026-03-02", "")]
    unread = adoption.candidates(KILL_LIST, adoption.Shelf.KILLS, text)
    assert [entry.line for entry in unread if not entry.is_in_force] == [2, 4, 6]
