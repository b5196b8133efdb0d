"""Calendars: one item for each occurrence, which a move or a cancellation replaces."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import icalendar
import recurring_ical_events

from brain_daemon.core.encoding import decode
from brain_daemon.core.words import text_hash
from brain_daemon.sources.items import Item, Source, UnreadableError

_DAYS_BACK, _DAYS_AHEAD = 365, 365
_MOST_OF_A_SERIES = 2000
_LATEST = datetime(2100, 1, 1, tzinfo=UTC)


def read(source: Source) -> Iterator[Item]:
    """The span moves on each day, so even an unchanged file is read again then."""
    if source.cursor.get("day") != str(source.now.date()):
        source.cursor |= {"files": {}, "day": str(source.now.date())}
    yield from source.each_file(_file, "*.ics")


def _file(source: Source, path: Path) -> Iterator[Item]:
    name, faults = text_hash(source.url or str(path))[:12], len(source.faults)
    before, upcoming, seen = source.cursor.get(name, {}), {}, set()
    for item in _items(source, path):
        seen.add(item.key)
        if item.type == "calendar" and _is_ahead(source, item):
            upcoming[item.key] = [item.fields["title"], item.fields["start"], item.is_own]
        yield item
    if len(source.faults) > faults:  # What could not be read has not been cancelled.
        source.cursor[name] = before | upcoming
        return
    # Most calendars cancel an event by leaving it out.
    for key, (title, start, is_own) in before.items():
        if key not in seen and _is_ahead(source, _item(source, key, title, start, "confirmed")):
            yield replace(_item(source, key, title, start, "cancelled"), is_own=is_own)
    source.cursor[name] = upcoming


def _is_ahead(source: Source, item: Item) -> bool:
    return bool(item.ts and item.ts >= source.now and item.fields["status"] != "cancelled")


def _items(source: Source, path: Path) -> Iterator[Item]:
    try:
        calendars = icalendar.Calendar.from_ical(decode(path.read_bytes()).text, multiple=True)
        if not calendars or calendars[0].name != "VCALENDAR":
            raise ValueError("it has no whole VCALENDAR")
    except ValueError as error:
        raise UnreadableError(f"it is no calendar ({str(error)[:100]})") from error
    for calendar in calendars:
        is_an_invitation = str(calendar.get("METHOD", "PUBLISH")).upper() != "PUBLISH"
        is_own = bool(source.options.get("own", source.url is None)) and not is_an_invitation
        series: dict[str, list[Any]] = {}
        for event in calendar.walk("VEVENT"):
            series.setdefault(str(event.get("UID") or id(event)), []).append(event)
        for events in series.values():
            try:
                for item in _series(source, calendar, events):
                    yield replace(item, is_own=item.is_own and is_own)
            except (ValueError, KeyError, AttributeError, TypeError, OverflowError) as error:
                title = events[0].get("SUMMARY", "")
                source.faults.append(f'the event "{title}" cannot be read ({error!r:.100})')
        yield from (_of_task(source, task) for task in calendar.walk("VTODO"))


def _series(source: Source, calendar: Any, events: list[Any]) -> Iterator[Item]:
    """One that ends is taken whole, and one that does not for a span around today."""
    alone = calendar.copy()
    alone.subcomponents = events
    query: Any = recurring_ical_events.of(alone)
    rules = [str(event["RRULE"]) for event in events if "RRULE" in event]
    is_repeated = any({"RRULE", "RDATE", "RECURRENCE-ID"} & set(event) for event in events)
    start = min(_moment(source, event["DTSTART"].dt) for event in events) - timedelta(2)
    end = _LATEST
    if any("COUNT" not in rule and "UNTIL" not in rule for rule in rules):
        start = source.now - timedelta(source.options.get("days_back", _DAYS_BACK))
    if rules:
        end = source.now + timedelta(source.options.get("days_ahead", _DAYS_AHEAD))
    found = islice(query.after(start), _MOST_OF_A_SERIES) if rules else query.between(start, end)
    for event in found:
        if _moment(source, event["DTSTART"].dt) > end:
            return
        yield _of_event(source, event, calendar, is_repeated=is_repeated)


def _moment(source: Source, when: date) -> datetime:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.min)
    return moment if moment.tzinfo else moment.replace(tzinfo=source.zone)


def _spelled(source: Source, when: date) -> str:
    is_timed = isinstance(when, datetime)
    return (_moment(source, when).astimezone(source.zone) if is_timed else when).isoformat()


def _of_event(source: Source, event: Any, calendar: Any, *, is_repeated: bool) -> Item:
    title, start = str(event.get("SUMMARY", "")) or "An event", event["DTSTART"].dt
    key = str(event.get("UID") or f"{title} {start}")
    more = {"location": str(event.get("LOCATION", ""))[:500]}
    if is_repeated:
        slot = event["RECURRENCE-ID"].dt
        key += _moment(source, slot).astimezone(UTC).isoformat()
        more["slot"] = _spelled(source, slot)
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
    title, status = str(task.get("SUMMARY", "A task")), str(task.get("STATUS", "open")).lower()
    when = task.get("COMPLETED") or task.get("DUE") or task.get("DTSTART")
    at = _moment(source, when.dt) if when else None
    text = str(task.get("DESCRIPTION", ""))
    return Item(str(task.get("UID") or title), "task", f"{title}: {status}", at, text)
