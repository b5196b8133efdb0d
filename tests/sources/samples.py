"""Small files of each kind. The tests' clock stands at noon on 22 April 2026."""

ME = "me@example.org"
CHAT = "20/04/2026, 09:00 - Ann: Is the walrus fed?\n20/04/2026, 09:01 - Bo: Yes\n"
STATEMENT = "Date,Description,Amount\n2026-04-20,Walrus food,-12.50\n"


def mail(subject, body="Hello.", sender="Ann <ann@example.org>", headers=""):
    return (
        f"From: {sender}\nTo: {ME}\nSubject: {subject}\nDate: Mon, 20 Apr 2026 09:00:00 +0200\n"
        f"{headers}\n{body}\n"
    )


def mbox(*messages):
    return "".join(f"From ann@example.org Sat Apr 18 07:00:00 2026\n{m}\n" for m in messages)


def event(title, start="20260501T100000Z", *lines, uid=None):
    start = f"DTSTART{start}" if start[0] == ";" else f"DTSTART:{start}"
    return "\n".join(
        ["BEGIN:VEVENT", f"UID:{uid or title}", f"SUMMARY:{title}", start, *lines, "END:VEVENT"]
    )


def calendar(*entries):
    return "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *entries, "END:VCALENDAR", ""])


def rss(*items):
    """Each item is a title, a link and a text."""
    entries = "".join(
        f"<item><title>{title}</title><link>{link}</link><description>{text}</description>"
        "<pubDate>Mon, 20 Apr 2026 09:00:00 +0200</pubDate></item>"
        for title, link, text in items
    )
    return f'<rss version="2.0"><channel><title>Zoo news</title>{entries}</channel></rss>'
