"""The kill list's state: a fold over events, and the events that an edit of the file amounts to."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from brain_daemon.core.events import Channel, Event, Kind, NewEvent
from brain_daemon.core.kill_entries import LISTED, Entry
from brain_daemon.core.values import epitaph

KILL_EVENTS = (Kind.KILL_SET, Kind.KILL_REVIVED, Kind.KILL_LISTED, Kind.KILL_VANISHED)


@dataclass(frozen=True)
class Kill:
    id: str
    claim: str
    is_name: bool
    why: str
    date: str
    cost: float | None
    revive_if: str | None
    rule: str | None
    watch: tuple[str, ...] = ()  # Words that always have a text compared with it.
    like: tuple[str, ...] = ()  # Texts that the owner says bring it back.
    unlike: tuple[str, ...] = ()  # Texts that the owner says do not.
    sequence: int = 0  # The event that last changed what it matches. Later ones are higher.
    last_event: int = 0  # The last that changed it in any way.
    revived: str | None = None
    unwritten: bool = False  # A command changed it, and the file does not show that yet.
    vanished: bool = False

    @property
    def epitaph(self) -> str:
        return epitaph(self.date, self.cost)

    @property
    def terms(self) -> dict[str, Any]:
        """What a `kill.set` event holds."""
        names = ("id", "claim", "is_name", "why", "date", "cost", "revive_if", "rule")
        lists = {name: list(getattr(self, name)) for name in LISTED if getattr(self, name)}
        return {name: getattr(self, name) for name in names} | lists

    @property
    def meaning(self) -> tuple[object, ...]:
        """All that decides which texts match it."""
        return self.claim, self.is_name, self.why, self.rule, self.watch, self.like, self.unlike


class KillBook:
    def __init__(self) -> None:
        self.all: dict[str, Kill] = {}

    @property
    def in_force(self) -> list[Kill]:
        return [kill for kill in self.all.values() if kill.revived is None]

    @property
    def last_sequence(self) -> int:
        return max((kill.sequence for kill in self.all.values()), default=0)

    def apply(self, event: Event) -> None:
        kill_id = event.payload["id"]
        known = self.all.get(kill_id)
        by_command = event.channel == Channel.OWNER
        if event.type == Kind.KILL_SET:
            lists: dict[str, Any] = {name: tuple(event.payload.get(name, ())) for name in LISTED}
            kill = Kill(**event.payload | lists, sequence=event.id, unwritten=by_command)
            if known and not known.revived and known.meaning == kill.meaning:
                kill = replace(kill, sequence=known.sequence)
            self.all[kill_id] = kill
        elif known and event.type == Kind.KILL_REVIVED:
            self.all[kill_id] = replace(
                known, revived=event.payload["note"], unwritten=by_command, vanished=False
            )
        elif known:
            vanished = event.type == Kind.KILL_VANISHED
            self.all[kill_id] = replace(known, unwritten=False, vanished=vanished)
        if kill_id in self.all:
            self.all[kill_id] = replace(self.all[kill_id], last_event=event.id)


def from_entry(entry: Entry, fallback_date: str, fallback_rule: str | None = None) -> Kill:
    return Kill(
        id=entry.id,
        claim=entry.claim,
        is_name=entry.is_name,
        why=entry.why,
        date=entry.date or fallback_date,
        cost=entry.cost,
        revive_if=entry.revive_if,
        rule=entry.rule if entry.states_rule else fallback_rule,
        watch=entry.watch,
        like=entry.like,
        unlike=entry.unlike,
    )


def one_for_each_belief(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Of two entries for one belief, the first that keeps it dead counts, with all their terms."""
    listed: dict[str, Entry] = {}
    for entry in entries:
        first = listed.get(entry.id)
        if first is None or (first.revived and not entry.revived):
            listed[entry.id] = entry
        elif not entry.revived:
            listed[entry.id] = first = replace(first, listed=first.listed | entry.listed)
            if entry.rule and entry.rule != first.rule:
                rule = f"({first.rule}) or ({entry.rule})" if first.rule else entry.rule
                listed[entry.id] = replace(first, rule=rule, states_rule=True)
    return listed


def edits_as_events(book: KillBook, listed: Mapping[str, Entry], today: str) -> Iterator[NewEvent]:
    """What the owner did by hand. An entry or a rule that is merely gone stays in force."""

    def by_hand(kind: Kind, payload: dict[str, Any]) -> NewEvent:
        return NewEvent(kind, payload, Channel.VAULT)

    for entry in listed.values():
        known = book.all.get(entry.id)
        if known and (known.unwritten or (known.revived and entry.revived)):
            continue
        day = known.date if known and not known.revived else today
        written = from_entry(entry, day, known.rule if known else None)
        if known is None or known.revived or written.terms != known.terms:
            yield by_hand(Kind.KILL_SET, written.terms)
        elif known.vanished:
            yield by_hand(Kind.KILL_LISTED, {"id": entry.id})
        if entry.revived:
            yield by_hand(Kind.KILL_REVIVED, {"id": entry.id, "note": entry.revived})
    new_titles = [entry.claim for entry in listed.values() if entry.id not in book.all]
    for kill in book.in_force:
        if kill.id in listed or kill.unwritten or kill.vanished:
            continue
        if any(_was_being_typed(kill, title) for title in new_titles):
            yield by_hand(Kind.KILL_REVIVED, {"id": kill.id, "note": "an unfinished title"})
        else:
            yield by_hand(Kind.KILL_VANISHED, {"id": kill.id})


def _was_being_typed(kill: Kill, title: str) -> bool:
    """An editor that saves as the owner types leaves half a title, with nothing under it yet."""
    bare = not (kill.why or kill.rule or kill.cost or kill.revive_if)
    return bare and title.startswith(kill.claim)
