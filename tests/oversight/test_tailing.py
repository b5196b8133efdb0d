"""Each trade in a log gets exactly one verdict."""

import gzip
import os
import shutil
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_daemon.core.log_cursor import MAX_LINE_BYTES, START
from brain_daemon.home import Home
from brain_daemon.services.brain import open_brain
from brain_daemon.services.oversight import audit, tailing
from brain_daemon.services.signals import unreported
from brain_daemon.settings.schema import Settings
from brain_daemon.sources.log_files import Log
from brain_daemon.sources.log_tail import Tail
from brain_daemon.store import verdicts
from tests.support.bots import add_bot, append, lines

pytestmark = pytest.mark.usefixtures("no_models")


async def test_a_late_log_half_lines_and_a_restart(do, log, judged, entry):
    assert "no such file" in (await do("sync"))["problems"][0]
    assert (await do("status"))["bots"][0]["state"] == "missing"
    append(log, entry(1), '{"id": 2, "pri')
    assert list(await judged()) == ["1"]
    await do.open()
    append(log, 'ce": 0.5}')
    assert list(await judged()) == ["1", "2"]
    assert (await do("status"))["problems"] == []


@pytest.mark.parametrize(
    "name", ["history.jsonl.1", "history-2026-04-22.jsonl", "history.jsonl.2.gz", "elsewhere.txt"]
)
async def test_lines_left_unread_in_a_rotated_log_come_first(log, judged, entry, name):
    append(log, entry(1))
    await judged()
    append(log, entry(2))
    if name.endswith(".gz"):
        log.with_name(name).write_bytes(gzip.compress(log.read_bytes()))
        log.unlink()
    else:
        log.rename(log.with_name(name))
    append(log, entry(3))
    append(log.with_name("history-2.jsonl"), entry("another bot's"))
    assert list(await judged()) == ["1", "2", "3"]


async def test_a_writer_that_keeps_its_file_open_through_rotation_and_truncation(
    log, judged, entry
):
    with log.open("w", buffering=1) as bot:
        bot.write(lines(entry(1, padding="x" * 200_000), entry(2, padding="x" * 200_000)))
        await judged()
        os.truncate(log, 0)
        bot.write(lines(entry(3)))  # At its old offset, after a hole.
        await judged()
        log.rename(f"{log}.1")
        log.touch()
        await judged()
        bot.write(lines(entry(4)))
    assert list(await judged()) == ["1", "2", "3", "4"]


async def test_an_edit_in_place_that_keeps_the_size_is_seen_in_a_long_log(do, log, judged, entry):
    append(log, *(entry(n, won=None) for n in range(1500)))
    await judged()
    with log.open("r+b") as stream:
        stream.seek(log.read_bytes().index(b"null", 60_000))
        stream.write(b"true")
    rows = await judged()
    assert [row["outcome"] for row in rows.values() if row["outcome"]] == [
        {"pnl": None, "won": True}
    ]
    assert len(rows) == 1500


def test_an_edit_near_the_end_has_only_the_end_read_again(tmp_path):
    path = tmp_path / "log"
    append(path, *({"id": n, "price": 0.5} for n in range(50_000)))
    tail = Tail(Log.at(str(path)), START, {})
    steps = list(tail.steps(thorough=True))
    assert len(steps[-1].cursor) < 10
    path.write_text(path.read_text().replace('"id": 49900,', '"id": 49900, "won": true,'))
    again = [line for step in tail.steps(thorough=True) for line in step.lines]
    assert any(b"won" in line for line in again)
    assert len(again) < 5000


async def test_bad_lines_are_counted_and_the_rest_go_on(do, log, judged, entry):
    torn = '{"id": "lost", "pri' + lines(entry("after a crash"))
    glued = lines(entry("a")).strip() + lines(entry("b"))
    chatter = f"DEBUG would buy {lines(entry('no trade'))}"
    huge = lines(entry("huge", padding="x" * 5 * MAX_LINE_BYTES))
    append(log, "not json\n", "[1]\n", "\n", huge, torn, glued, chatter, entry("c", pnl="?"))
    assert list(await judged()) == ["after a crash", "a", "b", "c"]
    status = await do("status")
    assert status["bots"][0]["lines_set_aside"] == 6
    assert "cannot read pnl" in status["problems"][0]
    assert (await do("oversight_audit"))["bots"][0]["ok"]


async def test_a_bot_that_updates_rows_in_place_needs_only_a_mapping(box, do, judged, clock):
    log = add_bot(box, settings='fields = { id = "trade_id", ts = "at", side = "direction" }')
    await do("kill", claim="Peeking pays", why="it cannot", rule='outcome == "down"')
    row = {"trade_id": "t", "at": clock.now.timestamp(), "direction": "up", "outcome": ""}
    ended = {"resolved": True, "won": False, "outcome": "down", "resolveTime": 5}
    append(log, row | {"resolved": False, "won": False})
    assert (await judged())["t"]["outcome"] is None
    log.write_text(lines(row | ended, row | ended | {"trade_id": "u"}))
    rows = await judged()
    assert [(r["late"], r["verdict"], r["outcome"]["won"]) for r in rows.values()] == [
        (False, "approve", False),
        (True, "approve", False),
    ]
    assert set(rows["u"]["trade"]) == {"id", "ts", "side", "trade_id", "at", "direction"}


