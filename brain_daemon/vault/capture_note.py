"""The note that a capture becomes.

The frontmatter holds only what the brain itself knows. Whatever the captured text says of
itself (its title, author or date) goes in the body.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import yaml

from brain_daemon.core.kills import Kill
from brain_daemon.core.markdown import (
    DISPROOF_BLOCK,
    FULL_TEXT,
    SUMMARY_BLOCK,
    captured_text,
    marked_block,
    replace_block,
)
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.wording import written

_MAX_NAME_BYTES = 80


def file_name(day: str, title: str, suffix: str = "") -> str:
    plain = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower()))
    slug = plain.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip("-") or "capture"
    return "-".join(filter(None, [day, slug, suffix])) + ".md"


def render(
    properties: Mapping[str, object], title: str, byline: str, summary: Sequence[str], text: str
) -> str:
    header = yaml.safe_dump(dict(properties), sort_keys=False, allow_unicode=True, width=10_000)
    parts = [
        f"---\n{header}---\n# {written(title)}",
        marked_block(DISPROOF_BLOCK, ""),
        written(byline),
        _summary_block("sentences picked from the text", [f"- {written(s)}" for s in summary]),
        FULL_TEXT if summary else "",
        text.strip("\n"),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def full_text(note: str) -> str:
    return captured_text(split_frontmatter(note)[1])


def with_summary(note: str, credit: str, summary: str, claims: Mapping[str, str]) -> str:
    """`claims` maps each statement to the quote that backs it."""
    listed = [f"- {written(claim)}\n  > {written(quote)}" for claim, quote in claims.items()]
    lines = [written(summary), *(["", *listed] if listed else [])]
    return replace_block(note, SUMMARY_BLOCK, _summary_block(credit, lines))


def with_disproofs(note: str, kills: Sequence[Kill]) -> str:
    callouts = [
        f"> [!danger] This repeats a killed belief: {written(kill.claim)}\n"
        f"> {written(kill.why)} ({kill.epitaph})"
        for kill in kills
    ]
    return replace_block(note, DISPROOF_BLOCK, marked_block(DISPROOF_BLOCK, "\n\n".join(callouts)))


def _summary_block(credit: str, lines: Sequence[str]) -> str:
    content = "\n".join(["## Summary", "", *lines, "", f"*({written(credit)})*"]) if lines else ""
    return marked_block(SUMMARY_BLOCK, content)
