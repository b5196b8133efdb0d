from tests.sources.samples import calendar, event
from tests.support import documents


async def test_documents_become_events_and_a_broken_one_stops_no_other(sources, box):
    sources.write("a.pdf", b"%PDF-1.4 and no more")
    sources.write("deep/paper.pdf", documents.pdf("The capybara is the largest living rodent."))
    sources.write("plan.md", "---\nprivate: true\n---\n# Plan\n\n" + "An old idea. " * 1200)
    sources.write("shared.ics", calendar(event("Call")))
    for passed_over in (".hidden.md", "photo.png", "plan (conflicted copy).md"):
        sources.write(passed_over, "Not this.")
    await sources.add("drive", "folder", sources.root, private=False)
    row = await sources.run("drive")
    assert (row["state"], row["added"], row["faults"][0][:6]) == ("ok", 4, "a.pdf:")
    assert {(p.get("file"), p["private"]) for p in await sources.payloads()} == {
        ("deep/paper.pdf", False),
        ("plan.md", True),
        (None, False),
    }
    assert (await sources.own(), list((box.vault / "learning").rglob("*.md"))) == ([], [])

    sources.write("plan.md", "# Plan\n\nA new idea.")
    assert (await sources.run("drive"))["faults"] == row["faults"]
    texts = " ".join(payload.get("text", "") for payload in await sources.payloads())
    assert ("A new idea." in texts, "old idea" in texts) == (True, False)
