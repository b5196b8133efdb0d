from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_daemon.core import vitals
from brain_daemon.core.beliefs import Ageing, Claim, Edge, Records, Relation, Ruling, weigh
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.evidence import Evidence, Role
from brain_daemon.core.forecasting import Forecast
from brain_daemon.core.vitals import DEFAULT_LINES, Record, Share, State
from brain_daemon.services import jobs
from brain_daemon.services.signals import unreported
from tests.support import bots

TODAY = date(2026, 4, 22)
AGEING = Ageing(TODAY, {}, 90)


def ago(days):
    return (TODAY - timedelta(days)).isoformat()


def piece(claim, number=0, age=0, polarity=1, role=Role.NOTE):
    return Evidence(
        claim, f"{claim}-{number}", polarity, role, ago(age), False, None, None, "", None, False
    )


def forecast(claim, p, outcome):
    return Forecast(1, "brain", claim, claim, p, p, ago(40), ago(10), True, outcome, None, None)


def read(records, contradictions=(), forecasts=(), verdicts=(0, 0), statements=(0, 0)):
    beliefs = weigh(records, AGEING)
    return vitals.read(
        Record(TODAY, beliefs, contradictions, forecasts, Share(*verdicts), Share(*statements))
    )


def ledger(evidence, used=()):
    ids = dict.fromkeys(one.claim for one in evidence)
    claims = {c: Claim(c, c, n, ago(0) if c in used else None) for n, c in enumerate(ids)}
    return Records(claims, list(evidence))


def _change(records, claim, **fields):
    records.evidence = [p._replace(**fields) if p.claim == claim else p for p in records.evidence]


def _restate_a_kill(records, claim):
    records.claims["dead"] = Claim("dead", "dead", 999, None)
    records.kills["dead"] = "lost"
    records.edges.append(Edge(Relation.RESTATES_KILL, claim, "dead"))


def _kill_a_rewording(records, claim):
    records.claims["twin"] = Claim("twin", "twin", 999, None)
    records.edges.append(Edge(Relation.SAME, "twin", claim))
    records.kills["twin"] = "lost"


def _withdraw(records, claim):
    records.evidence = [one for one in records.evidence if one.claim != claim]


ROUTES = {
    "killed": lambda records, claim: records.kills.update({claim: "lost"}),
    "deprecated": lambda records, claim: records.rulings.update({claim: Ruling(1, True, "", None)}),
    "superseded": lambda records, claim: records.rulings.update({claim: Ruling(1, True, "", "c0")}),
    "restates a kill": _restate_a_kill,
    "a rewording killed": _kill_a_rewording,
    "its notes deleted": _withdraw,
    "hypothesis closed": lambda records, claim: _change(records, claim, role=Role.ABANDONED),
    "narration": lambda records, claim: _change(records, claim, is_narration=True),
}
CLAIMS = st.sampled_from([f"c{n}" for n in range(8)])
PIECES = st.builds(
    piece,
    CLAIMS,
    st.integers(0, 3),
    st.integers(0, 400),
    st.sampled_from([1, 1, 1, -1, 0]),
    st.sampled_from([Role.NOTE, Role.FINDING, Role.HYPOTHESIS]),
)
FORECASTS = st.builds(forecast, CLAIMS, st.floats(0, 1), st.sampled_from(["yes", "no", None]))


@pytest.mark.parametrize("route", ROUTES)
@given(
    st.lists(PIECES, min_size=1, max_size=25),
    st.sets(CLAIMS),
    st.lists(st.tuples(CLAIMS, CLAIMS), max_size=12),
    st.lists(FORECASTS, max_size=12),
)
def test_a_retired_belief_counts_as_if_it_had_never_been(route, evidence, used, edges, forecasts):
    gone = evidence[0].claim
    retired = ledger(evidence, used)
    ROUTES[route](retired, gone)
    after = read(retired, edges, forecasts)
    never = read(
        ledger([one for one in evidence if one.claim != gone], used),
        [edge for edge in edges if gone not in edge],
        [one for one in forecasts if one.claim != gone],
    )

    def figures(reading):
        measures = reading.vitals | reading.vitals["free_energy"].parts
        counts = {k: n for k, n in reading.beside.items() if "retired" not in k}
        faults = [b.id for b in reading.unsupported], reading.overdue
        return {name: (one.value, one.n) for name, one in measures.items()}, counts, faults

    assert figures(after) == figures(never)
    assert figures(after) != figures(read(ledger(evidence, used), edges, forecasts))
    assert all(0 <= one.value <= 1 for one in after.vitals.values() if one.value is not None)


def test_an_old_vault_is_not_red_for_what_nobody_uses():
    old = [piece(f"old{n}", age=900) for n in range(500)]
    staked = [piece(f"f{n}", age=200 if n < 5 else 0, role=Role.FINDING) for n in range(10)]
    reading = read(ledger(old + staked))
    assert [(reading.vitals[k].value, reading.vitals[k].n) for k in ("staleness", "low_trust")] == [
        (0.5, 10),
        (0.5, 10),
    ]
    assert (reading.beside["not_in_use_stale"], reading.beside["not_in_use_low_trust"]) == (
        500,
        500,
    )


def test_only_an_unsettled_contradiction_with_an_established_side_is_dissonance():
    evidence = [piece(f"c{n}") for n in range(20)] + [piece("c0", 1), piece("c4", 1)]
    evidence.append(piece("c5", 2, polarity=-1, role=Role.CONTRADICTION))
    edges = [("c0", "c1"), ("c1", "c0"), ("c2", "c3"), ("c4", "c5")]
    found = read(ledger(evidence), edges).vitals["dissonance"]
    assert (found.value, found.n, found.state(DEFAULT_LINES["dissonance"])) == (0.05, 20, "warn")


