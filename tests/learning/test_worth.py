import re

import pytest

from brain_daemon import metering
from brain_daemon.core.features import TERMS
from brain_daemon.services import jobs
from brain_daemon.settings import loading
from tests.support.bots import add_bot, append

DEAD = "Entries above 80 cents have positive expected value"


async def account(do, **params):
    reply = await do("worth", **params)
    return {row["feature"]: row for row in reply["features"]}, reply["did_nothing"]


async def test_each_feature_answers_for_the_last_thirty_days(do, box, clock):
    metering.unsaved.clear()
    log = add_bot(box)
    box.note("vet.md", "The puppy needed surgery")
    await do("kill", claim=DEAD, why="fees", rule="price > 0.8")
    for _ in range(2):
        await do("check", text="Entries over 80 cents have a positive expected value.")
    await do("ask", query="puppy")
    append(log, {"id": "1", "ts": clock().timestamp(), "price": 0.9, "stake": 4})
    await do("sync")
    append(log, {"id": "1", "pnl": -4})
    box.note("learning/a.md", "Spreads widen at weekends")
    box.note("learning/b.md", "Spreads do not widen at weekends")
    await do("sync")
    [item] = await do.queue("contradiction")
    await do("decide", id=item["id"], decision="reject")
    await do.lose_the_index()

    rows, idle = await account(do)
    assert rows["kill check"]["did"]["re-beliefs caught"] == 1
    assert rows["recall"]["did"] == {"searches with a hit": 1, "recalls used": 0}
    assert list(rows["oversight"]["did"].values()) == [0, 4, 0]
    assert (rows["contradictions"]["review_items"], rows["contradictions"]["rejected"]) == (1, 1)
    timed = {name for name, row in rows.items() if row["model_seconds"]}
    assert timed - {"upkeep"} == {"recall", "kill check", "contradictions"}
    assert {"contradictions", "exam"} <= set(idle)
    assert not {"recall", "kill check", "oversight", "drift", "upkeep"} & set(idle)

    clock.advance(days=30)
    rows, idle = await account(do)
    assert {"recall", "kill check", "oversight"} <= set(idle)
    assert not any(row["model_seconds"] or row["review_items"] for row in rows.values())
    assert "recall" not in (await account(do, days=31))[1]


@pytest.mark.usefixtures("no_models")
async def test_each_named_setting_turns_its_feature_off(do, box):
    original = box.home.config.read_text()
    for feature, terms in TERMS.items():
        assert set(terms.jobs) <= set(jobs.JOBS)
        if found := re.fullmatch(r"(?!retrieval)(\w+)\.(.+)", terms.off_with or ""):
            table = f"[{found[1]}]\n"
            config = original if table in original else original + table
            box.home.config.write_text(config.replace(table, f"{table}{found[2]}\n"))
            assert loading.load(box.home.config)
            await do.open()
            assert not (await account(do))[0][feature]["enabled"], feature


async def test_what_is_turned_off_does_no_work(do, box, ollama):
    await do.open(beliefs__contradictions=False, inbox__summarise=False)
    box.note("learning/a.md", "Spreads widen at weekends")
    box.note("learning/b.md", "Spreads do not widen at weekends")
    (box.inbox / "long.txt").write_text(
        " ".join(f"On day {n} fees took {n} dollars." for n in range(200))
    )
    ollama.script = [500]
    await do("sync")
    assert (await do.queue("contradiction"), ollama.chats) == ([], [])
