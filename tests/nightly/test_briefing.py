"""The morning briefing."""

import json

TASKS = """- [ ] Chase Torvane for invoice 2031 ($5,600)
- [ ] File the VAT return by 23 April
- [ ] Put up shelves"""


async def test_it_has_the_day_and_never_a_flag_that_a_source_has_settled(do, box, world, clock):
    box.note("Tasks.md", "Tasks", TASKS, date="2026-04-10")
    world.event("a", "Standup", "2026-04-15T09:00", more="RRULE:FREQ=WEEKLY")
    world.event("b", "Lunch", "2026-04-22T12:00", "cancelled")
    world.event("c", "Fair", "2026-04-21", more="DTEND;VALUE=DATE:20260424")
    world.event("d", "Holiday", "2026-04-21", more="DTEND;VALUE=DATE:20260422")
    log = box.root / "trades.jsonl"
    log.write_text(
        json.dumps({"id": 1, "ts": "2026-04-22T11:00:00Z", "price": 0.5, "pnl": -2.5}) + "\n"
    )
    box.configure(f'[bots.sniper]\nlog = "{log}"')
    await do("predict", claim="It rains", p=0.5, by="2026-04-23")
    await do("sync")

    brief = await do("brief")
    assert [(e["when"], e["text"]) for e in brief["calendar"]] == [
        ("all day", "Fair"),
        ("09:00", "Standup"),
    ]
    assert [entry["text"].split()[0] for entry in brief["due"]] == ["File", "Resolve"]
    assert len(brief["flags"]) == 2
    assert (brief["bots"][0]["trades"], brief["bots"][0]["pnl"]) == (1, -2.5)
    assert "Chase Torvane" in box.read("live/NOW.md")

    # No truth check comes between the payment and the page.
    world.payment("2026-04-22", "5600.00", "TORVANE SYS INV 2031")
    clock.advance(hours=1)
    await do("sync")
    assert "Chase Torvane" not in box.read("live/NOW.md")
    await do.job("truth-check")
    page = box.read("live/NOW.md")
    assert ("Chase Torvane" in page, "paid, by a bank entry" in page) == (False, True)


def test_the_commands_print_for_people(box, world):
    box.note("Tasks.md", "Tasks", TASKS, date="2026-04-10")
    world.payment("2026-04-22", "5600.00", "TORVANE SYS INV 2031")
    box.start()
    assert "BEHIND" in box.run("job", "run", "truth-check").stdout
    assert "TORVANE SYS" in box.run("truth").stdout
    assert "→ paid" in box.run("ask", "Torvane").stdout
    item = box.json("review")["items"][0]["id"]
    assert "brainctl undo" in box.run("review", "approve", item).stdout
    assert item in box.run("undo").stdout
    assert "Undone in Tasks.md" in box.run("undo", item).stdout
    assert "keywords not scored" in box.run("job", "run", "exam").stdout
    assert "memory/EXAM.md" in box.run("exam").stdout
    assert "Put up shelves" in box.run("brief").stdout


async def test_an_old_deadline_is_due_and_a_dropped_statement_counts(do, box, no_models):
    box.note(
        "Tasks.md", "Tasks", TASKS + "\n- [ ] Renew the passport by 2026-03-25\n\nThings for today"
    )
    (box.inbox / "bank.csv").write_text("Date,Description,Amount\n2026-04-21,TORVANE 2031,5600\n")
    brief = await do("brief")
    assert [entry["when"] for entry in brief["due"]] == ["2026-03-25", "2026-04-23"]
    assert [entry["text"] for entry in brief["flags"]] == ["Put up shelves"]
