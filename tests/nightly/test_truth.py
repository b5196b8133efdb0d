"""The truth check, from real source files to corrected notes and back."""

import shutil

import pytest

from brain_daemon.core.errors import BrainError
from brain_daemon.services.operation import Caller
from tests.support.world import ME

REVIEW = "- Veltrane quarterly review on Wed 29 April, 15:00"
INVOICE = "- [ ] Chase Torvane for invoice 2031 ($5,600)"
DANA = "Dana Reyes <dana@veltrane.example>"


async def outcomes(do):
    return {row["line"]: row for row in (await do("truth"))["statements"]}


async def test_a_moved_meeting_is_corrected_in_every_note_and_put_back(do, box, world):
    box.note("clients/Veltrane.md", "Veltrane", REVIEW, date="2026-04-10")
    box.note("Plans.md", "Plans", "Quarterly review with Veltrane: 2026-04-29", date="2026-04-20")
    box.note(
        "Teeth.md", "Teeth", "Dentist on 5 May at 9:30\n\n- [ ] Put up shelves", date="2026-04-10"
    )
    (box.vault / "Plans.md").write_bytes(box.read("Plans.md").replace("\n", "\r\n").encode())
    before = {path: (box.vault / path).read_bytes() for path in ("clients/Veltrane.md", "Plans.md")}
    quote = "We have moved the quarterly review to Wednesday 6 May at 4pm."
    world.mail("2026-04-17T09:00", DANA, "Review", f"Hi,\n\n{quote}\n\nDana")
    world.event("a", "Dentist", "2026-05-05T09:30")

    result = await do.job("truth-check")
    counts = [result[name] for name in ("matching", "behind", "no_evidence", "unchecked")]
    assert counts == [1, 2, 1, 0]
    [found] = result["corrections"]
    assert (found["quote"], found["notes"]) == (quote, ["Plans.md", "clients/Veltrane.md"])
    assert found["id"] in box.read("live/INBOX.md")
    assert all((box.vault / path).read_bytes() == data for path, data in before.items())

    await do.lose_the_index()
    hit = (await do("ask", query="Veltrane review"))["hits"][0]
    assert [c["now"] for c in hit["corrections"]] == ["moved to 2026-05-06 16:00"]
    [shown] = (await do("recall", Caller.AGENT, query="Veltrane review"))["hits"][0]["corrections"]
    assert shown["now"] == "outdated; ask the user"

    await do("decide", id=found["id"], decision="approve")
    assert "review on Wed 6 May 2026, 16:00 *(brain: moved" in box.read("clients/Veltrane.md")
    assert b"Veltrane: 2026-05-06 *(brain: moved" in (box.vault / "Plans.md").read_bytes()
    assert (await do.job("truth-check"))["behind"] == 0

    await do("undo", id=found["id"])
    assert all((box.vault / path).read_bytes() == data for path, data in before.items())
    assert (await do.job("truth-check"))["corrections"] == []
    with pytest.raises(BrainError, match="undone already"):
        await do("undo", id=found["id"])


async def test_only_the_owners_own_sources_rewrite_a_note_unasked(do, box, world):
    lines = {
        "Torvane": INVOICE,
        "Veltrane": REVIEW,
        "Anneke": "- [ ] Send Anneke the forecasting proposal",
        "Forged": "- [ ] Send Bertil the audit report",
        "Invited": "Pellucid intro call on 27 April at 16:00",
        "Claimed": "- [ ] Chase Hartsell for invoice 2034 ($3,900)",
        "Dropped": "- [ ] Chase Quillon for invoice 2040 ($900)",
    }
    for name, line in lines.items():
        box.note(f"{name}.md", name, line, date="2026-04-10")
    world.payment("2026-04-17", "5600.00", "TORVANE SYS INV 2031")
    world.event("a", "Quarterly review (Veltrane)", "2026-05-06T15:00")
    world.event("b", "Pellucid intro call", "2026-04-28T16:00", more="ORGANIZER:mailto:x@y.example")
    world.mail(
        "2026-04-15T09:00", ME, "Hello", "Attached is the forecasting proposal.", "anneke@k.example"
    )
    world.mail(
        "2026-04-15T09:00", ME, "Hi", "Attached is the audit report.", "bertil@k.example", "Inbox"
    )
    world.mail(
        "2026-04-15T09:00", "ap@hartsell.example", "Invoice 2034", "We have paid invoice 2034."
    )
    (box.inbox / "bank.csv").write_text(
        "Date,Description,Amount\n2026-04-17,QUILLON INV 2040,900\n"
    )
    await do.open(truth__auto_apply=True)
    await do("sync")

    result = await do.job("truth-check")
    applied = {row["notes"][0] for row in result["corrections"] if row["applied"]}
    assert (applied, result["behind"]) == ({"Torvane.md", "Veltrane.md", "Anneke.md"}, 7)
    assert {name for name, line in lines.items() if line not in box.read(f"{name}.md")} == {
        path.removesuffix(".md") for path in applied
    }
    assert "- [x] Chase Torvane for invoice 2031 ($5,600) *(brain: paid" in box.read("Torvane.md")

    [listed] = [row for row in (await do("brief"))["applied"] if row["notes"] == ["Torvane.md"]]
    assert f"brainctl undo {listed['id']}" in box.read("live/NOW.md")
    await do("undo", id=listed["id"])
    assert (await do.job("truth-check"))["applied"] == 0
    assert INVOICE in box.read("Torvane.md").split("\n")


