"""A stale fact as a review item: shown beside its lines in recall, and written in on approval."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.world import rewriting
from brain_daemon.core.world.finding import Finding, News
from brain_daemon.core.world.statements import Statement
from brain_daemon.services import proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.nightly import amending, stated
from brain_daemon.services.nightly.amending import LineEdit
from brain_daemon.services.nightly.stated import Stated
from brain_daemon.services.proposing import Choice
from brain_daemon.store import notes, proposals, source_search, statements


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
            "wordings": sorted({line.wording for line in stale.lines}),
            "is_private": stale.is_private,
        },
        weight=1 + stale.finding.is_certain,
    )


def line_edits(item: Proposal, lines: Sequence[Stated]) -> list[LineEdit]:
    about, news = item.subject, News(**item.subject["news"])
    edits: dict[tuple[str, str, str], LineEdit] = {}
    # From the right, so that two in one line do not move each other's place.
    for line in sorted(lines, key=lambda line: -line.matter.statement.start):
        old, _, _, heading = statement = line.matter.statement
        so_far = edits[line.path, heading, old].new if (line.path, heading, old) in edits else old
        matter = replace(line.matter, statement=statement._replace(line=so_far))
        new = rewriting.corrected(matter, news, about["source"])
        edits[line.path, heading, old] = LineEdit(line.path, new, old, heading)
    return list(edits.values())


def applied(item: Proposal, lines: Sequence[Stated], *, is_unasked: bool) -> list[NewEvent]:
    about, news = item.subject, News(**item.subject["news"])
    kept = {name: about[name] for name in ("wordings", "events", "news", "is_private")}
    summary = f"{news}, by {about['source']}"
    return amending.amended(
        item.id,
        amending.CORRECTION,
        summary,
        line_edits(item, lines),
        kept | {"is_unasked": is_unasked},
    )


async def _places(brain: Brain, items: Collection[Proposal]) -> set[str] | None:
    """None for the whole vault, when one of their notes is no longer where it was."""
    paths = {path for item in items for path in item.subject["paths"]}
    return paths if paths <= set(await brain.index.read(notes.known_among, paths)) else None


async def still_there(brain: Brain, item: Proposal) -> list[Stated]:
    every = await stated.current(brain, await _places(brain, [item]))
    return [line for line in every if line.key in item.subject["keys"]]


async def approve(choice: Choice) -> list[NewEvent]:
    if not (lines := await still_there(choice.brain, choice.proposal)):
        raise BrainError(
            "The line has changed since, so there is nothing to correct. Reject the item."
        )
    edited = ", ".join(dict.fromkeys(line.path for line in lines))
    choice.said = f"Corrected {edited}. To take it back: brainctl undo {choice.proposal.id}"
    return applied(choice.proposal, lines, is_unasked=False)


async def _live(
    brain: Brain, items: Collection[Proposal]
) -> list[tuple[Proposal, list[tuple[str, Statement]]]]:
    """Each with its statements that the notes still hold. None whose source has gone."""
    if not items:
        return []
    held = defaultdict[str, list[tuple[str, Statement]]](list)
    for note in await stated.notes_with_statements(brain, await _places(brain, items)):
        for one in note.statements:
            held[one.key(note.title)].append((note.path, one))
    events = await brain.journal.read(source_search.current, [i.subject["event"] for i in items])
    return [
        (item, lines)
        for item in items
        if (lines := [line for key in dict.fromkeys(item.subject["keys"]) for line in held[key]])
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

    def has(self, wording: str, news: News | None) -> bool:
        """The same new day or sum, though from another source."""
        return any(ours == wording and refused.agrees_with(news) for ours, refused in self.values)


async def refusals(brain: Brain) -> Refusals:
    found = Refusals()
    undone = [a for a in await brain.journal.read(statements.amendments) if a.is_undone]
    rejected = await brain.journal.read(proposals.rejected, Matter.CORRECTION)
    for about in [*(a.payload for a in undone), *(item.subject for item in rejected)]:
        for wording in about.get("wordings", ()):
            found.events[wording].update(about["events"])
            if any((news := News(**about["news"]))[1:]):
                found.values.add((wording, news))
    return found


class Correction(Data):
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
    """It costs recall nothing while there are none."""
    kept, state = brain.state(_Open), (brain.index.generation, brain.journal.last_notable)
    if kept.state != state:
        kept.items = list((await proposing.undecided(brain, Matter.CORRECTION)).values())
        kept.state = state
    found = defaultdict[str, list[Correction]](list)
    if not kept.items:
        return found
    keys = {
        s.key(n.title)
        for n in await stated.notes_with_statements(brain, paths)
        for s in n.statements
    }
    ours = [item for item in kept.items if not keys.isdisjoint(item.subject["keys"])]
    for item, lines in await _live(brain, ours):
        about = item.subject
        shown = {name: about[name] for name in ("source", "event", "quote")}
        shown |= {"id": item.id, "now": str(News(**about["news"])), "private": about["is_private"]}
        for path, statement in lines:
            found[path].append(Correction(**shown, line=statement.text))
    return found
