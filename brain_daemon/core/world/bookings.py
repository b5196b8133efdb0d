"""Compare a statement with the calendar."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from brain_daemon.core.words import stem
from brain_daemon.core.world import cues, endings
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import Material
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.vocabulary import kindred, names_another_thing, topics_of

_ON_THE_WAY = cues.phrases(
    "flights?, hotels?, table, trains?, tickets?, taxi, car, room, venue, \\w*sitter"
)
_A_DEADLINE = cues.phrases("by, before, until, due, deadline")
_LIKELY_MOVE_DAYS, _FURTHEST_MOVE_DAYS = 14, 60
_LONGEST_EVERYDAY_WORD = 8


def compare(matter: Matter, entries: Sequence[Material]) -> Finding | None:
    fits = {entry: fit for entry in entries if (fit := _fit(matter, entry))}
    if endings.TO_ARRANGE.search(matter.text) or endings.AWAITS_A_DATE.search(matter.text):
        made = (
            e
            for e in fits
            if (fits[e] == 1 or _has_the_name(matter, e))
            and not _is_off(e)
            and _is_ahead(matter, e)
        )
        return next(
            (_finding(e, Change.DONE) for e in made if _is_what_was_wanted(matter, e)), None
        )
    if not matter.days:
        return None
    dates = set(matter.dates)
    closest = max(fits.values(), default=0)
    best = [entry for entry in fits if fits[entry] == closest]
    if on_the_day := [entry for entry in best if _covers(entry, dates)]:
        found = _on_the_day(matter, on_the_day, is_certain=closest == 1)
        is_likely = closest >= 0.5 or (matter.times and _is_on_time(matter, on_the_day[0]))
        return None if found and found.change and not is_likely else found
    if left := [entry for entry in best if dates & _earlier_days(entry)]:
        return _moved(matter, left[0], is_certain=len(left) == 1)
    if any(_covers(entry, dates) and not _is_off(entry) for entry in fits):
        return None
    return _moved_untraced(matter, best, entries) if closest == 1 else None


def _moved_untraced(
    matter: Matter, same: Sequence[Material], entries: Sequence[Material]
) -> Finding | None:
    """With no trace of the move, only the one entry that says the same in all its words will do."""
    planned = min(matter.dates)
    near = [
        entry
        for entry in same
        if _is_ahead(matter, entry) and not _is_off(entry)
        if abs(_start(entry).date() - planned).days <= _FURTHEST_MOVE_DAYS
    ]
    if len(near) != 1 or "slot" in near[0].fields:
        return None
    # It may be the next of many such appointments, with the note's one never entered.
    is_alone = sum(entry.subject == near[0].subject for entry in entries) == 1
    is_likely = is_alone and abs(_start(near[0]).date() - planned).days <= _LIKELY_MOVE_DAYS
    is_likely = is_likely and not matter.is_open  # A task's day may be its own, ahead of the event.
    is_a_task = matter.is_open and _A_DEADLINE.search(matter.text)
    return (
        None
        if is_a_task and not _A_DEADLINE.search(near[0].subject)
        else _moved(matter, near[0], is_certain=is_likely)
    )


def _fit(matter: Matter, entry: Material) -> float:
    """The share of the title's words that the statement has. Nought when too few."""
    title = topics_of(re.sub(r"\((?:moved|was|resched)[^()]*\)", "", entry.fields["title"]))
    shared = title & matter.all_topics
    alike = title & kindred(matter.all_topics)
    first = [name[0] for name in matter.names if len(name[0]) > _LONGEST_EVERYDAY_WORD]
    names = {stem(word) for word in (*matter.sure_names, *first)}
    if not shared & matter.topics and (matter.topics or not shared):
        return 0
    has_the_name = bool(names & shared)
    # A bare "Lunch" is not "Lunch with Ana", nor "Ana" her every appointment.
    if len(shared | alike) < 2 and (len(title) > 1 or names or len(matter.topics) > 2):
        return 0.5 if len(title) == 1 and (has_the_name or not names) else 0.4 * has_the_name
    share = len(shared | alike) / len(title)
    is_whole = share == 1 or (share > 0.6 and (shared - names)) or matter.topics <= shared
    return 1 if is_whole else share if share >= 0.5 else 0.4


def _is_what_was_wanted(matter: Matter, entry: Material) -> bool:
    """The conference's entry does not book the flights for it."""
    needed = topics_of(" ".join(_ON_THE_WAY.findall(matter.text)))
    return "slot" not in entry.fields and (not needed or bool(needed & entry.stems))


def _has_the_name(matter: Matter, entry: Material) -> bool:
    """In a title that is of no other occasion, as a lunch with them would be."""
    is_another = names_another_thing(entry.stems, matter.all_topics)
    return bool(matter.sure_names & entry.words) and not is_another


def _start(entry: Material) -> datetime:
    return datetime.fromisoformat(entry.fields["start"])


def _minutes(entry: Material) -> int | None:
    return _start(entry).hour * 60 + _start(entry).minute if "T" in entry.fields["start"] else None


def _is_off(entry: Material) -> bool:
    return bool(entry.fields["status"] == "cancelled")


def _is_ahead(matter: Matter, entry: Material) -> bool:
    return _start(entry).date() > matter.written.date()


def _covers(entry: Material, dates: set[date]) -> bool:
    first, end = (
        _start(entry).date(),
        date.fromisoformat(entry.fields.get("end", "0001-01-01")[:10]),
    )
    return any(day == first or first < day < end for day in dates)


def _earlier_days(entry: Material) -> set[date]:
    starts = [entry.fields.get("slot"), *entry.fields.get("earlier_starts", [])]
    return {date.fromisoformat(start[:10]) for start in starts if start}


def _is_on_time(matter: Matter, entry: Material) -> bool:
    minutes = _minutes(entry)
    return minutes is None or not matter.times or any(minutes in t.minutes for t in matter.times)


def _on_the_day(matter: Matter, entries: Sequence[Material], *, is_certain: bool) -> Finding | None:
    held = [entry for entry in entries if not _is_off(entry)]
    if agreeing := [entry for entry in held if _is_on_time(matter, entry)]:
        return _finding(agreeing[0])
    if held:
        return _moved(matter, held[0]) if is_certain and len(held) == 1 else None
    if cues.CANCELS.search(matter.text):
        return _finding(entries[0])
    off = [entry for entry in entries if is_certain or _is_on_time(matter, entry)]
    return _finding(off[0], Change.CANCELLED)._replace(is_certain=is_certain) if off else None


def _moved(matter: Matter, entry: Material, *, is_certain: bool = True) -> Finding:
    if _is_off(entry):
        return _finding(entry, Change.CANCELLED)
    is_the_day = any(_start(entry).date() in mention.dates for mention in matter.days)
    return _finding(entry, Change.MOVED)._replace(
        day=None if is_the_day else _start(entry).date(),
        minutes=None if _is_on_time(matter, entry) else _minutes(entry),
        is_certain=is_certain,
    )


def _finding(entry: Material, change: Change | None = None) -> Finding:
    return Finding(entry, entry.subject, change)
