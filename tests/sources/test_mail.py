import base64

import pytest

from brain_daemon.core.errors import UnreadableError
from tests.sources.samples import ME, mail, mbox


async def test_a_message_is_one_private_event_in_whichever_file_it_comes(sources):
    message = mail("Invoice 7", "It is paid.", headers="Cc: Bo <bo@example.org>\n")
    assert (await sources.read("a.eml", message.replace("\n", "\r\n")))["added"] == 1
    assert (await sources.read("Inbox", mbox(message)))["added"] == 0
    assert (await sources.read("saved.eml", message.encode("utf-16")))["added"] == 0
    [event] = await sources.events()
    payload = event["payload"]
    assert (event["type"], event["actor"]) == ("mail", "ann@example.org")
    assert (event["ts"], payload["private"]) == ("2026-04-20T07:00:00.000Z", True)
    assert (payload["summary"], payload["text"]) == ("Ann: Invoice 7", "It is paid.")
    assert payload["to"] == [ME, "bo@example.org"]


async def test_encodings_parts_and_attachments_are_read(sources):
    russian = base64.b64encode("Привет".encode("koi8-r")).decode()
    parts = (
        "--b\nContent-Type: text/plain\n\nBefore the picture.\n"
        '--b\nContent-Type: image/png; name="straße.png"\n\nxx\n'
        "--b\nContent-Type: text/plain\n\nAfter it.\n"
        f"--b\nContent-Type: message/rfc822\n\n{mail('Inner', 'Not mine.')}--b--"
    )
    coded = "Content-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: base64\n"
    page = "<style>p {}</style>One<div>Two &amp; more</div><blockquote>Theirs</blockquote>"
    box = mbox(
        mail("=?iso-8859-1?q?Caf=E9?= now", russian, "Zoë <zoe@example.org>", coded),
        mail("Parts", parts, headers="Content-Type: multipart/mixed; boundary=b\n"),
        mail("Page", page, "ann at example.org (Ann)", "Content-Type: text/html\n"),
    )
    await sources.read("all.mbox", box)
    assert [(p["summary"], p["text"], p["attachments"]) for p in await sources.payloads()] == [
        ("Zoë: Café now", "Привет", []),
        ("Ann: Parts", "Before the picture.\nAfter it.", ["straße.png"]),
        ("Ann: Page", "One\nTwo & more", []),
    ]


async def test_what_is_quoted_or_forwarded_is_not_the_senders_text(sources):
    openings = [
        "On 19 Apr 2026, Bo wrote:\n> ",
        "On Sun, 19 Apr 2026 at 10:00, Bo <\nbo@example.org> wrote:\n\n",
        "Am 19.04.2026 um 10:00 schrieb Bo:\n",
        "-----Original Message-----\n",
        "---------- Forwarded message ---------\n",
        "Van: Bo\nVerzonden: zondag\n\n",
    ]
    messages = [mail(n, f"I paid 500.\n{line}Their words.") for n, line in enumerate(openings)]
    await sources.read("all.mbox", mbox(*messages))
    payloads = await sources.payloads()
    assert [payload["text"] for payload in payloads] == ["I paid 500."] * len(openings)
    assert "Their words." in payloads[-1]["below"]


async def test_an_mbox_loses_nothing_to_a_broken_undated_or_long_message(sources):
    long = " ".join(f"word{n}" for n in range(3000))
    box = mbox(
        "Subject: Undated\n\nHi.\n\n>From here on, 10:30.\n\nFrom now until 10:30 too.\n",
        "not a header\n",
        mail("Long", long),
    )
    reply = await sources.read("all.mbox", box)
    assert reply["notices"] == ["message 2 is no mail: it has no From, Subject or Date"]
    undated, *parts = await sources.events()
    assert undated["ts"] == "2026-04-18T07:00:00.000Z"
    assert undated["payload"]["text"] == "Hi.\n\nFrom here on, 10:30.\n\nFrom now until 10:30 too."
    assert " ".join(part["payload"]["text"] for part in parts) == long
    with pytest.raises(UnreadableError, match=r"note\.eml: it is no mail"):
        await sources.read("note.eml", "Just some words.")
    with pytest.raises(UnreadableError, match="CR alone"):
        await sources.read("old.mbox", box.replace("\n", "\r"))


async def test_a_maildir_gives_only_what_is_new_when_mail_is_read_or_arrives(sources):
    first = sources.write("Mail/new/1.host", mail("First"))
    sources.write("Mail/tmp/2.host", mail("Still arriving"))
    sources.write("Mail/Archive", mbox(mail("Old")))
    sources.write("Mail/dovecot-uidlist", "3 V1 N2")
    await sources.add("mail", "mail", sources.root / "Mail")
    assert (await sources.run("mail"))["added"] == 2
    sources.write("Mail/.Work/cur/3.host:2,S", mail("Second"))
    (sources.root / "Mail/cur").mkdir()
    first.rename(sources.root / "Mail/cur/1.host:2,S")
    row = await sources.run("mail")
    assert (row["state"], row["added"], row["faults"]) == ("ok", 1, [])
    assert sorted(await sources.summaries()) == ["Ann: First", "Ann: Old", "Ann: Second"]


async def test_only_what_the_owner_sent_is_their_own(sources):
    sent = mail("Sent", sender=ME.upper())
    files = {
        ".Sent/cur/1": sent,
        ".Sent/cur/2": mail("Filed there"),
        ".Sent/cur/3": mail("Away", sender=ME, headers="Auto-Submitted: auto-replied\n"),
        ".Sent/cur/4": mail("Forged and filed", sender=ME, headers=f"Delivered-To: {ME}\n"),
        ".To be sent/cur/5": mail("A draft", sender=ME),
        "cur/6": mail("Forged", sender=ME),
        "sent.eml": mail("Named so", sender=ME),
    }
    for name, message in files.items():
        sources.write(f"Mail/{name}", message)
    await sources.add("mail", "mail", sources.root / "Mail", options={"me": ME})
    assert (await sources.run("mail"))["added"] == len(files)
    assert await sources.own() == [f"{ME.upper()}: Sent"]

    (sources.root / "Mail/.Sent/cur/1").rename(sources.root / "Mail/cur/1")
    assert (await sources.run("mail"))["added"] == 0
    await sources.add("mail", "mail", sources.root / "Mail", options={"me": "new@example.org"})
    await sources.run("mail")
    assert await sources.own() == []
