"""What the vault now says of the outside world, and since when it has said so."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from brain_daemon.core import places
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.events import Kind, timestamp
from brain_daemon.core.world import statements as lines
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.vocabulary import common_words
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import event_log, statements
from brain_daemon.store.statements import Stating
from brain_daemon.urgency import give_way
from brain_daemon.waiting import note_progress

_BATCH = 200
# A file's time says only that its lines are no younger.
_UNDATED_LOOKBACK = timedelta(30)
# By then a day that has passed is history, which nobody needs corrected.
_PAST_DAYS = timedelta(14)


@dataclass(frozen=True)
class Stated:
    key: str
    path: str
    matter: Matter
    since: str  # Older material is no news to it.
    sure: str  # It was written by then.
    last: dict[str, Any]  # How the last check left it.

    @property
    def wording(self) -> str:
        return self.matter.statement.wording

    @property
    def dating(self) -> dict[str, str]:
        written = timestamp(self.matter.written)
        return {"path": self.path, "written": written, "since": self.since, "sure": self.sure}


async def notes_with_statements(
    brain: Brain, paths: Collection[str] | None = None
) -> list[Stating]:
    """Notes are read for this only when it is asked for, which keeps it out of indexing."""
    while unread := await brain.index.read(statements.unread, paths, _BATCH):
        await brain.index.write(statements.save, await off_loop(_read, brain, unread))
        note_progress()
    return await brain.index.read(statements.stating, paths)


def text_of(brain: Brain, path: str, content: str | None = None) -> str:
    """Empty for a note that cannot be read, or whose hash is no longer `content`."""
    with suppress(OSError, UnreadableError):
        data = listed.on_disk.read_bytes() if (listed := brain.vault.note_at(path)) else b""
        if content in (None, hashlib.sha256(data).hexdigest()):
            return decode(data).text
    return ""


def _read(brain: Brain, notes: Mapping[str, str]) -> dict[tuple[str, str], list[lines.Statement]]:
    found = {}
    for path, content in notes.items():
        give_way()
        text = text_of(brain, path, content) if places.is_the_owners_to_keep(path) else ""
        found[path, content] = lines.of_a_note(text)
    return found


async def current(brain: Brain, paths: Collection[str] | None = None) -> list[Stated]:
    notes = await notes_with_statements(brain, paths)
    known = await brain.journal.read(statements.as_checked)
    last = await brain.journal.log.read(event_log.latest, Kind.TRUTH_CHECKED)
    return await off_loop(_dated, brain, notes, known, last and last.ts)


def _dated(
    brain: Brain, notes: list[Stating], known: dict[str, dict[str, Any]], last_run: str | None
) -> list[Stated]:
    found, seen = [], {state["path"] for state in known.values()}
    oldest = brain.day_of(brain.clock()) - _PAST_DAYS
    common = common_words([" ".join([n.title, *(s.text for s in n.statements)]) for n in notes])
    for note in notes:
        day = note.date or places.day_in_the_name(note.path)
        day = day if day and "1971" < day <= brain.today() else None
        is_known = note.was_there or note.path in seen
        first_seen = _first_seen(brain, note, day, last_run if is_known or not day else None)
        for statement in note.statements:
            give_way()
            key = statement.key(note.title)
            state = known.get(key, {})
            dating = state or first_seen
            written = datetime.fromisoformat(dating["written"]).astimezone(brain.zone)
            matter = Matter(statement, note.title, written, common)
            # "Tomorrow" means nothing in a line of unknown age.
            is_timely = day or dating["since"] > timestamp(written - _UNDATED_LOOKBACK)
            if matter.is_worth_a_check(oldest, is_timely=bool(is_timely)):
                found.append(Stated(key, note.path, matter, dating["since"], dating["sure"], state))
    return found


def _first_seen(
    brain: Brain, note: Stating, day: str | None, last_run: str | None
) -> dict[str, Any]:
    saved = min(datetime.fromtimestamp(max(0, note.modified), UTC), brain.clock())
    written, since, sure = saved, saved - _UNDATED_LOOKBACK, saved
    if last_run and timestamp(saved) > last_run:  # The line was not there at the last check.
        since = datetime.fromisoformat(last_run)
    elif day:
        written = since = brain.start_of(day)
        sure = min(since + timedelta(1), max(saved, since))
    return {"written": timestamp(written), "since": timestamp(since), "sure": timestamp(sure)}
