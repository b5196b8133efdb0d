"""A mailbox, a calendar, a bank statement and a chat, as a sandbox's sources."""

import csv
import mailbox
from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime

from tests.support.sandbox import Sandbox

ME = "me@home.example"
_SOURCES = {
    "mail": f'kind = "mail"\nquiet_days = 9999\noptions = {{ me = "{ME}" }}',
    "calendar": 'kind = "calendar"',
    "bank": 'kind = "bank"\nquiet_days = 9999',
    "chats": 'kind = "whatsapp"\nquiet_days = 9999\noptions = { me = "Me", date_order = "dmy" }',
}


class World:
    def __init__(self, box: Sandbox) -> None:
        self.root = box.root / "world"
        self._entries: dict[str, str] = {}
        for name, settings in _SOURCES.items():
            (self.root / name).mkdir(parents=True)
            box.configure(f'[sources.{name}]\nlocation = "{self.root / name}"\n{settings}')
        # One with nothing in it would count as out of date.
        self.mail("2026-01-13T09:00", "post@first.example", "Welcome", "Welcome.")
        self.payment("2026-01-13", "1.00", "OPENING BALANCE")
        self.chat("2026-01-13T09:00", "Nobody", "Nobody", "Hello")

    def mail(
        self, at: str, sender: str, subject: str, text: str, to: str = ME, folder: str = ""
    ) -> None:
        message = EmailMessage()
        message["From"], message["To"], message["Subject"] = sender, to, subject
        message["Date"] = format_datetime(datetime.fromisoformat(f"{at}+00:00"))
        message.set_content(text)
        name = folder or ("Sent" if sender == ME else "Inbox")
        box = mailbox.mbox(self.root / "mail" / f"{name}.mbox")
        box.add(message)
        box.close()

    def event(
        self, uid: str, title: str, start: str, status: str = "confirmed", more: str = ""
    ) -> None:
        """The same `uid` again changes the entry."""
        digits = start.replace("-", "").replace(":", "")
        begins = f"DTSTART:{digits}00Z" if "T" in start else f"DTSTART;VALUE=DATE:{digits}"
        summary = title.replace(",", "\\,").replace(";", "\\;")
        lines = [f"UID:{uid}", f"SUMMARY:{summary}", begins, f"STATUS:{status.upper()}", more]
        self._entries[uid] = "\n".join(["BEGIN:VEVENT", *filter(None, lines), "END:VEVENT"])
        text = "\n".join(
            ["BEGIN:VCALENDAR", "VERSION:2.0", *self._entries.values(), "END:VCALENDAR"]
        )
        (self.root / "calendar" / "mine.ics").write_text(text + "\n", "utf-8")

    def payment(self, day: str, amount: str, description: str) -> None:
        path = self.root / "bank" / "statement.csv"
        header = [] if path.exists() else [["Date", "Description", "Amount"]]
        with path.open("a", newline="", encoding="utf-8") as statement:
            csv.writer(statement).writerows([*header, [day, description, amount]])

    def chat(self, at: str, sender: str, partner: str, text: str) -> None:
        path = self.root / "chats" / f"WhatsApp Chat with {partner.replace('/', ' ')}.txt"
        with path.open("a", encoding="utf-8") as export:
            export.write(f"{datetime.fromisoformat(at):%d/%m/%Y, %H:%M} - {sender}: {text}\n")