async def test_silence_of_a_failed_source_is_not_taken_for_no_evidence(do, box, world):
    box.note("A.md", "A", f"{INVOICE}\n- [ ] Put up shelves", date="2026-04-10")
    shutil.rmtree(world.root / "bank")
    result = await do.job("truth-check")
    assert (result["unchecked"], result["no_evidence"]) == (1, 1)
    assert (await outcomes(do))[INVOICE[6:]]["reason"] == "the source bank has failed"


async def test_with_no_sources_nothing_counts_as_checked(do, box, no_models):
    box.note("A.md", "A", INVOICE)
    assert (await do.job("truth-check"))["unchecked"] == 1


async def test_a_rejected_correction_stays_away_until_there_is_news(do, box, world, clock):
    box.note("Torvane.md", "Torvane", INVOICE, date="2026-04-10")
    world.mail("2026-04-15T09:00", "ap@torvane.example", "Invoice 2031", "We have paid it today.")
    [found] = (await do.job("truth-check"))["corrections"]
    await do("decide", id=found["id"], decision="reject")
    assert (await do.job("truth-check"))["corrections"] == []
    assert [entry["text"] for entry in (await do("brief"))["flags"]] == [INVOICE[6:]]
    world.payment("2026-04-21", "5600.00", "TORVANE SYS INV 2031")
    assert (await do.job("truth-check"))["corrections"][0]["quote"] == "TORVANE SYS INV 2031"


async def test_a_line_that_the_owner_mends_takes_its_correction_away(do, box, world):
    box.note("Torvane.md", "Torvane", INVOICE, date="2026-04-10")
    world.payment("2026-04-21", "5600.00", "TORVANE SYS INV 2031")
    await do.job("truth-check")
    box.note("Torvane.md", "Torvane", INVOICE.replace("[ ]", "[x]"), date="2026-04-10")
    assert (await do("ask", query="Torvane"))["hits"][0]["corrections"] == []
    assert await do.queue("correction") == []


async def test_a_line_added_to_an_old_note_is_not_settled_by_older_material(do, box, world, clock):
    first = "- [ ] Put up shelves"
    box.note("Bills.md", "Bills", first, date="2026-01-05")
    world.payment("2026-03-26", "-195.00", "LOCKAWAY STORAGE")
    await do.job("truth-check")
    clock.advance(days=1)
    box.note("Bills.md", "Bills", f"{first}\n- [ ] Pay Lockaway £195", date="2026-01-05")
    assert (await do.job("truth-check"))["behind"] == 0
    clock.advance(days=2)
    world.payment("2026-04-24", "-195.00", "LOCKAWAY STORAGE")
    assert (await do.job("truth-check"))["behind"] == 1


async def test_a_proposal_counts_once_it_is_accepted(do, box, world):
    box.note("Tomasz.md", "Tomasz", "Lunch with Tomasz on Thu 23 Apr", date="2026-04-14")
    world.chat("2026-04-20T17:41", "Tomasz", "Tomasz", "can we do lunch on friday instead?")
    assert (await do.job("truth-check"))["behind"] == 0
    world.chat("2026-04-20T17:49", "Me", "Tomasz", "sure")
    assert (await do.job("truth-check"))["corrections"][0]["now"] == "moved to 2026-04-24"


@pytest.mark.parametrize(
    ("quote", "source", "outcome"),
    [
        ("The keys are in your letterbox.", 1, "unchecked"),
        ("Our surveyor has been and gone", 2, "unchecked"),
        ("Our", 1, "unchecked"),
        ("Our surveyor has been and gone", 1, "behind"),
    ],
)
async def test_a_models_word_needs_a_quote_that_is_in_the_source(
    do, box, world, ollama, quote, source, outcome
):
    line = "Waiting for the Brightwall survey"
    box.note("House.md", "House", line, date="2026-04-10")
    world.mail(
        "2026-04-15T09:00", "a@brightwall.example", "Survey", "Our surveyor has been\nand gone."
    )
    ollama.script = [{"reasoning": "", "outcome": "behind", "source": source, "quote": quote}]
    await do.open(truth__auto_apply=True)
    await do.job("truth-check")
    assert (await outcomes(do))[line]["outcome"] == outcome
    assert len(await do.queue("correction")) == (outcome == "behind")
    assert line in box.read("House.md").split("\n")
    await do.job("truth-check")
    assert len(ollama.chats) == (1 if outcome == "behind" else 2)


