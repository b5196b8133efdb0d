import json
import plistlib
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import chance
from brain_daemon.core import live_gates, service_definitions, trades
from brain_daemon.core.live_gates import Scored
from brain_daemon.core.log_names import LogName
from brain_daemon.core.trade_times import time_of_trade
from brain_daemon.core.trades import BadLine, Layout
from brain_daemon.core.veto_scores import Sums


def read(row, **layout):
    return list(trades.read_line(json.dumps(row).encode(), Layout(**layout)))


def test_a_mapping_renames_computes_and_keeps_the_outcome_out_of_the_entry():
    row = {"trade id": 7, "shares": 4, "cost": 0.5, "back": "0", "after": 1}
    fields = {"id": "trade id", "price": "cost", "stake": "shares * price", "pnl": "back - stake"}
    [line] = read(row, fields=fields, outcome_fields=("after",))
    assert (line.trade_id, line.outcome) == ("7", (-2, False))
    assert line.entry == {
        "trade id": 7,
        "shares": 4,
        "cost": 0.5,
        "id": 7,
        "price": 0.5,
        "stake": 2,
    }


@pytest.mark.parametrize(
    ("won", "outcome"), [(None, None), ("pending", None), ("false", (-2, False)), (1, (2, True))]
)
def test_a_pnl_that_is_worked_out_from_won_waits_for_it(won, outcome):
    [line] = read({"id": 1, "stake": 2, "won": won}, fields={"pnl": "stake if won else -stake"})
    assert line.outcome == outcome


JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=4)


@given(st.dictionaries(st.sampled_from(["id", "ts", "price", "pnl", "won", "resolved", "x"]), JSON))
def test_any_line_is_refused_or_gives_what_the_log_can_hold(row):
    found = read(row, fields={"stake": "price * x"})
    for line in (line for line in found if not isinstance(line, BadLine)):
        assert line.entry or line.outcome
        json.dumps([line.entry, line.outcome], allow_nan=False, ensure_ascii=False).encode()
        moment = time_of_trade(line.entry or {}, UTC)
        assert moment is None or moment.tzinfo


@pytest.mark.parametrize(
    "ts", [1776859200, "1776859200000", 1776859200e9, "2026-04-22T12:00:00Z", "2026-04-22 08:00:00"]
)
def test_times_as_bots_write_them(ts):
    moment = time_of_trade({"ts": ts}, ZoneInfo("America/New_York"))
    assert moment == datetime(2026, 4, 22, 12, tzinfo=UTC)


def test_which_names_are_rotated_copies():
    log = LogName.of("me@host:~/bot/t.jsonl")
    assert log == ("me@host", "bot", "t.jsonl")
    copies = "t.jsonl.1 t.jsonl.12.gz t.jsonl-20260422 t.1.jsonl t_backup_20260131_204819.jsonl"
    assert all(map(log.is_rotated_copy, [*copies.split(), "t.jsonl.gz", "t.old"]))
    others = (
        "t.jsonl t-2.jsonl t_5m.jsonl t.vetoes.jsonl t.jsonl.tmp t.csv t-20260422.csv tt.jsonl.1"
    )
    assert not any(map(log.is_rotated_copy, others.split()))


@pytest.mark.parametrize(
    ("texts", "found"),
    [
        (['[Service]\nEnvironment=A=1 \\\n "B=%h/x y"'], {"A": "1", "B": "/u/x y"}),
        (["[Service]\n#Environment=A=1\n[Unit]\nEnvironment=A=1"], {}),
        (["[Service]\nEnvironment=A=1", "[Service]\nEnvironment=A=0"], {"A": "0"}),
        (["[Service]\nEnvironment=A=1\nEnvironment=\nEnvironment=B=1"], {"B": "1"}),
        (["[Service]\nUnsetEnvironment=A\nEnvironment=A=1"], {}),
    ],
)
def test_a_units_environment(texts, found):
    assert service_definitions.of_unit(texts, "/u") == found


def test_launchd_ignores_what_is_not_a_string():
    agent = plistlib.dumps({"EnvironmentVariables": {"A": "1", "B": 1}})
    assert service_definitions.of_plist(agent) == {"A": "1"}


def test_the_interval_is_students():
    # The mean is 3 with a standard error of 0.7071, and tables give t = 2.776 at four degrees.
    assert Sums.of([1, 2, 3, 4, 5]).interval == pytest.approx((15 - 9.816, 15 + 9.816), abs=0.01)


def test_savings_are_retested_only_at_each_fiftieth_verdict():
    win, saved = Scored(False, 4, True, 4), Scored(True, -4, False, 4)
    history = [win] * 31 + [saved] * 69
    assert [n for n in range(101) if live_gates.record(history[:n]).is_open] == [100]


@pytest.mark.parametrize(
    ("bot", "rate"), [("even odds, winning", 0.1), ("long shots, no edge", 0.7)]
)
def test_random_vetoes_seldom_go_live(bot, rate):
    assert chance.live_by_luck(bot, rate, 100) <= 5


def test_dollars_on_losses_alone_are_no_savings():
    history = [Scored(False, None, True, 4)] * 6 + [Scored(True, None, True, 4)] * 2
    history += [Scored(True, -4, False, 4)] * 2
    assert not live_gates.record(history * 50).is_open


def test_skilled_vetoes_go_live():
    assert chance.live_by_skill(20) >= 18


@pytest.mark.long
def test_rules_are_seldom_suggested_on_shuffled_outcomes_and_mostly_on_real_ones():
    assert chance.suggested(100, 60, shuffled=True) <= 3
    assert chance.suggested(800, 10, shuffled=False) >= 8