def test_free_energy_is_the_mean_of_the_errors_with_data_and_names_the_worst():
    forecasts = [forecast("x", 0.9, "no")] * 20
    found = read(ledger([]), (), forecasts, verdicts=(10, 40), statements=(3, 3)).vitals
    energy = found["free_energy"]
    assert (energy.value, energy.n) == (pytest.approx((0.81 + 0.25) / 2), 60)
    assert energy.worst_part == "forecasts"
    assert found["calibration"].state(DEFAULT_LINES["calibration"]) == State.UNKNOWN


def test_the_verdict_is_the_worst_that_is_known():
    unknown, ok, warn, critical = State
    assert vitals.verdict([unknown, unknown], [ok]) == "unknown"
    assert vitals.verdict([unknown, ok], [ok]) == "healthy"
    assert vitals.verdict([unknown], [warn]) == "degraded"
    assert vitals.verdict([ok, warn, critical], [ok]) == "unhealthy"


@given(st.lists(st.floats(0, 1), min_size=30, max_size=60), st.sampled_from(list(DEFAULT_LINES)))
def test_tuning_cannot_make_a_bad_record_normal(values, name):
    lines = vitals.tuned(values, DEFAULT_LINES[name])
    assert 0 < lines.warn <= DEFAULT_LINES[name].critical
    assert lines.warn < lines.critical < 1


def findings(box, count, day):
    entries = (f"## Berth {n} takes deep ships\n- date: {day}\n" for n in range(count))
    box.write("memory/PERMANENT_FINDINGS.md", "\n".join(entries))


async def test_the_owners_rulings_mend_the_vitals_that_they_are_told_to(box, do, no_models):
    assert (await do("health"))["verdict"] == "unknown"
    findings(box, 14, "2025-01-01")
    health = await do("health")
    stale = health["vitals"]["staleness"]
    assert (health["verdict"], stale["value"], stale["n"]) == ("unhealthy", 1, 14)
    assert (stale["lines"], "brainctl verify" in health["actions"][0]) == ("default", True)

    await do("kill", claim="Berth 0 takes deep ships", why="it silted up")
    await do("deprecate", claim="Berth 1 takes deep ships")
    for number in range(2, 12):
        await do("verify", claim=f"Berth {number} takes deep ships")
    health = await do("health")
    stale = health["vitals"]["staleness"]
    assert (health["verdict"], stale["value"], stale["n"]) == ("healthy", 2 / 12, 12)
    assert (health["actions"], health["beliefs"]["retired"]) == ([], 2)
    await do.close()
    assert "N = 12 beliefs in use" in box.run("health").stdout


async def test_verdicts_and_the_truth_check_reach_free_energy(box, do, clock, no_models):
    log = bots.add_bot(box)
    trades = [{"id": n, "ts": clock().timestamp(), "price": 0.5} for n in range(20)]
    for trade in trades:
        await do("check_trade", bot="sniper", trade=trade)
    bots.append(log, *trades, *({"id": n, "pnl": 1 if n < 5 else -1} for n in range(20)))
    await do("sync")
    await do.brain.journal.commit(NewEvent(Kind.TRUTH_CHECKED, {"matching": 15, "behind": 5}))
    energy = (await do("health"))["vitals"]["free_energy"]
    assert (energy["value"], energy["worst"], energy["state"]) == (0.5, "verdicts", "warn")
    clock.advance(days=91)
    assert (await do("health"))["vitals"]["free_energy"]["state"] == "unknown"


async def test_integrity_warns_and_errs(box, do, clock, no_models):
    box.note("memory/a.md", "Fees are flat", claim="Fees are flat", evidence_polarity="neutral")
    await do("predict", claim="It rains", p=0.5, by="2026-04-22")
    clock.advance(days=1)
    health = await do("health")
    assert (health["verdict"], health["integrity"]["state"]) == ("degraded", "warn")
    assert [fault["examples"][0]["text"] for fault in health["integrity"]["faults"]] == [
        "Fees are flat",
        "It rains",
    ]
    edge = "INSERT INTO edges SELECT 'contradicts', id, 'lost', '', NULL FROM claims"
    await do.brain.index.write(lambda db: db.execute(edge))
    health = await do("health")
    assert (health["verdict"], health["integrity"]["dangling_edges"]) == ("unhealthy", 1)
    await do("rebuild")
    assert (await do("health"))["integrity"]["dangling_edges"] == 0


async def test_a_snapshot_is_recorded_unasked_and_thirty_days_of_them_tune_the_lines(
    box, do, clock, no_models
):
    findings(box, 10, "2026-04-22")
    await jobs.run_due(await do.open(), unreported)
    clock.advance(days=1)
    await jobs.run_due(do.brain, unreported)
    assert [day["verdict"] for day in (await do("health"))["history"]] == ["healthy"]
    for _ in range(28):
        clock.advance(days=1)
        await do.job("health")
    await do.job("health")
    with pytest.raises(Exception, match="the most that any has is 29"):
        await do("health_tune")
    clock.advance(days=1)
    await do.job("health")
    await do("health_tune")
    await do.lose_the_index()
    found = (await do("health"))["vitals"]
    assert (found["staleness"]["lines"], found["staleness"]["warn"]) == ("tuned", 0.2)
    assert found["calibration"]["lines"] == "default"
    await do("health_tune", reset=True)
    assert (await do("health"))["vitals"]["staleness"]["lines"] == "default"
