import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.sources.log_tail import MAX_LINE_BYTES, Cursor, read_lines

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def log(box):
    path = box.root / "history.jsonl"
    box.configure(
        f'[bots.sniper]\nlog = "{path}"\nfields = {{ id = "n", stake = "shares * price" }}'
    )
    return path


def append(path, *rows):
    with path.open("a") as stream:
        stream.writelines(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)


async def verdicts(do):
    await do("sync")
    return {row["trade_id"]: row for row in (await do("verdicts"))["verdicts"]}


async def test_a_rule_vetoes_on_paper_and_outcomes_join_their_trades(do, log):
    await do("kill", claim="Big bets pay", why="they lost", rule="stake > 5")
    append(
        log, {"n": 1, "price": 0.5, "shares": 20}, {"n": 2, "price": 0.5, "shares": 2, "won": True}
    )
    append(log, {"n": 1.0, "pnl": -10})
    rows = await verdicts(do)
    assert list(rows) == ["2", "1"]
    assert [(r["verdict"], r["mode"], r["cites"], r["outcome"]) for r in rows.values()] == [
        ("approve", "paper", [], {"pnl": None, "won": True}),
        ("veto", "paper", ["memory/KILL_LIST.md#Big bets pay"], {"pnl": -10, "won": False}),
    ]
    await do("revive", claim="Big bets pay")
    append(log, {"n": 3, "price": 0.5, "shares": 20})
    assert [row["verdict"] for row in (await verdicts(do)).values()] == [
        "approve",
        "approve",
        "veto",
    ]


async def test_each_trade_has_one_verdict_through_restarts_half_lines_and_rewrites(do, log):
    assert "cannot be read" in (await do("sync"))["problems"][0]
    append(log, {"n": 1, "price": 0.5}, '{"n": 2, "pri')
    assert list(await verdicts(do)) == ["1"]
    await do.open()
    append(log, 'ce": 0.5}')
    assert list(await verdicts(do)) == ["2", "1"]
    log.unlink()
    append(
        log, {"n": 2, "price": 0.5, "won": False}, {"n": 3, "price": 0.5}, {"n": 4, "price": 0.5}
    )
    rows = await verdicts(do)
    assert (list(rows), rows["2"]["outcome"]["won"]) == (["4", "3", "2", "1"], False)
    assert (await do("status"))["problems"] == []
    assert (await do("status"))["counts"]["verdicts"] == 4


async def test_bad_lines_and_rules_that_cannot_apply_are_reported_and_the_rest_go_on(do, log):
    await do("kill", claim="Late entries pay", why="no", rule="seconds_left < 30")
    append(
        log, "not json\n", "[1]\n", "\n", "x" * (MAX_LINE_BYTES * 2) + "\n", {"n": 1, "price": 0.5}
    )
    [row] = (await verdicts(do)).values()
    assert row["rules_skipped"] == {"Late entries pay": "the trade has no field `seconds_left`"}
    lines, rule = (await do("status"))["problems"]
    assert "3 log lines set aside" in lines
    assert "seconds_left" in rule


@given(st.lists(st.binary(max_size=9).map(lambda data: data.replace(b"}", b"\n"))))
def test_lines_come_whole_and_once_however_the_writes_are_cut(tmp_path_factory, pieces):
    path, cursor, seen = tmp_path_factory.mktemp("tail") / "log", Cursor(), []
    for piece in pieces:
        with path.open("ab") as stream:
            stream.write(piece)
        lines, cursor = read_lines(path, cursor)
        seen += [line.data for line in lines]
    assert seen == [line + b"\n" for line in b"".join(pieces).split(b"\n")[:-1]]


async def test_an_unreadable_outcome_and_a_reused_id_are_reported(do, log):
    append(
        log, {"n": 1, "ts": 1, "price": 0.5, "won": "pending"}, {"n": 2, "price": 0.5, "pnl": "?"}
    )
    assert list(await verdicts(do)) == ["2", "1"]
    assert "cannot read pnl" in (await do("status"))["problems"][0]
    append(log, {"n": 1, "ts": 99, "price": 0.9})
    assert "the id 1 was used for an earlier trade" in (await do("sync"))["problems"][0]
