"""The templates' filters. Whatever returns markup has escaped its text first."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import quote

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from brain_daemon.core import links, score_wording, standing
from brain_daemon.core.briefing import exam_scores, truth_counts
from brain_daemon.core.sentences import without_markup
from brain_daemon.core.words import stems

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60))
_MAX_DIFF_WORDS = 1000
# What is left of headings, lists, callouts, tables and comments once a passage is on one line.
# A quote's ">" stays, since it may as well mean "more than".
_BLOCK_MARKUP = re.compile(r"(?<!\S)(?:#{1,6}|\|[-:|]*|- \[.\]|> \[!\w+\])(?!\S)|^- |%%.*?(?:%%|$)")


def note_url(path: str) -> str:
    return f"/note/{quote(path, errors='replace')}"


def day(given: str | date) -> str:
    when = date.fromisoformat(str(given)[:10])
    return f"{when.day} {when:%b %Y}"


@pass_context
def ago(context: Context, ts: str) -> str:
    moment, now = datetime.fromisoformat(ts), context["now"]
    seconds = (now - moment).total_seconds()
    if not -60 < seconds < 14 * 86_400:
        return day(moment.astimezone(now.tzinfo).date())
    return next(
        (f"{seconds // n:.0f} {unit} ago" for unit, n in _UNITS if seconds >= n), "just now"
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def with_code(text: str) -> Markup:
    """For the brain's own sentences, which put commands in backticks."""
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def with_hits(text: str, query: str) -> Markup:
    wanted = set(stems(query))
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if at % 2 and wanted & set(stems(part)) else part
        for at, part in enumerate(re.split(r"([^\W_]+)", text))
    )


def changed(text: str, other: str | None) -> Markup:
    """`text`, with the words that `other` lacks marked."""
    ours, theirs = (re.findall(r"\w+ ?|\W ?", one or "") for one in (text, other))
    if len(ours) + len(theirs) > _MAX_DIFF_WORDS:
        return Markup("<mark>{}</mark>").format(text)
    steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return Markup().join(
        Markup("{}" if step == "equal" else "<mark>{}</mark>").format("".join(ours[start:end]))
        for step, start, end, _, _ in steps
        if end > start
    )


def tone(belief: Mapping[str, Any]) -> str:
    is_narration = belief["durability"] == "session"
    return standing.in_a_word(belief["status"], belief["trust"], is_narration=is_narration)


def as_prose(snippet: str) -> str:
    return without_markup(_BLOCK_MARKUP.sub(" ", snippet)).replace("[[", "").replace("]]", "")


def trade_terms(trade: Mapping[str, Any]) -> str:
    said = {"market": "{}", "side": "{}", "price": "at {}", "stake": "for ${}"}
    return " ".join(form.format(trade[key]) for key, form in said.items() if trade.get(key))


FILTERS: dict[str, Callable[..., object]] = {
    **{
        one.__name__: one
        for one in (note_url, day, ago, counted, with_code, with_hits, changed, tone)
    },
    **{one.__name__: one for one in (exam_scores, truth_counts, as_prose, trade_terms)},
    "note_name": links.file_stem,
    "label": links.label,
    "dollars": score_wording.dollars,
    "outcome": score_wording.outcome,
    "number": "{:,}".format,
    "percent": "{:.0%}".format,
    "two": "{:.2f}".format,
    # Never up, past a line that the belief has not reached.
    "floored": lambda trust: f"{math.floor(trust * 100) / 100:.2f}",
    "is_web": lambda text: bool(re.match(r"(?i)https?://", text)),
}
