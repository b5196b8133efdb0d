"""The watchdog's line in a daily note. A mark tells it from all that the owner writes."""

import re

MARK = "<!-- brain:today -->"
# What the owner types after the mark is theirs.
_LINE = re.compile(rf"(?m)\bbrain: [^\n<]{{0,200}}{MARK}")


def with_line(text: str, line: str) -> str:
    marked = f"{line} {MARK}"
    if _LINE.search(text):
        return _LINE.sub(lambda _: marked, text, count=1)
    gap = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}{marked}\n"


def without_line(text: str) -> str:
    return _LINE.sub("", text) if MARK in text else text
