import io
import zipfile

import pytest

from brain_daemon.core import whatsapp
from brain_daemon.core.errors import UnreadableError
from tests.sources.samples import CHAT


def times(text, order=None):
    return [f"{message.at:%Y-%m-%d %H:%M}" for message in whatsapp.messages(text, order)]


@pytest.mark.parametrize(
    "opening",
    [
        "20/04/2026, 13:55 - ",
        "4/20/26, 1:55\u202fPM - ",
        "\u200e[4/20/26, 1:55:02 PM] ",
        "[20.04.26, 13:55:02] ",
        "20.04.26, 1:55 nachm. - ",
        "20/4/26 1:55 p.\u00a0m. - ",
        "20/04/2026 à 13:55 - ",
        "20/04/26, 1:55 da tarde - ",
        "2026-04-20, 13 h 55 - ",
        "20-04-2026 13:55 - ",
        "20.4.2026 klo 13.55 - ",
        "20.04.26 г., 13:55 ч. - ",
        "2026. 4. 20. 오후 1:55 - ",
        "[2026/4/20 下午1:55:02] ",
        "2026/4/20 中午1:55 - ",
        "٢٠\u200f/٤\u200f/٢٠٢٦، ١:٥٥ م - ",
        "20/4/2569 13:55 - ",
    ],
)
def test_each_locales_time_is_read(opening):
    chat = f"{opening}Ann: Hello\n{opening}Bo: Hi"
    assert whatsapp.is_an_export(chat, "export.txt")
    assert times(chat) == ["2026-04-20 13:55"] * 2


def test_midnight_and_noon_are_told_apart_or_asked_about():
    chat = "4/20/26, 12:05 AM - A: x\n4/20/26, 12:05 PM - A: x\n4/21/26, 晚上12:05 - A: x"
    assert times(chat) == ["2026-04-20 00:05", "2026-04-20 12:05", "2026-04-21 00:05"]
    with pytest.raises(UnreadableError, match="before noon or after"):
        times("4/20/26, 1:55 xy - A: x")


def test_notices_are_left_out_and_a_message_keeps_its_lines():
    lines = [
        "20/04/2026, 09:00 - Messages are encrypted. See https://example.org",
        "20/04/2026, 09:00 - Ann changed the subject to “Plans: May”",
        '20/04/2026, 09:01 - Bo "B" Lee: He said: look',
        "[12/31/25, 10:00:00] Cy: pasted",
    ]
    [message] = whatsapp.messages("\n".join(lines), None)
    assert (message.author, message.text) == ('Bo "B" Lee', f"He said: look\n{lines[3]}")


def test_the_order_of_dates_is_taken_from_the_chat_where_it_shows():
    assert times("01/03/26, 09:00 - A: x\n02/01/26, 09:00 - A: y")[1] == "2026-02-01 09:00"
    year_first = "26/04/20, 09:00 - A: x\n26/04/21, 09:00 - A: y"
    with pytest.raises(UnreadableError, match="day first or year first"):
        times(year_first)
    assert times(year_first, "ymd")[0] == "2026-04-20 09:00"
    with pytest.raises(UnreadableError, match="20/04/2026 is no date in the order mdy"):
        times(CHAT, "mdy")


def test_a_diary_is_no_chat():
    diary = "2026-04-20 09:00 - Woke at 8:30\n2026-04-21 09:00 - Read https://example.org"
    assert not whatsapp.is_an_export(diary, "diary.txt")


async def test_an_overlapping_export_from_another_phone_adds_only_what_is_new(sources):
    assert (await sources.read("chat.txt", f"{CHAT}20/04/2026, 09:01 - Bo: Yes"))["added"] == 3
    ios = "".join(
        f"[4/20/26, 9:0{said}\r\n"
        for said in ("1:10 AM] Bo: Yes", "1:40 AM] Bo: Yes", "2:00 AM] Bo: Twice")
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("_chat.txt", ios)
    reply = await sources.read("WhatsApp Chat - Ann.zip", data.getvalue())
    assert (reply["kind"], reply["read"], reply["added"]) == ("whatsapp", 3, 1)
    assert (await sources.summaries())[1:] == ["Bo: Yes", "Bo: Yes", "Bo: Twice"]


async def test_an_ambiguous_order_is_asked_about_and_the_config_answers(sources):
    chat = sources.write("chat.txt", CHAT.replace("20/04", "03/04"))
    await sources.add("chat", "whatsapp", chat)
    row = await sources.run("chat")
    assert (row["state"], row["events"]) == ("failed", 0)
    assert "is 03/04/2026 day first or month first?" in row["error"]
    await sources.add("chat", "whatsapp", chat, options={"date_order": "dmy", "me": "Bo"})
    assert (await sources.run("chat"))["newest"] == "2026-04-03T09:01:00.000Z"
    assert [(e["actor"], e["payload"]["with"]) for e in await sources.events()] == [
        ("Ann", "Ann"),
        ("me", "Ann"),
    ]
    assert await sources.own() == []