async def test_exits_without_ids_join_their_entries_once(box, do, judged):
    log = add_bot(
        box,
        settings='key = ["at", "market"]\njoin = ["market", "side"]\n'
        """exit_when = 'kind == "exit"'\nskip_when = 'kind == "ping"'\n"""
        'fields = { stake = "shares * price", pnl = "gain * entry.stake" }',
    )

    def opened(at, side, shares):
        return {"at": at, "market": "m", "side": side, "shares": shares, "price": 0.5}

    def closed(at, side, gain):
        return {"at": at, "kind": "exit", "market": "m", "side": side, "gain": gain}

    rows = [closed(0, "up", 9), opened(1, "up", 2), opened(2, "down", 4), opened(3, "up", 8)]
    append(log, *rows, {"kind": "ping"}, closed(4, "UP", -1))
    await judged()
    await do.open()
    log.write_text("\n" + log.read_text() + lines(closed(5, "down", 0.5)))
    found = {
        name: row["outcome"] and row["outcome"]["pnl"] for name, row in (await judged()).items()
    }
    assert found == {"1|m": -1, "2|m": 1, "3|m": None}
    [problem] = (await do("status"))["problems"]
    assert "1 log lines set aside; the last: an exit with no open entry" in problem


async def test_a_used_id_still_gets_a_verdict_and_spoils_no_outcome(do, log, judged, entry, clock):
    append(log, entry(1), {"id": 1.0, "pnl": 2}, {"id": 1, "won": True})
    await judged()
    clock.advance(minutes=5)
    append(log, entry(1), {"id": 1, "pnl": -9})
    first, second = (await judged()).values()
    assert (first["outcome"]["pnl"], second["outcome"]) == (2, None)
    assert "the id 1 was used for an earlier trade" in (await do("status"))["problems"][0]


async def test_a_corrected_mapping_reads_the_log_again(box, do, judged):
    log = add_bot(box)
    append(log, {"n": 1, "cost": 3})
    assert await judged() == {}
    box.configure('fields = { id = "n", stake = "cost" }')
    await do.open()
    assert list(await judged()) == ["1"]
    assert (await do("status"))["problems"] == []


async def test_what_is_late(do, log, judged, entry, clock):
    append(log, {"id": "untimed, of unknown age", "price": 0.5}, entry("slept through"))
    clock.advance(seconds=31)
    append(log, entry("fresh"), entry("resolved"), {"id": "resolved", "pnl": 1})
    await judged()
    append(log, {"id": "untimed, just come", "price": 0.5})
    await judged()
    clock.advance(hours=1)
    append(log, entry("from the future", ts="2031-01-01T00:00:00Z"))
    in_time = [name for name, row in (await judged()).items() if not row["late"]]
    assert in_time == ["fresh", "untimed, just come"]
    [report] = (await do("oversight_report"))["bots"]
    assert (report["in_time"]["value"], report["in_time"]["n"]) == (pytest.approx(1 / 3), 6)


async def test_a_quiet_bot_shows(do, log, judged, entry, clock):
    clock.now = datetime.now(UTC)
    append(log, entry(1))
    await judged()
    assert (await do("status"))["bots"][0]["state"] == "active"
    clock.advance(hours=7)
    await judged()
    assert (await do("status"))["bots"][0]["state"] == "quiet"
    assert "quiet since" in (log.parents[1] / "vault/live/BOT_STATUS.md").read_text()


class ModelBot:
    """What must be judged is whatever was whole in some file at some look."""

    def __init__(self, log):
        self.log, self.count, self.half = log, 0, ""
        self.unread, self.rotated_unread, self.due = {}, {}, {}
        log.touch()

    def write(self):
        self.count += 1
        append(self.log, self.half or {"id": f"{self.count:03}", "price": 0.5, "won": None})
        self.unread[f"{self.count:03}"], self.half = None, ""

    def write_half(self):
        if not self.half:
            line = lines({"id": f"{self.count + 1:03}", "price": 0.5, "won": None})
            append(self.log, line[:15])
            self.half = line[15:]

    def resolve(self):
        before, found, after = self.log.read_text().partition("null")
        if found:
            with self.log.open("r+") as stream:
                stream.write(f"{before}true{after}")
            self.unread[before.rpartition('"id": "')[2][:3]] = True

    def rsync(self):
        shutil.copy2(self.log, self.log.with_name(".part")).replace(self.log)

    def truncate(self):
        self.log.write_text("")
        self.unread, self.half = {}, ""

    def recreate(self):
        self.log.unlink()
        self.truncate()

    def rotate(self, move=os.rename):
        numbered = sorted(self.log.parent.glob("*.jsonl.*"), key=lambda p: -int(p.suffix[1:]))
        for path in numbered:
            path.rename(f"{self.log}.{int(path.suffix[1:]) + 1}")
        move(self.log, f"{self.log}.1")
        self.rotated_unread |= self.unread
        self.truncate()

    def copy_and_truncate(self):
        self.rotate(shutil.copy)

    def looked_at(self):
        self.due |= self.rotated_unread | self.unread
        self.unread, self.rotated_unread = {}, {}


