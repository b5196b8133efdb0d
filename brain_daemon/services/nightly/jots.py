"""What the owner has lately said or jotted: short captures, memos, daily notes and prompts."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from brain_daemon.core import markdown, places, routing
from brain_daemon.core.events import timestamp
from brain_daemon.core.note import split_frontmatter
from brain_daemon.core.secrets import redacted
from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import normalise_claim, one_line, text_hash
from brain_daemon.core.world import statements
from brain_daemon.core.world.days import WEEKDAY
from brain_daemon.services import privacy
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.nightly import stated
from brain_daemon.store import event_log, notes, source_search
from brain_daemon.store.notes import StoredNote

_DAILY_NOTE = re.compile(
    rf"(?:^|/)\d{{4}}-\d\d-\d\d[ ,_-]*(?:{WEEKDAY}|daily|journal)?\.(?:md|markdown)$", re.I
)


class Jot(NamedTuple):
    text: str
    day: str
    origin: str  # A note's path, or the kind of event.
    is_private: bool
    # Said to the brain itself. The rest is overheard, and only its news counts.
    is_meant: bool

    @property
    def id(self) -> str:
        return text_hash(f"{self.day} {normalise_claim(self.text)}")[:10]


async def since(brain: Brain, moment: datetime) -> list[Jot]:
    veil, first_day = await privacy.veil(brain), brain.day_of(moment).isoformat()
    changed = await brain.index.read(notes.changed_since, moment.timestamp())
    found = []
    for note in reversed(changed):
        day = places.day_in_the_name(note.path) or ""
        if first_day <= day <= brain.today() and (note.capture_id or is_a_daily_note(note.path)):
            said = await off_loop(lambda n: list(_of_a_note(brain, n)), note)
            is_private = veil.hides_path(note.path)
            found += [Jot(text, day, note.path, is_private, bool(note.capture_id)) for text in said]
    found += await _spoken(brain, moment)
    short = (
        jot for jot in found if len(jot.text.split()) >= 2 and len(jot.text) <= routing.MAX_CHARS
    )
    return list({jot.id: jot for jot in short}.values())


def is_a_daily_note(path: str) -> bool:
    return bool(_DAILY_NOTE.search(path))


def _of_a_note(brain: Brain, note: StoredNote) -> Iterator[str]:
    text = stated.text_of(brain, note.path)
    shape = markdown.outline(split_frontmatter(text)[1])
    lines = [shape.lines[number] for number, _ in statements.headed_lines(shape)]
    if note.capture_id:
        yield from (
            [] if statements.is_from_elsewhere(text) else [one_line(" ".join(lines)) or note.title]
        )
        return
    for line in lines:
        if not statements.OPEN_BOX.match(line) and not statements.REMARK.search(line):
            yield redacted(one_line(statements.LEAD.sub("", line, count=1)))


async def _spoken(brain: Brain, moment: datetime) -> list[Jot]:
    span, found = (timestamp(moment), timestamp(brain.clock())), []
    for kind in ("voice", "transcript"):
        ids = await brain.journal.read(source_search.of_a_type, kind, *span)
        is_private = await brain.journal.read(source_search.current, ids)
        for event in (await brain.journal.log.read(event_log.by_ids, ids)).values():
            if kind == "transcript" and event.actor != "user":
                continue
            text = event.payload.get("text") or event.payload["summary"].removeprefix("user: ")
            is_whole = len(text) <= routing.MAX_CHARS
            day = brain.day_of(datetime.fromisoformat(event.ts)).isoformat()
            origin = "a voice memo" if kind == "voice" else "a prompt"
            # A long prompt is mostly what was pasted into it.
            said = [one_line(text)] if is_whole else sentences(text) * (kind == "voice")
            is_meant = is_whole and kind == "voice"
            found += [
                Jot(one, day, origin, is_private.get(event.id, True), is_meant) for one in said
            ]
    return found
