"""The ledger's pure rules: grammar, narration, sources, scores, criteria, ranking and adoption."""

import random
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.core import adoption, criteria, findings, note, scoring
from brain_daemon.core.adoption import Shelf
from brain_daemon.core.encoding import decode
from brain_daemon.core.evidence import sharing_a_key, weight
from brain_daemon.core.grammar import is_statement, parts
from brain_daemon.core.markdown import with_block
from brain_daemon.core.narration import is_narration
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.proposals import Matter, Proposal, Record, ranked
from brain_daemon.core.scoring import Graded
from brain_daemon.core.urls import canonical_url
from brain_daemon.core.wording import plain
from brain_daemon.core.words import claim_id, normalise_claim
from brain_daemon.sources.sites import site_of

PIECES = ["# ", "## ", "- ", "1. ", "|", "---", "\n", "\n\n", "```", ": ", "**", "<b", "[[", "]]"]
WORDS = ["Fees ", "are ", "high ", "status", "70% ", "2026-01-01", "DEAD", "claim", "é"]
MARKDOWN = st.lists(st.sampled_from(PIECES + WORDS), max_size=40).map("".join)


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("Trading costs are higher at night", "trading costs"),
        ("Maker rebates beat taker fees", "maker rebates"),
        ("Martingale sizing ruins accounts", "martingale sizing"),
        ("Bots that chase momentum never recover", "bots that chase momentum"),
        ("The exporter listens on port 9100", "the exporter"),
        ("Win rate < 45% on weekends", "win rate"),
    ],
)
def test_a_statement_has_a_subject(title, subject):
    assert (is_statement(title), parts(title).subject) == (True, subject)


@pytest.mark.parametrize(
    "title",
    [
        *("Trading costs", "Notes on market making", "Why fees matter", "Is the edge real?"),
        *(
            "Tools that save time",
            "Price changes in March",
            "Polymarket fees overview",
            "2026-04-22",
        ),
        *("Meeting on 4 May 2026", "Trades closed in March", "Reading list", ""),
    ],
)
def test_a_topic_is_no_statement(title):
    assert not is_statement(title)


@pytest.mark.parametrize(
    ("claim", "is_marked"),
    [
        ("first test fails", True),
        ("merged as abc123", True),
        ("CI passed in 2 minutes", True),
        ("Restarted the daemon", True),
        ("The test fails when the clock crosses midnight", False),
        ("Tests must not touch the network", False),
        ("Spreads are widening on Polymarket", False),
        ("Switched the database to Postgres", False),
    ],
)
def test_only_plain_narration_is_marked(claim, is_marked):
    assert is_narration(claim) == is_marked


@pytest.mark.parametrize(
    ("url", "canonical", "site"),
    [
        (
            "HTTPS://www.Example.org:443/a/?b=2&utm_medium=x&a=1#c",
            "example.org/a?a=1&b=2",
            "example.org",
        ),
        ("[paper](https://arxiv.org/pdf/2601.1v3.pdf)", "arxiv.org/abs/2601.1", "arxiv.org"),
        ("news.bbc.co.uk/story", "news.bbc.co.uk/story", "bbc.co.uk"),
        ("https://me.github.io/", "me.github.io", "me.github.io"),
        ("http://10.0.0.7:8080/x", "10.0.0.7:8080/x", "10.0.0.7"),
        ("https://a.b.internal/x", "a.b.internal/x", "b.internal"),
        ("my own notes", None, None),
        ("http://[broken", None, None),
    ],
)
def test_a_page_has_one_spelling_and_one_site(url, canonical, site):
    assert (canonical_url(url), site_of(canonical)) == (canonical, site)


def test_sources_are_joined_through_any_shared_key():
    keys = [("a", None), ("b", None), ("c", "x"), ("a", "x"), (None, None), ("b", "y")]
    assert sharing_a_key(keys) == [[0, 2, 3], [1, 5], [4]]


def test_age_is_never_negative():
    assert weight("2030-01-01", date(2026, 1, 1), 14) == 1


