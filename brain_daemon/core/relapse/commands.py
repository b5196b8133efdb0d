"""Put a shell command into the form in which the kill check reads it."""

import re

from brain_daemon.core import places

# Finding the end of a here-document is quadratic at worst, so a longer command is read whole.
_LONGEST_SPLIT = 20_000
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*+\""""
_HERE_DOCUMENT = r"""<<-? *['"]?(?P<end>\w+)[^\n]*\n.*?^[ \t]*(?P=end)$"""
# One command, up to a separator that is in no quotes and no here-document, and that separator.
_COMMAND = re.compile(
    rf"(?P<command>(?:{_HERE_DOCUMENT}|{_QUOTED}|\\.|[<>]&|[^;&|\n])++)(?P<separator>[;&|\n]*)",
    re.S | re.M,
)
_BRAINCTL = re.compile(r"\s*(?:\w+=\S*\s+)*(?:\S*/)?brainctl\s")
_FILE_NAME = re.compile(r"\b\w+\.[a-z]{2,5}(?![\w/])")


def as_text(command: str) -> str:
    """Return a command without its parts that only speak to the brain or touch its lists."""
    text = command.strip()
    if len(text) <= _LONGEST_SPLIT and ("brainctl" in text or places.names_a_list(text)):
        kept, is_dropped = [], False
        for found in reversed(list(_COMMAND.finditer(text))):
            only_feeds_it = is_dropped and found["separator"] == "|"
            if not (is_dropped := only_feeds_it or _is_about_the_lists(found["command"])):
                kept.append(found[0])
        text = "".join(reversed(kept)).strip(" ;&|\n")
    return f"~~~\n{text}\n~~~" if "\n" in text else text


def _is_about_the_lists(command: str) -> bool:
    first_line = command.strip().partition("\n")[0] if "<<" in command else command
    # A quoted path counts, and a quoted sentence does not.
    unquoted = re.sub(_QUOTED, lambda q: q[0] * q[0][:-1].endswith(".md"), first_line)
    files = _FILE_NAME.findall(unquoted.partition(" #")[0])
    return bool(_BRAINCTL.match(command) or (files and all(map(places.names_a_list, files))))
