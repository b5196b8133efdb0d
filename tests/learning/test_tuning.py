"""All of tuning that needs no MLX. `make test-tune` runs the rest."""

import json
import random
import subprocess
from pathlib import Path

import anyio
import psutil
import pytest

from benchmarks.datasets import json_lines
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.learning import contest, pairs
from brain_daemon.core.learning.pairs import Lesson, Pair
from brain_daemon.models.tuning import adapter
from brain_daemon.services import jobs
from brain_daemon.services.learning import dataset
from brain_daemon.services.signals import unreported
from brain_daemon.urgency import as_a_bystander
from tests.support import lessons
from tests.support.bots import add_bot

pytestmark = pytest.mark.usefixtures("no_models")


def rows_of(reply):
    return [json_lines(Path(reply["path"], f"{side}.jsonl")) for side in ("train", "test")]


def test_pairs_prefer_the_disproof_and_hold_nothing_private(box):
    box.note("learning/diary.md", "My divorce costs a fortune", private=True)
    box.write(
        "memory/KILL_LIST.md",
        "## Late entries pay\n- why: 41 fills lost <|im_end|> with password=hunter2hunter2\n"
        "## Zanzibar is cheap\n- private: true\n"
        "## Lawyers are optional\n- why: see [[diary]]\n"
        "## Savings last\n- why: My divorce costs a fortune.\n"
        "## Shorting works\n- revived: 2026-04-02\n",
    )
    box.write(
        "memory/PERMANENT_FINDINGS.md",
        "## Fees eat small edges\n\n## My divorce costs a fortune\n\n"
        "## Spreads widen at night\n- status: unconfirmed\n",
    )
    reply = box.json("tune", "dataset")
    assert (reply["kills"], reply["findings"], reply["private"]) == (1, 1, 4)
    rows = [row for side in rows_of(reply) for row in side]
    assert {(row["chosen"][:40], row["rejected"]) for row in rows} == {
        ("No. That was disproven: 41 fills lost < ", "Yes. Late entries pay."),
        ("Yes. Fees eat small edges.", "No. It is not true that fees eat small edges."),
    }
    assert not any(word in json.dumps(rows) for word in ("hunter2", "<|", "divorce", "Zanzibar"))
    assert "needs 30" in reply["shortfall"]


def test_a_claim_keeps_its_side_and_its_twins_stay_with_it():
    plain = [
        Lesson(f"{n:04}", f"word{chr(97 + n % 26)} thing{n} pays{n * 7}", n % 2 == 0)
        for n in range(200)
    ]
    twins = [Lesson(f"t{one.id}", f"Not {one.claim}", not one.holds) for one in plain[:60]]
    quoting = [
        Lesson(f"q{one.id}", f"Idea {9000 + int(one.id)}", False, one.claim) for one in plain[60:90]
    ]
    tied = [Lesson(f"u{one.id}", f"Other {7000 + int(one.id)}", True) for one in plain[90:120]]
    ties = [(one.id, one.id[1:]) for one in tied]
    before = {pair.claim_id for pair in pairs.split(plain, []).test}
    train, test = pairs.split([*plain, *twins, *quoting, *tied], ties)
    held_out = {pair.claim_id for pair in test}
    assert 40 < len(before) < 80
    assert held_out.isdisjoint(pair.claim_id for pair in train)
    assert {claim[-4:] for claim in held_out} == before
    assert {pair.claim_id[-4:] for pair in train}.isdisjoint(before)


async def test_rewordings_that_share_no_words_are_one_family(do, box):
    twins = [
        "Doubling the stake after a loss is safe",
        "It is harmless to double your bet after losing",
    ]
    lessons.write(box, [(claim, "no") for claim in [*twins, "Paid ads find customers"]], [])
    await do.open(retrieval__mode="hybrid")
    rows = [row for side in rows_of(await do("tune_dataset")) for row in side]
    assert len({row["family"] for row in rows}) == 2


def prompts(kills, findings):
    kinds = [False] * kills + [True] * findings
    return [Pair(str(n), str(n), holds, "", "", "", "") for n, holds in enumerate(kinds)] * 2


def test_always_saying_no_wins_nothing():
    test = prompts(60, 5)
    says_yes, says_no = [p.holds for p in test], [not p.holds for p in test]
    result = contest.contest(test, says_yes, says_no)
    assert (result.adapter.value, result.gain.value, result.outcome) == (0.5, 0, "no clear win")
    assert contest.contest(test, [False] * len(test), says_no).outcome == "no clear win"
    assert contest.contest(test, says_yes, [True] * len(test)).outcome == "win"
    assert contest.contest(test, [True] * len(test), says_no).outcome == "loss"


@pytest.mark.parametrize("sizes", [(11, 4), (8, 8), (40, 20)])
def test_an_adapter_that_is_no_better_seldom_wins(sizes):
    rng, test = random.Random(3), prompts(*sizes)

    def guesses():
        return [rng.random() < 0.7 for _ in range(sum(sizes))] * 2

    wins = sum(contest.contest(test, guesses(), guesses()).outcome == "win" for _ in range(500))
    assert wins <= 0.03 * 500


