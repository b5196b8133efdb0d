"""Write a kill into the text of `KILL_LIST.md`, changing no line that need not change."""

import re
from collections.abc import Sequence

from brain_daemon.core import kill_entries
from brain_daemon.core.encoding import lines_with_ends, unix_lines
from brain_daemon.core.kill_entries import LISTED, Entry
from brain_daemon.core.kills import Kill
from brain_daemon.core.markdown import closing_fence


def with_kill(raw: str, kill: Kill) -> str:
    """`raw` keeps its own line ends. Applying this twice gives what applying it once does."""
    newline = "\r\n" if "\r\n" in raw else "\n"
    lines = lines_with_ends(raw)
    if lines and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += newline
    entries = [entry for entry in kill_entries.parse(unix_lines(raw)) if entry.id == kill.id]
    if not entries:
        bullets = [f"- {key}: {value}" for key, value in _bullets(kill).items() if value]
        bullets += [f"- {key}: {value}" for key in LISTED for value in _listed(kill, key)]
        gap = [""] if lines and lines[-1].strip() else []
        status = ": DEAD" if kill.is_name != kill_entries.is_name(kill.claim) else ""
        added = [*closing_fence(unix_lines(raw)), *gap, f"## {kill.claim}{status}", *bullets]
        return "".join(lines + [line + newline for line in added])
    for entry in reversed(entries):
        _amend(lines, entry, kill, newline)
    return "".join(lines)


def _bullets(kill: Kill) -> dict[str, str | None]:
    return {
        "killed": kill.date,
        "why": kill.why,
        "cost": None if kill.cost is None else f"{kill.cost:.2f}",
        "revive if": kill.revive_if,
        "rule": kill.rule,
        "revived": kill.revived,
    }


def _listed(holder: Kill | Entry, key: str) -> Sequence[str]:
    """Return the values of a bullet that may be repeated. Watched words share one line."""
    values: tuple[str, ...] = getattr(holder, key)
    return [", ".join(values)] if key == "watch" and values else values


def _amend(lines: list[str], entry: Entry, kill: Kill, newline: str) -> None:
    stale = {"revived": bool(entry.revived) != bool(kill.revived)}
    if not kill.revived:
        stale |= {
            "killed": entry.date != kill.date,
            "why": not entry.why.startswith(kill.why),
            "cost": entry.cost != kill.cost,
            "revive if": entry.revive_if != kill.revive_if,
            "rule": entry.rule != kill.rule,
        }
    indent = "" if lines[entry.lines.start].lstrip().startswith("#") else "    "
    last = max((s[-1] for s in (*entry.bullets.values(), *entry.listed)), default=entry.lines.start)
    added = ""
    for key, value in _bullets(kill).items():
        if not stale.get(key):
            continue
        line = f"{indent}- {key}: {value}{newline}" if value else ""
        if key == "revived" and not value:
            line = f"{indent}- was revived: {entry.revived}{newline}"
        if span := entry.bullets.get(key):
            # Blanks keep the later line numbers true.
            lines[span.start : span.stop] = [line] + [""] * (len(span) - 1)
        else:
            added += line
    for key in () if kill.revived else LISTED:
        if (wanted := _listed(kill, key)) != _listed(entry, key):
            present = {at: value for at, (of, value) in entry.listed.items() if of == key}
            for span in (span for span, value in present.items() if value not in wanted):
                lines[span.start : span.stop] = [""] * len(span)
            new = (value for value in wanted if value not in present.values())
            added += "".join(f"{indent}- {key}: {value}{newline}" for value in new)
    # Prose right under a bullet would be shown as a part of it.
    is_above_prose = last + 1 < len(lines) and re.match(r"\*\*|[^\W\d]", lines[last + 1])
    lines[last] += added + newline * bool(added and is_above_prose)
