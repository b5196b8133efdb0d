"""Going live, what a live veto does, and the audit that takes it back."""

import json

import pytest

from brain_daemon.core.errors import UsageError
from brain_daemon.core.places import LIVE_BOTS
from tests.support.bots import add_bot, append, good_record, install_service, switch_on

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def earn(box, do, judged, clock):
    async def earned(log, bot="sniper", change=lambda outcomes: outcomes):
        switch_on(box, bot)
        await do("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
        entries, outcomes = good_record(clock.now.timestamp())
        append(log, *entries)
        await judged()
        append(log, *change(outcomes))
        await judged()

    return earned


@pytest.fixture
def ask(do, entry):
    async def asked(trade_id="x", price=0.9, bot="sniper", **fields):
        return await do("check_trade", bot=bot, trade=entry(trade_id, price, **fields))

    return asked


def only_shut(verdict):
    assert (verdict["verdict"], verdict["mode"], verdict["block"]) == ("veto", "paper", False)
    [gate] = verdict["gates_failed"]
    assert verdict["why_paper"].startswith(f"{gate} gate: ")
    return gate


async def test_with_every_gate_open_a_veto_blocks_even_with_no_index(do, log, earn, ask, told):
    await earn(log)
    assert "sniper is live" in told()
    assert "price > 0.8" in told()
    await do.lose_the_index()
    veto, approval = await ask(stake=5), await ask("y", 0.5)
    assert (veto["mode"], veto["block"], veto["why_paper"]) == ("live", True, None)
    assert (approval["mode"], approval["block"]) == ("live", False)
    [bot] = (await do("oversight_gates"))["bots"]
    assert bot["mode"] == "live"
    assert all(gate["open"] for gate in bot["gates"])


@pytest.mark.parametrize("variables", [{}, {"BRAIN_OVERSIGHT_LIVE": "1", "BRAIN_HOME": "/other"}])
async def test_the_service_gate_alone(box, log, earn, ask, monkeypatch, variables):
    await earn(log)
    monkeypatch.setenv("BRAIN_OVERSIGHT_LIVE", "1")
    definition = install_service(box, **variables)
    assert only_shut(await ask()) == "service"
    definition.unlink()
    assert only_shut(await ask("y")) == "service"


async def test_the_list_gate_alone(box, do, log, earn, ask, told):
    await earn(log)
    box.write(LIVE_BOTS, "# sniper\nsniiper\n")
    assert only_shut(await ask()) == "listed"
    [problem] = (await do("sync"))["problems"]
    assert "There is no bot 'sniiper'. Did you mean sniper?" in problem
    assert "sniper is back on paper" in told()


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda rows: rows[:49], "needs 1 more"),
        (lambda rows: [*rows[:49], rows[49] | {"pnl": 0}], "needs 1 more"),
        (lambda rows: [r | {"pnl": -4} if n < 42 else r for n, r in enumerate(rows)], "29 of the"),
        (lambda rows: [r | {"pnl": 4} if n < 20 else r for n, r in enumerate(rows)], "pass zero"),
        (
            lambda rows: [{"id": r["id"], "won": r["pnl"] > 0} for r in rows],
            "0 vetoes had a pnl",
        ),
    ],
)
async def test_the_record_gate_alone(log, earn, ask, change, says):
    await earn(log, change=change)
    verdict = await ask()
    assert only_shut(verdict) == "record"
    assert says in verdict["why_paper"]


async def test_the_stake_gate_alone(do, log, earn, ask):
    await earn(log)
    for name, stake in enumerate([5.01, None, "a lot", -1, True]):
        assert only_shut(await ask(name, stake=stake)) == "stake"
    [bot] = (await do("oversight_gates"))["bots"]
    assert (bot["recent_trades"], bot["over_cap"], bot["stake_unknown"]) == (55, 1, 4)
    await do.open(bots__sniper__veto_cap=20)
    assert (await ask(stake="20"))["block"]


async def test_the_scope_gate_alone(box, do, earn, ask):
    await earn(add_bot(box, "whale"), "whale")
    assert only_shut(await ask(bot="whale")) == "scope"
    box.configure("in_scope = true")
    await do.open()
    assert (await ask("y", bot="whale"))["block"]
    for method, params in [
        ("check_trade", {"trade": {}}),
        ("oversight_gates", {}),
        ("verdicts", {}),
    ]:
        with pytest.raises(UsageError, match=r"no bot 'wale'\. Did you mean whale"):
            await do(method, bot="wale", **params)