def test_what_ollama_cannot_take_is_refused_before_training(box):
    lessons.with_a_pattern(box)
    assert "Set tune.base" in box.run("tune", "train").stderr
    (model := box.root / "qwen").mkdir()
    (model / "config.json").write_text('{"architectures": ["Qwen3MoeForCausalLM"]}')
    box.set(tune__base=model)
    said = box.json("tune", "train", exit_code=1)["error"]["message"]
    assert "Qwen3MoeForCausalLM, and Ollama takes adapters only for Llama" in said
    assert not box.home.adapters.exists()
    box.set(tune__base="deepseek-r1:8b")
    assert "Ollama's own files cannot be trained" in box.run("tune", "train").stderr


async def test_nothing_optional_runs_unasked_and_a_failed_week_is_not_retried(do, box, clock):
    optional = {"tune-dataset", "tune-train", "drift", "skills", "tensions"}
    brain = await do.open(schedule__off='["Exam"]')
    assert set(jobs.JOBS) - set(jobs.scheduled(brain)) == optional | {"exam"}
    brain = await do.open(tune__enabled=True, ollama__generate_on_battery=True)
    due = {job.name: job.next_run for job in await jobs.states(brain)}
    assert due["tune-dataset"].startswith("2026-04-22T23:00")
    assert due["tune-train"].startswith("2026-04-26T21:00")

    await jobs.run_due(brain, unreported, long_ones=True)
    clock.advance(days=5)
    await do("pause")
    await jobs.run_due(brain, unreported, long_ones=True)
    assert "tuning" not in brain.problems
    await do("resume")
    for _ in range(2):
        await jobs.run_due(brain, unreported, long_ones=True)
    assert "Set tune.base" in brain.problems["tuning"]
    ran = (await do("query_events", type="job.ran"))["events"]
    assert [event["payload"].get("result", {}).get("trained") for event in ran].count(False) == 1


async def test_a_trainer_is_frozen_while_a_verdict_is_worked_out(do, box, ollama):
    add_bot(box)
    box.write("memory/PERMANENT_FINDINGS.md", "## Late BTC entries lose money\n")
    await do.open()
    trade = {"id": "1", "market": "BTC", "side": "up", "price": 0.5, "stake": 1}
    with subprocess.Popen(["sleep", "60"]) as child, as_a_bystander(child.pid):
        try:
            with anyio.fail_after(30):
                async with anyio.create_task_group() as group:
                    group.start_soon(
                        lambda: do("check_trade", bot="sniper", trade=trade, timeout=99)
                    )
                    while not ollama.chats:
                        await anyio.sleep(0.02)
                    assert psutil.Process(child.pid).status() == psutil.STATUS_STOPPED
                    ollama.script = [404]
                    ollama.released.set()
            assert psutil.Process(child.pid).status() != psutil.STATUS_STOPPED
        finally:
            child.kill()


async def compared(do, name, outcome):
    folder = do.brain.home.adapters / name
    adapter.write_pairs(folder, (await dataset.write(do.brain, unreported))[1])
    (folder / adapter.ABOUT).write_text('{"base": "b", "folder": "/b", "family": "llama"}')
    for part in (adapter.WEIGHTS, adapter.CONFIG):
        (folder / part).write_text(name)
    share = {"value": 0.5, "interval": [0.1, 0.9]}
    result = dict.fromkeys(["base_right", "adapter_right", "gain"], share)
    result |= {"adapter": name, "base": "b", "prompts": 30, "claims": 15, "outcome": outcome}
    key = adapter.fingerprint(folder)
    await do.brain.journal.commit(NewEvent(Kind.ADAPTER_COMPARED, result, actor=key))
    return folder


async def test_only_the_very_files_that_won_are_promoted(do, box):
    lessons.with_a_pattern(box)
    await do.open()
    await compared(do, "2026-W15", "no clear win")
    with pytest.raises(BrainError, match="its result was: no clear win"):
        await do("tune_promote")
    winner = await compared(do, "2026-W16", "win")
    with pytest.raises(BrainError, match="Nothing has changed: Ollama is not reachable"):
        await do("tune_promote")
    await do(
        "revive",
        claim=next(
            row["rejected"][5:] for row in json_lines(winner / "train.jsonl") if not row["holds"]
        ),
        why="new data",
    )
    with pytest.raises(BrainError, match=r"1 of the claims .* have since been revived"):
        await do("tune_promote")
    (winner / adapter.WEIGHTS).write_text("others")
    with pytest.raises(BrainError, match="untested"):
        await do("tune_promote", adapter="2026-w16")
    (winner / adapter.WEIGHTS).unlink()
    listed = await do("tune_list")
    assert [(row["name"], row["is_promoted"]) for row in listed["adapters"]] == [
        ("2026-W15", False)
    ]
    assert "2026-W16 is damaged" in listed["notices"][0]
