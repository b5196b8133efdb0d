"""What lies ahead today: the calendar, what is due, and the flags that are still open."""

import re
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

from brain_daemon.core import hypotheses
from brain_daemon.core.data import Data
from brain_daemon.core.events import timestamp
from brain_daemon.core.privacy import Veil
from brain_daemon.core.proposals import Matter
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.finding import News
from brain_daemon.core.world.material import CALENDAR
from brain_daemon.services import hypothesis_book, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.nightly import corrections, stated
from brain_daemon.services.nightly.corrections import Refusals
from brain_daemon.services.nightly.gathering import Gatherer
from brain_daemon.services.nightly.stated import Stated
from brain_daemon.store import forecasts, source_search

_BEFORE_A_DEADLINE = re.compile(r"(?i)(?:📅|\b(?:by|due|before|deadline))\W*(?:on |the )?$")
_SOON, _GIVEN_UP = timedelta(2), timedelta(90)
_LONGEST_EVENT = timedelta(60)
_DUE_SHOWN, _FLAGS_SHOWN = 15, 10


class Entry(Data):
    text: str
    when: str | None = None
    path: str | None = None
    private: bool = False


class Open(NamedTuple):
    due: list[Entry]
    flags: list[Entry]
    more: int  # Flags past those that are shown. They have not been checked afresh.


async def calendar(brain: Brain) -> list[Entry]:
    today = brain.today()
    start = brain.start_of(today)
    span = timestamp(start - _LONGEST_EVENT), brain.end_of(start.date())
    ids = await brain.journal.read(source_search.of_a_type, CALENDAR, *span)
    is_private, found = await brain.journal.read(source_search.current, ids), []
    for entry in await Gatherer(brain).materials(ids):
        begins, ends = str(entry.fields.get("start", "")), str(entry.fields.get("end", ""))
        is_today = begins.startswith(today)
        if entry.fields.get("status") != "cancelled" and (is_today or ends[:16] > f"{today}T00:00"):
            place = f" ({entry.fields['location']})" if entry.fields.get("location") else ""
            when = (is_today and begins[11:16]) or "all day"
            private = is_private.get(entry.id, True)
            found.append(Entry(text=entry.subject + place, when=when, private=private))
    return found


@dataclass
class _Compared:
    """What was found for each line, which holds until a source or the owner says more."""

    state: object = None
    news: dict[str, News | None] = field(default_factory=dict)


async def _news(gatherer: Gatherer, line: Stated, refusals: Refusals) -> News | None:
    brain, newest = gatherer.brain, await gatherer.brain.journal.read(source_search.newest)
    kept, state = brain.state(_Compared), (newest, brain.today(), refusals.count)
    if kept.state != state:
        kept.state, kept.news = state, {}
    if newest and line.key not in kept.news:
        found = (await gatherer.check(line, refusals.events[line.wording])).finding
        kept.news[line.key] = (
            found.news if found and not refusals.has(line.wording, found.news) else None
        )
    return kept.news.get(line.key)


async def still_open(brain: Brain, veil: Veil) -> Open:
    """Each is compared with the sources afresh, since one may have settled it after the night."""
    today, lines = brain.day_of(brain.clock()), await stated.current(brain)
    behind = (await proposing.undecided(brain, Matter.CORRECTION)).values()
    corrected = {key for item in behind for key in item.subject["keys"]}
    gatherer, refusals = Gatherer(brain), await corrections.refusals(brain)

    async def unsettled(candidates: list[Stated], most: int) -> list[Entry]:
        shown = list[Entry]()
        while candidates and len(shown) < most:
            line = candidates.pop(0)
            news = await _news(gatherer, line, refusals)
            # A task whose deadline or price has changed is still to be done.
            is_changed = news and news.change in (Change.MOVED, Change.REPRICED)
            if (is_changed and line.matter.statement.is_flag) or not (
                news or line.key in corrected
            ):
                day = (news and news.day) or _day(line)
                text = line.matter.text + (f" (now {news})" if news else "")
                private = veil.hides_path(line.path) or bool(news)
                shown.append(Entry(text=text, when=day, path=line.path, private=private))
        return shown

    soon, flagged = list[Stated](), list[Stated]()
    for line in sorted(lines, key=lambda line: line.sure, reverse=True):
        day, is_flag = _day(line), line.matter.statement.is_flag
        if (
            day
            and (today - _GIVEN_UP).isoformat() <= day <= (today + _SOON).isoformat()
            and (is_flag or (day >= today.isoformat() and _is_fixed(line)))
        ):
            soon.append(line)
        elif is_flag:
            flagged.append(line)
    soon.sort(key=lambda line: abs(date.fromisoformat(_day(line) or "") - today))
    due = await unsettled(soon, _DUE_SHOWN) + await _of_the_ledger(brain, veil, today + _SOON)
    flags = await unsettled(flagged, _FLAGS_SHOWN)
    more = sum(line.key not in corrected for line in [*soon, *flagged])
    return Open(sorted(due, key=lambda entry: entry.when or ""), flags, more)


def _is_fixed(line: Stated) -> bool:
    """An appointment, and not prose that happens to say "today"."""
    day = line.matter.days[0]
    return bool(
        line.matter.times or re.search(r"\d", line.matter.statement.text[day.start : day.end])
    )


def _day(line: Stated) -> str | None:
    """For a task, even a deadline that had passed when its note was last saved."""
    matter = line.matter
    deadlines = [
        d for d in matter.facts.days if _BEFORE_A_DEADLINE.search(matter.statement.text[: d.start])
    ]
    days = matter.days or (deadlines if matter.statement.is_flag else [])
    return days[0].dates[0].isoformat() if days else None


async def _of_the_ledger(brain: Brain, veil: Veil, until: date) -> list[Entry]:
    due = [
        Entry(text=f"Resolve forecast {f.id}: {f.text}", when=f.due, private=f.claim in veil.claims)
        for f in await brain.journal.read(forecasts.every)
        if f.outcome is None and not f.on_evidence and f.due <= until.isoformat()
    ]
    return due + [
        Entry(
            text=f"Review the hypothesis: {h.claim}",
            when=h.terms.review,
            path=h.path,
            private=h.id in veil.claims or veil.hides_path(h.path),
        )
        for h in (await hypothesis_book.every(brain))[0]
        if h.status == hypotheses.ACTIVE and (h.terms.review or "9") <= until.isoformat()
    ]
