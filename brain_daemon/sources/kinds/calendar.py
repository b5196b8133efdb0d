"""Calendars: one item for each occurrence, which a move or a cancellation replaces."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import icalendar
import recurring_ical_events

from brain_daemon import files
from brain_daemon.core.encoding import decode
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import text_hash
from brain_daemon.sources import time_cap, whole_files
from brain_daemon.sources.items import Item, Source, UnreadableError

_DAYS_BACK, _DAYS_AHEAD = 365, 365
_MOST_OF_A_SERIES = 2000
_SECONDS_FOR_A_SERIES = 20
_ENDLESS = f"its rule repeats too often, or never, to be worked out in {_SECONDS_FOR_A_SERIES} s"
_FAULTS_KEPT = 20
_DAMAGE = (ValueError, KeyError, AttributeError, TypeError, OverflowError)
_LATEST = datetime(2100, 1, 1, tzinfo=UTC)


def read(source: Source) -> Iterator[Item]:
    """All its files or none, since an event may move from one to another, or be in two.

    The span moves on each day, so even unchanged files are read again then.
    """
    today, before = str(source.now.date()), source.cursor.get("upcoming", {})
    paths = list(source.files("*.ics"))
    state = text_hash(repr([today, *((path, files.signature(path)) for path in paths)]))[:12]
    if source.cursor.get("state") == state:
        source.faults += source.cursor["faults"]
        return
    items, doubted = dict[str, Item](), list[str]()
    for path in paths:
        source.keep_alive()
        doubted.append("")  # Every key starts so. It goes once the file has been read to its end.
        for item in source.one_file(partial(_items, doubted=doubted), path):
            if item.key not in items or items[item.key].revision <= item.revision:
                items[item.key] = item
    upcoming = {key: _kept(item) for key, item in items.items() if _is_ahead(source, item)}
    missing = {
        key: (title, start, is_own)
        for key, (title, start, is_own) in before.items()
        if key not in items and _is_ahead(source, _item(source, key, title, start, "confirmed"))
    }
    if not items and len(missing) > 1:
        source.faults.append("the calendar has come back empty, which cancels nothing")
        doubted.append("")
    yield from items.values()
    # Most calendars cancel an event by leaving it out. What could not be read was not left out.
    for key, (title, start, is_own) in missing.items():
        if key.startswith(tuple(doubted)):
            upcoming[key] = before[key]
        else:
            yield replace(_item(source, key, title, start, "cancelled"), is_own=is_own)
    faults = list(map(redacted, source.faults[:_FAULTS_KEPT]))
    source.cursor = {"state": state, "upcoming": upcoming, "faults": faults}


def _kept(item: Item) -> list[Any]:
    return [redacted(item.fields["title"]), item.fields["start"], item.is_own]


def _is_ahead(source: Source, item: Item) -> bool:
    is_on = item.type == "calendar" and item.fields["status"] != "cancelled"
    return bool(is_on and item.ts and item.ts >= source.now)


def _calendars(path: Path) -> list[Any]:
    text = decode(whole_files.read(path)).text.strip()
    # A space before a fold is part of the value.
    text = re.sub(r"(?<![ \t])[ \t]+\n(?![ \t])", "\n", text)
    if "BEGIN:VCALENDAR" not in text[:200].upper():
        raise UnreadableError("it is no calendar: it does not start with BEGIN:VCALENDAR")
    if "END:VCALENDAR" not in text[-200:].upper():
        raise UnreadableError("the calendar is cut short: it does not end with END:VCALENDAR")
    try:
        calendars = list(icalendar.Calendar.from_ical(text, multiple=True))
        if not calendars or calendars[0].name != "VCALENDAR":
            raise ValueError("a BEGIN has no END")
    except ValueError as error:
        raise UnreadableError(f"the calendar is damaged ({str(error)[:100]})") from error
    return calendars


def _items(source: Source, path: Path, doubted: list[str]) -> Iterator[Item]:
    for calendar in _calendars(path):
        is_an_invitation = str(calendar.get("METHOD", "PUBLISH")).upper() != "PUBLISH"
        is_own = source.option("own", source.url is None) and not is_an_invitation
        series: dict[str, list[Any]] = {}
        for event in calendar.walk("VEVENT"):
            series.setdefault(str(event.get("UID") or id(event)), []).append(event)
        for uid, events in series.items():
            try:
                _require_known_zones(events)
                revision = max(map(_revision, events))
                with time_cap.capped(_SECONDS_FOR_A_SERIES, _ENDLESS):
                    occurrences = list(_series(source, calendar, events))
                for item in occurrences:
                    yield replace(item, is_own=item.is_own and is_own, revision=revision)
            except (*_DAMAGE, TimeoutError) as error:
                source.keep_alive()
                doubted.append(uid if "UID" in events[0] else "")
                source.faults.append(_fault(events[0], error))
        for task in calendar.walk("VTODO"):
            try:
                yield _of_task(source, task)
            except _DAMAGE as error:
                source.faults.append(_fault(task, error))
    doubted.remove("")


def _fault(entry: Any, error: Exception) -> str:
    reason = f"it has no {error}" if isinstance(error, KeyError) else str(error)
    return f'"{entry.get("SUMMARY", "An entry")}" cannot be read: {reason[:150]}'


def _require_known_zones(events: list[Any]) -> None:
    """The library leaves such a time without a zone, and it would pass for the owner's."""
    for start in (event["DTSTART"] for event in events):
        zone = start.params.get("TZID")
        if zone and isinstance(start.dt, datetime) and not start.dt.tzinfo:
            raise ValueError(f"its time zone, {zone}, is not known")


