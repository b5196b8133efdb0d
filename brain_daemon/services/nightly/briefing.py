"""The morning briefing, as `brainctl brief` and as `live/NOW.md`."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from brain_daemon.core import places
from brain_daemon.core.briefing import sections
from brain_daemon.core.data import Data
from brain_daemon.core.events import Kind, timestamp
from brain_daemon.core.markdown import PAGE_MARK
from brain_daemon.core.places import NOW_PAGE
from brain_daemon.core.privacy import Veil
from brain_daemon.core.proposals import HEADINGS, Matter
from brain_daemon.core.wording import wikilink, written
from brain_daemon.core.world.finding import News
from brain_daemon.services import (
    editing,
    hearing,
    inbox,
    indexing,
    ledger,
    pages,
    privacy,
    proposing,
    sources,
)
from brain_daemon.services.brain import Brain
from brain_daemon.services.health import history
from brain_daemon.services.nightly import agenda, corrections
from brain_daemon.services.nightly.agenda import Entry
from brain_daemon.services.nightly.amending import AmendmentRow
from brain_daemon.services.nightly.exam import SittingRow
from brain_daemon.services.operation import OWNER_ONLY, Call, Operation, Request
from brain_daemon.services.signals import Progress
from brain_daemon.store import event_log, notes, statements, verdicts

_A_DAY = timedelta(1)
# Longer, so that a weekend away does not hide an edit that was made unasked.
_EDITS_LISTED_FOR = timedelta(3)
_SHOWN = 8


class Applied(AmendmentRow):
    undo: str
    private: bool


class BotDay(Data):
    bot: str
    trades: int
    vetoed: int
    blocked: int
    resolved: int
    pnl: float


class Briefing(Data):
    date: str
    calendar: list[Entry]
    applied: list[Applied]
    behind: list[Entry]
    changed: list[Entry]
    notes_changed: int
    decayed: list[Entry]
    beliefs_decayed: int
    due: list[Entry]
    flags: list[Entry]
    more_flags: int
    bots: list[BotDay]
    waiting: dict[str, int]
    truth: dict[str, Any] | None
    exam: SittingRow | None
    warnings: list[str]
    page: str = NOW_PAGE


async def _gather(brain: Brain) -> Briefing:
    veil, now = await privacy.veil(brain), brain.clock()
    await corrections.drop_moot(brain)
    queue, still = await proposing.queue(brain), await agenda.still_open(brain, veil)
    changed = await brain.index.read(notes.changed_since, (now - _A_DAY).timestamp())
    changed = [note for note in changed if places.is_the_owners_to_keep(note.path)]
    decayed = [b for b in await ledger.weighed(brain) if b.is_valid and b.is_decayed]
    in_use = sorted((b for b in decayed if b.in_use), key=lambda belief: belief.posterior.trust)
    truth = await brain.journal.log.read(event_log.latest, Kind.TRUTH_CHECKED)
    exam = await brain.journal.log.read(event_log.latest, Kind.EXAM_SAT)
    return Briefing(
        date=brain.today(),
        calendar=await agenda.calendar(brain),
        applied=await _applied(brain, veil, now),
        # Without the stale line itself, which would read as an open flag.
        behind=[
            Entry(
                text=f"{News(**item.subject['news'])}, by {item.subject['source']} "
                f"(brainctl review approve {item.id})",
                path=item.subject["paths"][0],
                private=veil.hides_proposal(item),
            )
            for item in queue.waiting
            if item.kind == Matter.CORRECTION
        ][:_SHOWN],
        changed=[
            Entry(text="", path=n.path, private=veil.hides_path(n.path)) for n in changed[:_SHOWN]
        ],
        notes_changed=len(changed),
        decayed=[
            Entry(text=f"{b.text} (trust {b.posterior.trust:.2f})", private=b.id in veil.claims)
            for b in in_use[:_SHOWN]
        ],
        beliefs_decayed=len(decayed),
        due=still.due,
        flags=still.flags,
        more_flags=still.more,
        bots=[await _bot_day(brain, bot, now) for bot in brain.settings.bots],
        waiting=Counter(HEADINGS[item.kind].title for item in queue.waiting),
        truth=truth and {"ts": truth.ts, **truth.payload},
        exam=exam and SittingRow.of(exam),
        warnings=[
            f"The source {row.name}: {row.state}"
            for row in await sources.rows(brain)
            if row.state != "ok"
        ]
        + [
            f"Health is {day.verdict}. See `brainctl health`."
            for day in await history.snapshots(brain, 1)
            if day.verdict in ("degraded", "unhealthy")
        ],
    )


async def _applied(brain: Brain, veil: Veil, now: datetime) -> list[Applied]:
    made = await brain.journal.read(statements.amendments, timestamp(now - _EDITS_LISTED_FOR))
    return [
        Applied(
            **dict(row),
            undo=f"brainctl undo {row.id}",
            private=one.payload["is_private"] or any(map(veil.hides_path, row.notes)),
        )
        for one in made
        if (row := AmendmentRow.of(one)).unasked and not row.undone
    ]


async def _bot_day(brain: Brain, bot: str, now: datetime) -> BotDay:
    groups = await brain.journal.read(verdicts.groups, bot, timestamp(now - _A_DAY))
    vetoes = [group for group in groups if group.verdict == "veto"]
    return BotDay(
        bot=bot,
        trades=sum(group.trades for group in groups),
        vetoed=sum(group.trades for group in vetoes),
        blocked=sum(group.trades for group in vetoes if group.is_live and not group.is_late),
        resolved=sum(group.trades for group in groups if group.ended is not None),
        pnl=round(sum(group.pnl.total for group in groups), 2),
    )


def _page(briefing: Briefing, veil: Veil) -> Iterator[str]:
    yield f"# Now, {briefing.date}"
    shown = sections(briefing.model_dump(), written, wikilink, with_private=not veil.is_drawn)
    for title, lines in shown:
        yield f"\n## {title}\n"
        yield from (f"- {line}" for line in lines)


@dataclass
class _Written:
    state: object = None


@dataclass
class _Gathered:
    state: object = None
    briefing: Briefing | None = None


def _state(brain: Brain) -> object:
    return (
        brain.journal.last_event,
        brain.state(indexing.Scans).version,
        brain.today(),
        brain.settings,
    )


async def _gather_and_keep(brain: Brain) -> Briefing:
    kept, state = brain.state(_Gathered), _state(brain)
    kept.briefing, kept.state = await _gather(brain), state
    return kept.briefing


async def write(brain: Brain) -> Briefing:
    async with brain.locks["briefing"]:
        state, briefing = _state(brain), await _gather_and_keep(brain)
        with brain.reporting("briefing page"):
            await pages.write(brain, NOW_PAGE, lambda veil: "\n".join(_page(briefing, veil)))
            brain.state(_Written).state = state
    return briefing


async def refresh(brain: Brain) -> None:
    """Once there is a page of ours, it must not go on showing what has been settled."""
    if brain.state(_Written).state != _state(brain) and indexing.is_whole(brain):
        with brain.reporting("briefing"):
            if (await editing.read(brain, NOW_PAGE) or b"").startswith(PAGE_MARK.encode()):
                await write(brain)


async def _up_to_date(brain: Brain, progress: Progress) -> Briefing:
    with brain.reporting("inbox"):
        await inbox.drain(brain, progress)
    await sources.run_due(brain, progress)
    await hearing.require_current(brain, progress)
    return await write(brain)


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    return {"page": (await _up_to_date(brain, progress)).page}


async def _brief(call: Call, _: Request) -> Briefing:
    return await _up_to_date(call.brain, call.progress)


class LastRequest(Request):
    fresh: bool = False


class LastReply(Data):
    briefing: Briefing | None
    is_current: bool


async def _last(call: Call, request: LastRequest) -> LastReply:
    """It reads no source and writes no page. Unless it is to be `fresh`, it does no work at all."""
    brain, kept = call.brain, call.brain.state(_Gathered)
    if request.fresh:
        await hearing.ensure_current(brain, call.progress)
        async with brain.locks["briefing"]:
            if kept.state != _state(brain):
                await _gather_and_keep(brain)
    return LastReply(
        briefing=kept.briefing, is_current=request.fresh or kept.state == _state(brain)
    )


LAST = Operation("last_briefing", LastRequest, LastReply, OWNER_ONLY, _last)
BRIEF = Operation("brief", Request, Briefing, OWNER_ONLY, _brief)
