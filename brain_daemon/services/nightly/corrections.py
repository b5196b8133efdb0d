"""A stale fact as a review item: shown beside its lines in recall, and written in on approval."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel

from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.world import rewriting
from brain_daemon.core.world.finding import Finding, News
from brain_daemon.services import proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.nightly import amending, stated
from brain_daemon.services.nightly.amending import LineEdit
from brain_daemon.services.nightly.stated import Stated
from brain_daemon.services.proposing import Choice
from brain_daemon.store import proposals, source_search, statements


class Stale(NamedTuple):
    """One fact, and every statement that has it wrong."""

    finding: Finding
    news: News
    lines: list[Stated]
    events: list[int]  # All that say so.
    is_private: bool
    by: str  # "code", or a language model's name.


def proposal(stale: Stale) -> Proposal:
    material, first = stale.finding.material, stale.lines[0]
    shown = (
        f'{material.described}, from {material.speaker or material.via}: "{stale.finding.quote}"'
    )
    return Proposal(
        proposal_id(Matter.CORRECTION, material.id, *sorted(line.key for line in stale.lines)),
        Matter.CORRECTION,
        f'"{first.matter.text}" is behind: {stale.news}',
        [
            f"By {shown} (event {material.id}; compared by {stale.by})",
            *(f"{line.path}: {line.matter.text}" for line in stale.lines),
        ],
        subject={
            "news": stale.news._asdict(),
            "source": material.described,
            "event": material.id,
            "events": stale.events,
            "quote": stale.finding.quote,
            "paths": sorted({line.path for line in stale.lines}),
            "keys": [line.key for line in stale.lines],
            "is_private": stale.is_private,
        },
        weight=1 + stale.finding.is_certain,
    )


def applied(item: Proposal, lines: Sequence[Stated], *, is_unasked: bool) -> list[NewEvent]:
    about, news, edits = item.subject, News(**item.subject["news"]), {}
    for line in lines:
        old, _, _, heading = line.matter.statement
        new = rewriting.corrected(line.matter, news, about["source"])
        edits[line.path, heading, old] = LineEdit(line.path, new, old, heading)
    kept = {name: about[name] for name in ("keys", "events", "news", "is_private")}
    summary = f"{news}, by {about['source']}"
    return amending.amended(
        item.id, amending.CORRECTION, summary, [*edits.values()], kept | {"is_unasked": is_unasked}
    )


async def still_there(brain: Brain, item: Proposal) -> list[Stated]:
    every = await stated.current(brain, item.subject["paths"])
    return [line for line in every if line.key in item.subject["keys"]]


async def approve(choice: Choice) -> list[NewEvent]:
    if not (lines := await still_there(choice.brain, choice.proposal)):
        raise BrainError("The line has changed since, so there is nothing to correct.")
    edited = ", ".join(dict.fromkeys(line.path for line in lines))
    choice.said = f"Corrected {edited}. To take it back: brainctl undo {choice.proposal.id}"
    return applied(choice.proposal, lines, is_unasked=False)


async def _live(brain: Brain, items: Collection[Proposal]) -> list[tuple[Proposal, dict[str, Any]]]:
    """Each with its statements that the notes still hold, by key. None whose source has gone."""
    if not items:
        return []
    notes = await stated.notes_with_statements(
        brain, {p for i in items for p in i.subject["paths"]}
    )
    held = {one.key(note.path): (note.path, one) for note in notes for one in note.statements}
    events = await brain.journal.read(source_search.current, [i.subject["event"] for i in items])
    return [
        (item, lines)
        for item in items
        if (lines := {key: held[key] for key in item.subject["keys"] if key in held})
        if item.subject["event"] in events
    ]


async def drop_moot(brain: Brain) -> None:
    """The owner has mended the line, or the calendar has changed again."""
    items = await proposing.undecided(brain, Matter.CORRECTION)
    live = {item.id for item, _ in await _live(brain, items.values())}
    await brain.journal.commit(*(proposing.closed(item) for item in items if item not in live))


@dataclass
class Refusals:
    """What the owner has rejected or undone does not come back. Newer material still counts."""

    events: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    values: set[tuple[str, News]] = field(default_factory=set)

    @property
    def count(self) -> int:
        return sum(map(len, self.events.values()))

    def has(self, key: str, news: News | None) -> bool:
        """The same new day or sum, though from another source."""
        return any(ours == key and refused.agrees_with(news) for ours, refused in self.values)


async def refusals(brain: Brain) -> Refusals:
    found = Refusals()
    undone = [a for a in await brain.journal.read(statements.amendments) if a.is_undone]
    rejected = await brain.journal.read(proposals.rejected, Matter.CORRECTION)
    for about in [*(a.payload for a in undone), *(item.subject for item in rejected)]:
        for key in about.get("keys", ()):
            found.events[key].update(about["events"])
            if any((news := News(**about["news"]))[1:]):
                found.values.add((key, news))
    return found


class Correction(BaseModel):
    id: str
    line: str
    now: str
    source: str
    event: int
    quote: str
    private: bool


@dataclass
class _Open:
    state: object = None
    items: list[Proposal] = field(default_factory=list)


async def of_notes(brain: Brain, paths: Collection[str]) -> dict[str, list[Correction]]:
    """It costs recall nothing while these notes have none."""
    kept, state = brain.state(_Open), (brain.index.generation, brain.journal.last_notable)
    if kept.state != state:
        kept.items = list((await proposing.undecided(brain, Matter.CORRECTION)).values())
        kept.state = state
    found = defaultdict[str, list[Correction]](list)
    ours = [item for item in kept.items if not set(paths).isdisjoint(item.subject["paths"])]
    for item, lines in await _live(brain, ours):
        about = item.subject
        shown = {name: about[name] for name in ("source", "event", "quote")}
        shown |= {"id": item.id, "now": str(News(**about["news"])), "private": about["is_private"]}
        for path, statement in lines.values():
            found[path].append(Correction(**shown, line=statement.text))
    return found
