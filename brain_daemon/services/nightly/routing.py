"""Add each of the day's jots to the note that it is about, or flag it."""

from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from brain_daemon.core import places, routing
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import Kind, NewEvent
from brain_daemon.core.proposals import Matter, Proposal
from brain_daemon.core.routing import Candidate, Route
from brain_daemon.core.wording import written
from brain_daemon.core.world.statements import JOTTED, plain
from brain_daemon.services import editing, hearing, ledger, privacy, proposing
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.nightly import amending, jots, stated
from brain_daemon.services.nightly.amending import LineEdit
from brain_daemon.services.nightly.jots import Jot
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, notes, proposals, search, statements

_CANDIDATES = 30
# A memo or a synced note may arrive well after it was made.
_OVERLAP = timedelta(1)


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    await hearing.require_current(brain, progress)
    last = await brain.journal.log.read(event_log.latest, Kind.JOB_RAN, "route")
    start = min(datetime.fromisoformat(last.ts), brain.clock()) if last else brain.clock()
    handled = {amendment.id for amendment in await brain.journal.read(statements.amendments)}
    handled.update(await brain.journal.read(proposals.ever_made, Matter.UNROUTED))
    new = [jot for jot in await jots.since(brain, start - _OVERLAP) if jot.id not in handled]
    routed, flagged, veil = [], [], await privacy.veil(brain)
    for done, jot in enumerate(new):
        progress("Routing jots", done, len(new))
        is_news = routing.is_news(jot.text)
        if not (jot.is_meant or is_news or routing.links(jot.text)):
            continue
        route = await _route(brain, jot)
        would_leak = jot.is_private and not veil.hides_path(route.sure or "")
        if route.is_there_already:
            continue
        if route.sure and not would_leak:
            await brain.journal.commit(*_added(jot, route.sure, is_unasked=True))
            routed.append({"id": jot.id, "text": jot.text, "note": route.sure})
        elif (route.sure or is_news) and (route.possible or jot.is_meant):
            await brain.journal.commit(proposing.proposed(_flag(jot, route)))
            flagged.append({"id": jot.id, "text": jot.text, "possible": route.possible})
    await editing.flush(brain)
    return {
        "jots": len(new),
        "routed": routed,
        "flagged": flagged,
        "notices": editing.not_made(brain),
    }


async def _route(brain: Brain, jot: Jot) -> Route:
    ageing = ledger.ageing(brain, brain.today())
    result = await brain.journal.read(
        search.search, search.Search(plain(jot.text), _CANDIDATES, ageing), None
    )
    found = {one.note.path: one.note for one in result.found}
    for link in routing.links(jot.text):
        found |= {note.path: note for note in await brain.index.read(notes.linked_as, link)}
    candidates = [
        Candidate(
            path,
            [note.title, PurePosixPath(path).stem, *note.aliases],
            await off_loop(stated.text_of, brain, path),
        )
        for path, note in found.items()
        if places.is_the_owners_to_keep(path)
        and not note.capture_id
        and not jots.is_a_daily_note(path)
    ]
    return await off_loop(routing.route, jot.text, jot.day, [one for one in candidates if one.text])


def _added(jot: Jot, path: str, *, is_unasked: bool) -> list[NewEvent]:
    edit = LineEdit(path, f"- {jot.day}: {written(jot.text)} *(brain: {JOTTED})*")
    about = {"is_unasked": is_unasked, "is_private": jot.is_private}
    return amending.amended(jot.id, amending.JOT, f'added "{jot.text}"', [edit], about)


def _flag(jot: Jot, route: Route) -> Proposal:
    why = f"It may be about: {', '.join(route.possible)}" if route.possible else "No note fits it"
    if route.sure:
        why = f"It is private, and {route.sure} is not"
    return Proposal(
        jot.id,
        Matter.UNROUTED,
        f'Which note is "{jot.text}" about?',
        [f"From {jot.origin}, {jot.day}", why],
        subject={
            "jot": jot._asdict(),
            "paths": [route.sure] if route.sure else route.possible,
            "is_private": jot.is_private,
        },
    )


async def approve(choice: Choice) -> list[NewEvent]:
    brain, about = choice.brain, choice.proposal.subject
    named = [choice.wording.strip("[] ")] if choice.wording else about["paths"]
    if len(named) != 1:
        raise UsageError("Say which note it is about: --as NOTE")
    found = [note.path for note in await brain.index.read(notes.linked_as, named[0])]
    if len(found) != 1:
        raise BrainError(f"{named[0]} names {len(found)} notes. Give a path in the vault.")
    if places.never_counts(found[0]) or found[0] in places.LISTS:
        raise BrainError(f"{found[0]} is one of the brain's own files. Name a note.")
    choice.said = f"Added to {found[0]}. To take it back: brainctl undo {choice.proposal.id}"
    return _added(Jot(**about["jot"]), found[0], is_unasked=False)
