from brain_daemon.services import transcribing
from tests.sources.samples import CHAT, STATEMENT, calendar, event, mail, rss


async def test_dropped_files_become_events_and_no_notes_and_are_kept(sources, do, box):
    drops = {
        "a.eml": mail("Hello"),
        "c.ics": calendar(event("Call")),
        "chat.txt": CHAT,
        "bank/a.csv": STATEMENT,
        "feed.xml": rss(("News", "https://example.org/1", "A calf.")),
    }
    (box.inbox / "bank").mkdir()
    for name, text in drops.items():
        (box.inbox / name).write_text(text)
    standing = await do("sync")
    assert (standing["set_aside"], standing["problems"]) == ([], [])
    types = {event["type"] for event in await sources.events()}
    assert types == {"mail", "calendar", "message", "transaction", "article"}
    kept = {path.read_text() for path in box.home.originals.rglob("*.*")}
    assert (kept, list(box.inbox.rglob("*.*"))) == (set(drops.values()), [])
    assert (await sources.own(), list((box.vault / "learning").rglob("*.md"))) == ([], [])


async def test_a_drop_in_doubt_is_set_aside_with_the_question(sources, do, box):
    (box.inbox / "chat.txt").write_text(CHAT.replace("20/04", "03/04"))
    (box.inbox / "a.csv").write_text(f"{STATEMENT}2026-04-21,Clams,lots\n")
    aside = {item["name"]: item for item in (await do("sync"))["set_aside"]}
    assert "(1 read): line 3: lots is no amount" in aside["a.csv"]["reason"]
    assert "--date-order dmy" in aside["chat.txt"]["reason"]
    answered = await do("read_source_file", file=aside["chat.txt"]["path"], date_order="dmy")
    assert answered["added"] == 2


async def test_without_the_extra_a_memo_waits_and_says_what_to_install(
    sources, do, box, monkeypatch
):
    monkeypatch.setattr(transcribing, "find_spec", lambda name: None)
    (memo := box.inbox / "memo.m4a").write_bytes(b"sound")
    await do("sync")
    status = await do("status")
    assert (memo.exists(), status["set_aside"]) == (True, [])
    assert "pip install faster-whisper" in str(status)
    await sources.add("memos", "voice", sources.root)
    assert "needs the voice extra" in (await sources.run("memos"))["error"]