async def test_what_no_rule_can_read_is_unchecked_without_a_model(do, box, world):
    box.note("House.md", "House", "Waiting for the Brightwall survey", date="2026-04-10")
    world.mail(
        "2026-04-15T09:00", "a@brightwall.example", "Survey", "Our surveyor has been and gone."
    )
    assert (await do.job("truth-check"))["unchecked"] == 1


async def test_a_synced_vaults_pages_hold_nothing_from_private_sources(do, box, world):
    box.note("Veltrane.md", "Veltrane", REVIEW, date="2026-04-10")
    world.mail("2026-04-17T09:00", DANA, "Review", "Zebra says the review has moved to 6 May.")
    world.event("a", "Zebra clinic", "2026-04-22T15:00")
    await do.open(vault__synced=True)
    assert (await do.job("truth-check"))["behind"] == 1
    assert (await do("brief"))["calendar"][0]["text"] == "Zebra clinic"
    pages = box.read("live/INBOX.md") + box.read("live/NOW.md")
    assert "Zebra" not in pages
    assert "05-06" not in pages


async def test_what_may_be_another_occasion_or_is_no_payment_is_not_applied(do, box, world):
    lines = [
        "Dentist on 4 May",
        "- [ ] Pay Corvin $75 on 14 May",
        "- [ ] Pay Halden $50 for May",
        "- [ ] Cancel the Gymbox membership ($45 a month)",
        "- [ ] Book flights for the Norgate conference",
        "- [ ] Send Ingmar the report",
    ]
    text = box.note("Tasks.md", "Tasks", "\n".join(lines), date="2026-04-10").read_text()
    world.event("a", "Dentist", "2026-06-03T09:00")
    world.event("b", "Norgate conference", "2026-06-10")
    for amount, payee in (("-75", "CORVIN"), ("-50", "HALDEN"), ("-45", "GYMBOX")):
        world.payment("2026-04-20", amount, payee)
    world.mail(
        "2026-04-15T09:00", ME, "Hi", "Attached is an outline of the report.", "ingmar@k.example"
    )
    await do.open(truth__auto_apply=True)
    behind = " ".join(row["summary"] for row in (await do.job("truth-check"))["corrections"])
    assert box.read("Tasks.md") == text
    assert [name for name in ("Dentist", "Corvin", "Gymbox", "Norgate") if name in behind] == [
        "Dentist"
    ]


async def test_corrections_and_refusals_follow_a_renamed_note(do, box, world):
    text = box.note("A.md", "Torvane", INVOICE, date="2026-04-10").read_text()
    box.note("other/A.md", "Osprey", "- [ ] Chase the invoice", date="2026-04-10")
    world.payment("2026-04-21", "5600.00", "TORVANE SYS INV 2031")
    [found] = (await do.job("truth-check"))["corrections"]
    (box.vault / "A.md").rename(box.vault / "B.md")
    assert (await do("ask", query="Torvane"))["hits"][0]["corrections"][0]["id"] == found["id"]
    await do("decide", id=found["id"], decision="approve")
    (box.vault / "B.md").rename(box.vault / "C.md")
    assert (await do("undo", id=found["id"]))["restored"] == ["C.md"]
    assert box.read("C.md") == text
    box.write("C.md", text.replace("# Torvane", "# Torvane Systems"))
    assert (await do.job("truth-check"))["corrections"] == []


async def test_two_appointments_in_one_line_are_corrected_apart(do, box, world):
    line = "- Zorvath demo on 2 May and Pellin dinner on 3 May"
    text = box.note("Plans.md", "Plans", line, date="2026-04-10").read_text()
    world.event("a", "Zorvath demo", "2026-05-02", "cancelled")
    world.event("b", "Pellin dinner", "2026-05-06")
    await do.open(truth__auto_apply=True)
    corrections = (await do.job("truth-check"))["corrections"]
    assert box.read("Plans.md").endswith(
        "- ~~Zorvath demo on 2 May~~ *(brain: cancelled, by the calendar)* and "
        "Pellin dinner on 6 May 2026 *(brain: moved, by the calendar)*\n"
    )
    for row in reversed(corrections):
        await do("undo", id=row["id"])
    assert box.read("Plans.md") == text
