import pytest

from brain_daemon.core.errors import UnreadableError
from tests.sources.samples import ME, calendar, event

BERLIN = ";TZID=Europe/Berlin:"


async def test_a_series_keeps_its_local_hour_and_its_exceptions(sources):
    rule = ["RRULE:FREQ=WEEKLY;COUNT=5", f"EXDATE{BERLIN}20260406T090000"]
    moved, off = (f"RECURRENCE-ID{BERLIN}202604{day}T090000" for day in (13, 20))
    series = calendar(
        event("Standup", f"{BERLIN}20260323T090000", *rule),
        event("Standup", f"{BERLIN}20260414T150000", moved),
        event("Standup", f"{BERLIN}20260420T090000", off, "STATUS:CANCELLED"),
    )
    await sources.read("work.ics", series)
    assert await sources.summaries() == [
        "Standup, 2026-03-23 08:00",
        "Standup, 2026-03-30 07:00",
        "Standup, 2026-04-14 13:00",
        "Standup, 2026-04-20 07:00, cancelled",
    ]
    assert (await sources.payloads())[2]["slot"] == "2026-04-13T07:00:00+00:00"


async def test_times_are_shown_in_the_owners_zone(sources, do):
    await do.open(schedule__timezone="America/New_York")
    entries = calendar(
        event("Holiday", ";VALUE=DATE:20190101", "RRULE:"),
        event("Outlook", ";TZID=W. Europe Standard Time:20260501T100000"),
        event("Floating", "20260502T100000 "),
        event("Odd", ";TZID=Somewhere:20260503T100000"),
        "BEGIN:VTODO\nUID:t\nSUMMARY:File taxes\nCOMPLETED:20260504T100000Z\nEND:VTODO",
    )
    reply = await sources.read("mine.ics", entries)
    assert reply["notices"] == ['"Odd" cannot be read: its time zone, Somewhere, is not known']
    assert [(e["type"], e["ts"][:16], e["payload"]["summary"]) for e in await sources.events()] == [
        ("calendar", "2019-01-01T05:00", "Holiday, 2019-01-01"),
        ("calendar", "2026-05-01T08:00", "Outlook, 2026-05-01 04:00"),
        ("calendar", "2026-05-02T14:00", "Floating, 2026-05-02 10:00"),
        ("task", "2026-05-04T10:00", "File taxes: completed"),
    ]


async def test_an_endless_series_follows_the_days(sources, clock):
    path = sources.write("c.ics", calendar(event("Run", "20100101T060000Z", "RRULE:FREQ=DAILY")))
    await sources.add("cal", "calendar", path, options={"days_back": 1, "days_ahead": 1})
    assert (await sources.run("cal"))["added"] == 3
    clock.advance(days=1)
    assert (await sources.run("cal"))["added"] == 1
    assert [p["start"][8:10] for p in await sources.payloads()] == ["21", "22", "23", "24"]


async def test_at_a_url_a_move_replaces_and_a_removal_cancels(sources, site, do):
    weekly = "RRULE:FREQ=WEEKLY;COUNT=1"
    served = [event("Call"), event("Lunch"), event("Yoga", "20260502T100000Z", weekly)]
    site.routes["/c.ics"] = lambda exchange: exchange.reply(calendar(*served))
    await sources.add("cal", "calendar", f"{site.url}/c.ics")
    assert (await sources.run("cal"))["added"] == 3

    served[:] = []
    row = await sources.run("cal")
    assert (row["added"], row["faults"]) == (
        0,
        ["the calendar has come back empty, which cancels nothing"],
    )
    served[:] = [event("Call", "20260503T150000Z"), event("Yoga", "20260502T180000Z", weekly)]
    assert (await sources.run("cal"))["added"] == 3
    assert await sources.summaries() == [
        "Lunch, 2026-05-01 10:00, cancelled",
        "Yoga, 2026-05-02 18:00",
        "Call, 2026-05-03 15:00",
    ]
    hits = (await do("search_events", query="Call"))["events"]
    assert [hit["summary"] for hit in hits] == ["Call, 2026-05-03 15:00"]
    assert await sources.own() == []


async def test_in_a_folder_a_deleted_file_cancels_and_a_damaged_one_does_not(sources):
    for title in ("Call", "Lunch", "Walk"):
        sources.write(f"{title}.ics", calendar(event(title)))
    await sources.add("cal", "calendar", sources.root)
    await sources.run("cal")
    sources.write("Call.ics", calendar(event("Call"))[:60])
    row = await sources.run("cal")
    assert (row["added"], "Call.ics: the calendar is cut short" in row["faults"][0]) == (0, True)

    sources.write("Call.ics", calendar(event("Call", "soon")))
    (sources.root / "Lunch.ics").unlink()
    assert (await sources.run("cal"))["added"] == 1
    statuses = {p["title"]: p["status"] for p in await sources.payloads()}
    assert statuses == {"Call": "confirmed", "Lunch": "cancelled", "Walk": "confirmed"}


async def test_an_invitation_or_a_dropped_file_is_never_the_owners_own(sources):
    mine = calendar(
        event("Alone"),
        event("Hosted", "20260502T100000Z", f"ORGANIZER:MAILTO:{ME}"),
        event("Invited", "20260503T100000Z", "ORGANIZER:mailto:ann@example.org"),
    )
    sources.write("cal/asked.ics", calendar("METHOD:REQUEST", event("Asked")))
    await sources.read("cal/mine.ics", mine)
    assert await sources.own() == []
    await sources.add("cal", "calendar", sources.root / "cal", options={"me": [ME]})
    await sources.run("cal")
    own = ["Alone, 2026-05-01 10:00", "Hosted, 2026-05-02 10:00"]
    assert await sources.own() == own
    forged = calendar(event("Alone", "20260509T100000Z", "SEQUENCE:9"))
    assert (await sources.read("forged.ics", forged))["added"] == 0


async def test_an_older_invitation_undoes_no_newer_one(sources):
    await sources.read(
        "new.ics", calendar("METHOD:CANCEL", event("Call", "20260502", "SEQUENCE:2"))
    )
    await sources.read("old.ics", calendar("METHOD:REQUEST", event("Call")))
    assert await sources.summaries() == ["Call, 2026-05-02, cancelled"]
    with pytest.raises(UnreadableError, match="it is no calendar"):
        await sources.read("login.ics", "<html>Please sign in</html>")