async def test_late_verdicts_never_block_and_earn_nothing(box, do, log, judged, ask, clock):
    switch_on(box, "sniper")
    await do("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
    entries, outcomes = good_record(clock.now.timestamp() - 3600)
    append(log, *entries)
    await judged()
    append(log, *outcomes)
    assert sum(row["verdict"] == "veto" for row in (await judged()).values()) == 25
    assert "it has 0 of 50" in (await ask())["why_paper"]
    assert (await do("oversight_report"))["bots"][0]["saved"] == {
        "value": None,
        "n": 0,
        "interval": None,
    }


async def test_live_vetoes_from_the_log_reach_the_bots_file_once(do, log, earn, ask, entry, judged):
    await earn(log)
    vetoes = log.with_name("history.vetoes.jsonl")
    vetoes.mkdir()
    await ask("asked first")
    append(log, entry("asked first", 0.9), entry("a", 0.9), entry("late", 0.9, ts=1), entry("ok"))
    assert "A live veto cannot be written" in (await do("sync"))["problems"][0]
    vetoes.rmdir()
    await do.open()
    await judged()
    await do.open()
    append(log, entry("b", 0.9))
    rows = await judged()
    assert [json.loads(line)["trade_id"] for line in vetoes.read_text().splitlines()] == ["a", "b"]
    assert (rows["late"]["block"], rows["asked first"]["route"]) == (False, "check_trade")

    append(log, {"id": "a", "pnl": -3}, {"id": "b", "pnl": 0})
    await judged()
    [report] = (await do("oversight_report"))["bots"]
    assert (report["blocked"], report["blocked_unscored"], report["saved"]["value"]) == (3, 2, 103)


async def test_a_gap_drops_to_paper_until_it_is_closed(do, log, earn, ask, entry, told):
    await earn(log)
    append(log, entry("unread"))
    [bot] = (await do.job("audit-trades"))["bots"]
    assert (bot["ok"], bot["missing"], bot["trades"], bot["lines"]) == (False, ["unread"], 51, 101)
    assert "gap in oversight" in told()
    await do.open()
    assert only_shut(await ask()) == "audit"
    assert "1 of its trades got no verdict" in (await do("status"))["problems"][0]
    assert (await do("sync"))["problems"] == []
    assert (await ask("y"))["block"]


async def test_a_trade_that_the_log_has_lost_stays_a_gap_until_the_owner_accepts(do, log, entry):
    append(log, entry("unread"))
    await do("oversight_audit")
    log.write_text("")
    assert "got no verdict" in (await do("sync"))["problems"][0]
    assert not (await do("oversight_audit"))["bots"][0]["ok"]
    assert (await do("oversight_audit", accept_loss=True))["bots"][0]["ok"]


async def test_a_log_that_cannot_be_counted_or_understood_is_no_clean_audit(do, log, earn, ask):
    await earn(log)
    append(log, *(row for n in range(10) for row in ({"new_format": n}, {"id": n, "pnl": 1})))
    await do("sync")
    assert "last lines of its log cannot be read" in (await do.job("audit"))["bots"][0]["says"]
    log.write_text("")
    assert (await do("oversight_audit"))["bots"][0]["ok"]
    log.unlink()
    [bot] = (await do("oversight_audit"))["bots"]
    assert (bot["ok"], bot["lines"]) == (False, None)
    await do.open()
    assert only_shut(await ask()) == "audit"


async def test_asking_again_blocks_only_while_the_gates_are_open(box, log, earn, ask):
    await earn(log)
    assert (await ask(pnl=0, won=False))["block"]
    assert only_shut(await ask(stake=500)) == "stake"
    box.write(LIVE_BOTS, "")
    assert only_shut(await ask()) == "listed"


async def test_an_id_used_again_in_check_trade_spoils_no_outcome(log, ask, judged, clock):
    await ask(1, ts=None)
    append(log, {"id": 1, "pnl": 4})
    await judged()
    clock.advance(minutes=5)
    assert not (await ask(1, ts=None))["late"]
    append(log, {"id": 1, "pnl": -4})
    assert [row["outcome"] and row["outcome"]["pnl"] for row in (await judged()).values()] == [
        4,
        None,
    ]


async def test_a_fill_that_breaks_a_rule_that_its_check_did_not_is_reported(do, log, ask, entry):
    await do("kill", claim="Dear entries pay", why="they lost", rule="price > 0.8")
    await ask(price=0.5)
    append(log, entry("x", 0.95))
    assert "x was checked on other terms, and breaks" in (await do("sync"))["problems"][0]