def _revision(event: Any) -> str:
    with suppress(*_DAMAGE):
        changed = event.get("LAST-MODIFIED") or event.get("DTSTAMP")
        return (
            f"{int(event.get('SEQUENCE', 0)):010} {changed.to_ical().decode() if changed else ''}"
        )
    return ""


def _series(source: Source, calendar: Any, events: list[Any]) -> Iterator[Item]:
    rules = [event["RRULE"] for event in events if event.get("RRULE")]
    is_repeated = bool(rules) or any({"RDATE", "RECURRENCE-ID"} & set(event) for event in events)
    found, of_the_day = _occurrences(source, calendar, events, rules), Counter[date]()
    if is_repeated:
        found.sort(key=lambda event: _moment(source, event["RECURRENCE-ID"].dt))
    for event in found:
        item = _of_event(source, event, calendar)
        if is_repeated:
            # By the day, so that a series which changes its hour has moved, and is not cancelled.
            slot = event["RECURRENCE-ID"].dt
            day = _moment(source, slot).astimezone(source.zone).date()
            of_the_day[day] += 1
            fields = item.fields | {"slot": _spelled(source, slot)}
            item = replace(item, key=f"{item.key} {day} {of_the_day[day]}", fields=fields)
        yield item


def _occurrences(source: Source, calendar: Any, events: list[Any], rules: list[Any]) -> list[Any]:
    """A series that ends is taken from its start, and an endless one for a span around today."""

    def begins(event: Any) -> datetime:
        return _moment(source, event["DTSTART"].dt)

    alone = calendar.copy()
    alone.subcomponents = events
    query: Any = recurring_ical_events.of(alone)
    first = min(map(begins, events)) - timedelta(2)
    if not rules:
        return list(query.between(first, _LATEST))
    # From midnight, or a day's occurrences would be numbered otherwise as the day goes on.
    today = _moment(source, source.now.astimezone(source.zone).date())
    recent = today - timedelta(source.option("days_back", _DAYS_BACK))
    end = today + timedelta(source.option("days_ahead", _DAYS_AHEAD) + 1)
    ends = all(re.search("COUNT|UNTIL", str(rule)) for rule in rules)
    is_dense = any(re.search("SECOND|MINUTE|HOUR", str(rule)) for rule in rules)
    for start in [first, recent, today] if ends else [recent, today]:
        # `after` can stop early, but goes through the series from its start for each step.
        coming = query.after(start) if is_dense else query.between(start, max(start, end))
        coming = coming if is_dense else sorted(coming, key=begins)
        within = takewhile(lambda event: begins(event) < end, coming)
        if len(found := list(islice(within, _MOST_OF_A_SERIES))) < _MOST_OF_A_SERIES:
            break
    return found


def _moment(source: Source, when: date) -> datetime:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.min)
    return moment if moment.tzinfo else moment.replace(tzinfo=source.zone)


def _spelled(source: Source, when: date) -> str:
    is_timed = isinstance(when, datetime)
    return (_moment(source, when).astimezone(source.zone) if is_timed else when).isoformat()


def _of_event(source: Source, event: Any, calendar: Any) -> Item:
    title, start = str(event.get("SUMMARY", "")) or "An event", event["DTSTART"].dt
    key = str(event.get("UID") or f"{title} {start}")
    more = {"location": str(event.get("LOCATION", ""))[:500]}
    times = {"end": event.get("DTEND"), "modified": event.get("LAST-MODIFIED")}
    more |= {name: _spelled(source, when.dt) for name, when in times.items() if when}
    organiser = str(event.get("ORGANIZER", "")).lower().removeprefix("mailto:")
    is_off = str(calendar.get("METHOD")).upper() == "CANCEL"
    status = "cancelled" if is_off else str(event.get("STATUS", "confirmed")).lower()
    item = _item(source, key, title, _spelled(source, start), status)
    return replace(
        item,
        text=str(event.get("DESCRIPTION", "")),
        actor=organiser or None,
        # Anyone can send an invitation, and it names its organiser.
        is_own=not organiser or source.is_me(organiser),
        fields=item.fields | more,
    )


def _item(source: Source, key: str, title: str, start: str, status: str) -> Item:
    summary = f"{title}, {start[:16].replace('T', ' ')}{', cancelled' * (status == 'cancelled')}"
    fields = {"title": title[:500], "start": start, "status": status}
    at = _moment(source, datetime.fromisoformat(start))
    return Item(key, "calendar", summary, at, fields=fields)


def _of_task(source: Source, task: Any) -> Item:
    title, status = str(task.get("SUMMARY", "A task")), str(task.get("STATUS", "")).lower()
    status = status or ("completed" if "COMPLETED" in task else "open")
    when = task.get("COMPLETED") or task.get("DUE") or task.get("DTSTART")
    at = _moment(source, when.dt) if when else None
    fields = {"title": title[:500], "status": status}
    fields |= {"due": _spelled(source, task["DUE"].dt)} if "DUE" in task else {}
    text = str(task.get("DESCRIPTION", ""))
    return Item(
        str(task.get("UID") or title),
        "task",
        f"{title}: {status}",
        at,
        text,
        fields=fields,
        revision=_revision(task),
    )
