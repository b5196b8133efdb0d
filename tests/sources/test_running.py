import json

import pytest

from brain_daemon.core.errors import UsageError
from brain_daemon.services.operation import Caller
from tests.sources.samples import CHAT, STATEMENT, calendar, event, mail, rss
from tests.support.sandbox import eventually


async def states(do):
    return {row["name"]: row["state"] for row in (await do("sources"))["sources"]}


async def test_one_that_fails_stops_no_other_and_says_why(sources, do, site):
    sources.write("odd/list.csv", "Name,Age\nAnn,40\n")
    await sources.add("gone", "mail", sources.root / "gone")
    await sources.add("typo", "calender", sources.root)
    await sources.add("down", "feed", f"{site.url}/none")
    await sources.add("odd", "bank", sources.root / "odd")
    await sources.add(
        "option", "mail", sources.write("Sent/a.eml", mail("Hi")).parent, options={"me": 3}
    )
    await sources.add("bank", "bank", sources.write("a.csv", STATEMENT))
    rows = {row["name"]: row for row in (await do("run_sources"))["sources"]}
    assert rows.pop("bank")["added"] == 1
    causes = ["No such file", "Try: calendar", "404", "list.csv: no row names", "option me must be"]
    problems = " ".join((await do("status"))["problems"])
    for row, cause in zip(rows.values(), causes, strict=True):
        assert (row["state"], cause in row["error"], cause in problems) == ("failed", True, True)
    with pytest.raises(UsageError, match="There is no source 'nope'"):
        await do("run_sources", name="nope")


async def test_a_source_runs_when_it_is_due_and_goes_out_of_date(sources, do, clock):
    path = sources.write("a.csv", STATEMENT)
    await sources.add("bank", "bank", path, every_minutes=60, quiet_days=10)
    assert await states(do) == {"bank": "not run"}
    await do("sync")
    sources.write("a.csv", f"{STATEMENT}2026-04-21,Clams,-1.00\n")
    await do("sync")
    assert (await states(do), len(await sources.events())) == ({"bank": "ok"}, 1)

    clock.advance(days=2)
    assert await states(do) == {"bank": "out of date"}
    await do("sync")
    assert (await states(do), len(await sources.events())) == ({"bank": "ok"}, 2)
    clock.advance(days=10)
    row = await sources.run("bank")
    assert (row["state"], row["newest"][:10]) == ("out of date", "2026-04-21")


async def test_a_repeat_logs_nothing_even_without_the_index(sources, do):
    await sources.add("chat", "whatsapp", sources.write("chat.txt", CHAT))
    await sources.run("chat")
    logged = await do("query_events")
    await do.lose_the_index()
    assert (await sources.run("chat"))["events"] == 2
    assert await do("query_events") == logged


async def test_a_renamed_source_still_follows_its_things(sources):
    path = sources.write("c.ics", calendar(event("Call"), event("Lunch", "20260502")))
    await sources.add("old", "calendar", path)
    await sources.run("old")
    await sources.remove("old")
    await sources.add("new", "calendar", path)
    sources.write("c.ics", calendar(event("Call", "20260503"), event("Lunch", "20260502")))
    assert (await sources.run("new"))["added"] == 1
    assert await sources.summaries() == ["Lunch, 2026-05-02", "Call, 2026-05-03"]


async def test_agents_see_no_personal_event_and_nobody_sees_a_secret(sources, do):
    secret = "ghp_" + "a1B2c3" * 6
    await sources.read("a.eml", mail("Walrus bill", f"Use {secret} to pay."))
    await sources.read("chat.txt", CHAT)
    await sources.read("a.csv", STATEMENT)
    await sources.read("c.ics", calendar(event("Walrus visit")))
    feed = sources.write("f.rss", rss(("Walrus born", "https://example.org/1", "A calf.")))
    await sources.add("zoo", "feed", feed)
    await sources.run("zoo")

    async def seen():
        replies = [
            await do("agent_query_events", Caller.AGENT),
            await do("semantic_search", Caller.AGENT, query="walrus"),
            await do("recall", Caller.AGENT, query="walrus"),
        ]
        said = json.dumps(replies)
        return [word for word in ("bill", "fed?", "food", "visit", "born") if word in said]

    assert await seen() == ["born"]
    assert len((await do("ask", query="walrus"))["events"]) > 1
    assert secret not in json.dumps(await sources.events())
    await sources.add("zoo", "feed", feed, private=True)
    await sources.run("zoo")
    assert await seen() == []


def test_the_daemon_takes_up_a_new_source_and_the_commands_show_it(box, no_models):
    (statement := box.root / "a.csv").write_text(STATEMENT)
    (bare := box.root / "bare.csv").write_text("03/04/2026,Clams,5.00,\n")
    box.start()
    box.configure(f'[sources.bank]\nkind = "bank"\nlocation = "{statement}"\nquiet_days = 36500')
    eventually(lambda: [row for row in box.call("sources")["sources"] if row["events"]])
    assert box.run("sources").stdout == "bank bank  ok: 1 event, the newest of 2026-04-20\n"
    answers = ["--date-order", "dmy", "--option", "columns=date,description,out,in"]
    assert box.json("sources", "read", str(bare), *answers)["added"] == 1
    statement.unlink()
    [row] = box.json("sources", "run", exit_code=1)["sources"]
    assert (row["state"], row["events"]) == ("failed", 1)