ACTS = "write write write write_half resolve rsync truncate recreate rotate copy_and_truncate"


@settings(max_examples=120)
@given(
    st.lists(st.sampled_from([*ACTS.split(), "look", "look", "restart"]), min_size=8, max_size=40)
)
@pytest.mark.long
def test_random_writes_rotations_truncations_and_restarts_match_a_simple_model(acts):
    async def play(root):
        bot, remaining = ModelBot(root / "history.jsonl"), [*acts, "look"]
        config = Settings.model_validate(
            {
                "vault": {"path": root / "vault"},
                "notify": {"desktop": False},
                "bots": {"sniper": {"log": str(bot.log)}},
            }
        )
        while remaining:
            async with open_brain(Home(root / "home"), config) as brain:
                while remaining and (act := remaining.pop(0)) != "restart":
                    if act != "look":
                        getattr(bot, act)()
                        continue
                    await tailing.catch_up(brain, unreported)
                    bot.looked_at()
                    rows = await brain.journal.read(verdicts.newest, None, 1000)
                    found = [(r["trade_id"], r["outcome"] and r["outcome"]["won"]) for r in rows]
                    assert sorted(found) == sorted(bot.due.items())
                if not remaining:
                    [audited] = (await audit.run(brain, unreported)).bots
                    assert (audited.ok, audited.unreadable) == (True, 0)

    with tempfile.TemporaryDirectory() as scratch:
        anyio.run(play, Path(scratch))


@given(st.lists(st.binary(max_size=9).map(lambda b: b.replace(b"}", b"\n").replace(b"\0", b""))))
def test_lines_come_whole_and_once_however_the_writes_are_cut(tmp_path_factory, pieces):
    path, seen = tmp_path_factory.mktemp("tail") / "log", []
    with closing(path.open("ab", buffering=0)) as stream:
        tail = Tail(Log.at(str(path)), START, {})
        for piece in pieces:
            stream.write(piece)
            seen += [line for step in tail.steps(thorough=False) for line in step.lines]
    assert seen == [line + b"\n" for line in b"".join(pieces).split(b"\n")[:-1]]


async def test_an_outcome_further_down_a_backlog_makes_its_trade_late(log, judged, entry):
    append(log.with_suffix(".old"), entry("rotated"))
    append(log, entry("far"), *(entry(n) for n in range(450)))
    append(log, {"id": "far", "pnl": 1}, {"id": "rotated", "pnl": 1}, entry("over", resolved=True))
    rows = await judged()
    assert {name for name, row in rows.items() if row["late"]} == {"far", "rotated", "over"}
    assert len(rows) == 453


async def test_an_id_used_again_within_a_backlog(do, log, judged, entry):
    append(
        log, entry(1, 0.9, ts=1000), {"id": 1, "pnl": -4}, entry(1, ts=1200), {"id": 1, "pnl": 9}
    )
    assert [row["outcome"] and row["outcome"]["pnl"] for row in (await judged()).values()] == [
        -4,
        None,
    ]
    replayed = await do("oversight_replay", log="sniper", rule="price > 0.8")
    assert (replayed["trades"], replayed["saved"]["value"]) == (2, 4)


async def test_a_correction_can_be_taken_back_but_not_by_an_old_file(do, log, judged, entry):
    append(log, entry(1))
    for pnl in (-4, 4, -4):
        append(log, {"id": 1, "pnl": pnl})
        assert (await judged())["1"]["outcome"]["pnl"] == pnl
    append(log.with_suffix(".old"), {"id": 1, "pnl": 4})
    assert (await judged())["1"]["outcome"]["pnl"] == -4


async def test_a_changed_mapping_corrects_outcomes_and_doubles_no_verdict(box, do, judged):
    settings = (
        'join = "market"\nexit_when = "gain != null"\nfields = { market = "a", pnl = "gain" }'
    )
    log = add_bot(box, settings=settings)
    append(log, {"id": 1, "a": "x", "b": "y", "stake": 4}, {"a": "x", "b": "y", "gain": -0.5})
    assert (await judged())["1"]["outcome"]["pnl"] == -0.5
    config = box.home.config.read_text().replace(
        '"gain" }', '"gain * entry.stake", side = "sied" }'
    )
    box.home.config.write_text(config.replace('"a"', '"b"'))
    await do.open()
    assert [row["outcome"]["pnl"] for row in (await judged()).values()] == [-2]
    assert (await do("status"))["problems"] == [
        "sniper: `side` is mapped from `sied`, which none of its recent trades has"
    ]


async def test_a_damaged_rotated_copy_stops_no_tailing_and_fails_the_audit(do, log, judged, entry):
    log.with_suffix(".1.gz").write_bytes(b"rubbish")
    append(log, entry(1))
    assert list(await judged()) == ["1"]
    await do("oversight_audit")
    assert "on paper, as the log cannot be audited" in (await do("sync"))["problems"][1]