def test_the_scores_of_a_small_record():
    record = [Graded(0.9, 1), Graded(0.9, 0), Graded(0.3, 0), Graded(1, 1)]
    assert scoring.brier(record) == pytest.approx((0.01 + 0.81 + 0.09) / 4)
    assert scoring.skill(record) == pytest.approx(1 - 0.2275 / 0.25)
    assert scoring.expected_calibration_error(record) == pytest.approx((0.8 + 0.3) / 4)
    assert [found.n for found in scoring.bins(record)] == [0, 0, 0, 1, 0, 0, 0, 0, 0, 3]
    assert scoring.wilson(0.8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (scoring.brier([]), scoring.skill([Graded(0.7, 1)])) == (None, None)


def test_the_correction_undoes_overconfidence_and_spares_a_sound_record():
    rng = random.Random(7)
    given_odds = [rng.choice([0.1, 0.3, 0.7, 0.9]) for _ in range(2000)]
    sound = [Graded(p, rng.random() < p) for p in given_odds]
    brash = [Graded(p, rng.random() < 0.25 + p / 2) for p in given_odds]
    assert scoring.corrected(0.9, sound) == pytest.approx(0.9, abs=0.03)
    assert scoring.corrected(0.9, brash) == pytest.approx(0.7, abs=0.03)
    assert scoring.corrected(0.9, brash[:49]) == 0.9
    assert 0.9 < scoring.corrected(0.7, [Graded(0.7, 1)] * 50) <= 0.99


@pytest.mark.parametrize(
    ("criterion", "is_met"),
    [
        ("trades >= 3 and win_rate < 0.5", True),
        ("Win rate is below 30% after 3 trades", False),
        ("after 3 trades, P&L under -$1,000", True),
        ("it loses more than $1,000", True),
        ("losses above $2,000", False),
        ("profit < 0 and trades >= 4", False),
    ],
)
def test_a_criterion_is_read_as_people_write_it(criterion, is_met):
    so_far = criteria.results([(-900, False), (-200, False), (50, True)])
    assert criteria.is_met(criterion, so_far) == is_met
    assert not criteria.is_met(criterion, criteria.results([]))


def test_a_measure_that_no_trade_gives_meets_nothing():
    assert not criteria.is_met("profit <= 0", criteria.results([(None, True)]))


def test_a_kind_that_is_nearly_always_rejected_sinks():
    kinds = [Matter.ADOPT, Matter.CONTRADICTION, Matter.HOLD, Matter.CONTRADICTION]
    items = [Proposal(str(n), kind, "", weight=n) for n, kind in enumerate(kinds)]

    def order(record):
        return "".join(item.id for item in ranked(items, {Matter.CONTRADICTION: record}))

    assert (order(Record()), order(Record(9, 3)), order(Record(1, 12))) == ("3120", "3120", "2031")


@pytest.mark.parametrize(
    ("shelf", "text", "belief"),
    [
        (Shelf.KILLS, "- Grids are not profitable (lost $90)", "Grids are profitable"),
        (Shelf.KILLS, "- Martingale failed badly", "Martingale"),
        (Shelf.KILLS, "## Fading\nWe thought fading pays, but it lost.", "Fading pays"),
        (Shelf.KILLS, "| # | Idea |\n|--|--|\n| 1 | Whales are smart |", "Whales are smart"),
        (Shelf.KILLS, "- Tweets do not predict price. Tested twice.", "Tweets predict price."),
        (Shelf.KILLS, "3. ~~Arbitrage is free money~~ delays kill it", "Arbitrage is free money"),
        (Shelf.KILLS, "## 2026-03: Mean reversion (DEAD)\nLost.", "Mean reversion"),
        (Shelf.KILLS, "- TODO: write up the grid bot", None),
        (Shelf.KILLS, "- Never trade the FOMC minute", None),
        (Shelf.PREDICTIONS, "- 80% BTC > 90k by 2026-02-01 ❌", "BTC > 90k by 2026-02-01"),
        (Shelf.FINDINGS, "### Latency\n**Finding:** Dublin is faster", "Dublin is faster"),
        (Shelf.PREDICTIONS, "- Churn stays under 3% (p=0.8) by 1 May 2026", "Churn stays under 3%"),
        (Shelf.PREDICTIONS, "- Churn stays under 3% by 2026-05-01", None),
    ],
)
def test_an_entrys_belief_is_what_was_believed(shelf, text, belief):
    assert [entry.belief for entry in adoption.candidates("x.md", shelf, text)] == [belief]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ("✅", "yes"),
        ("→ TRUE", "yes"),
        ("- didn't happen", "no"),
        ("(not correct)", "no"),
        ("", None),
    ],
)
def test_a_forecasts_outcome_is_read(ending, outcome):
    _, terms = adoption.forecast_in(f"The Fed cuts (60%) by 2026-06-30 {ending}")
    assert terms == {"p": 0.6, "by": "2026-06-30", "outcome": outcome}


@given(MARKDOWN, st.sampled_from([FINDINGS, "hypotheses/a.md", "learning/x/a.md"]))
def test_any_note_is_read_for_claims_and_entries(text, path):
    told = note.parse(text, path).testimony
    assert all(normalise_claim(statement.text) for statement in (told.statements if told else []))
    for shelf in Shelf:
        assert all(
            entry.line <= text.count("\n") + 1 for entry in adoption.candidates(path, shelf, text)
        )


@given(MARKDOWN, MARKDOWN.map(plain).filter(normalise_claim))
def test_a_finding_is_appended_once_and_reads_back(text, claim):
    fields = {"status": "unconfirmed", "promoted": "2026-04-22"}
    once = findings.with_finding(text, claim, fields, ["https://a.example/"])
    assert once.startswith(text)
    assert claim_id(claim) in [finding.id for finding in findings.parse(once)]
    assert findings.with_finding(once, claim, fields, []) == once


@given(MARKDOWN)
def test_a_block_is_filled_without_touching_the_rest(text):
    first = with_block(text, "hypotheses", "one")
    assert first.startswith(text)
    assert with_block(first, "hypotheses", "two") == with_block(text, "hypotheses", "two")
    written_in = with_block(first.replace("\none\n", "\none\nmine\n"), "hypotheses", "two")
    assert "one\nmine\n\n<!-- brain:hypotheses -->\ntwo" in written_in


def test_an_edit_keeps_the_other_lines_ends():
    saved = decode(b"a\r\nb\nc\r\nd\n")
    assert saved.with_text("a\nb\nnew\nd\n") == b"a\r\nb\nnew\r\nd\n"
