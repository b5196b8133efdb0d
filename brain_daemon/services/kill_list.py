"""The kill list: the owner's commands, and keeping the log and `KILL_LIST.md` in agreement."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Self

from pydantic import Field

from brain_daemon import files
from brain_daemon.core import expressions, kill_entries
from brain_daemon.core.data import Data
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError, UnreadableError, UsageError
from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.kill_writing import with_kill
from brain_daemon.core.kills import Kill, edits_as_events, one_for_each_belief
from brain_daemon.core.places import KILL_LIST
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import claim_id, normalise_claim, one_line
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.operation import (
    OWNER_ONLY,
    Call,
    Line,
    Operation,
    Request,
)
from brain_daemon.services.oversight import rule_faults
from brain_daemon.services.signals import Topic
from brain_daemon.vault import template

SUBJECT = "kill list"
_MIN_ID_PREFIX = 6


@dataclass
class KillFile:
    signature: tuple[int, ...] | None = None  # Of the version that was last taken in.
    faults: list[str] = field(default_factory=list)
    silent_on_rule: set[str] = field(default_factory=set)  # The ids of such entries.


class Disproof(Data):
    id: str
    claim: str
    why: str
    date: str
    cost: float | None
    revive_if: str | None
    rule: str | None

    @classmethod
    def of(cls, kill: Kill) -> Self:
        return cls.model_validate(kill, from_attributes=True)


async def in_force(brain: Brain) -> list[Kill]:
    """The kills as of now, a hand edit of a moment ago included. They hold if the file is away."""
    async with brain.locks[SUBJECT]:
        await _reconcile(brain)
    return brain.journal.kills.in_force


def is_gone_from_file(brain: Brain, kill: Kill) -> bool:
    """Its entry, or only its rule."""
    return kill.vanished or (bool(kill.rule) and kill.id in brain.state(KillFile).silent_on_rule)


async def _reconcile(brain: Brain) -> None:
    book, seen = brain.journal.kills, brain.state(KillFile)
    path, may_write = brain.vault.root / KILL_LIST, not brain.journal.read_only
    with brain.reporting(SUBJECT):
        for kill in [kill for kill in book.all.values() if kill.unwritten and may_write]:
            await _write(brain, path, kill)
        signature = await off_loop(files.signature, path)
        if signature == seen.signature:
            return
        data = await off_loop(brain.vault.bytes_of, KILL_LIST)
        entries, faults = await off_loop(_entries, data or b"")
        listed = one_for_each_belief(entries)
        if may_write and await brain.journal.commit(*edits_as_events(book, listed, brain.today())):
            brain.signals.announce(Topic.KILLS)
        seen.silent_on_rule = {entry.id for entry in listed.values() if not entry.states_rule}
        seen.signature = signature
        seen.faults = [f"{KILL_LIST}, {fault}" for fault in faults]


def _entries(data: bytes) -> tuple[list[kill_entries.Entry], list[str]]:
    try:
        text = decode(data).text
    except UnreadableError as error:
        raise UnreadableError(
            f"{KILL_LIST} cannot be read: {error}. Its last state holds."
        ) from error
    entries = kill_entries.parse(text)
    return entries, [fault for entry in entries for fault in entry.problems]


async def _write(brain: Brain, path: Path, kill: Kill) -> None:
    """The command is already in the log, so after a crash this is simply done again."""
    old = await off_loop(brain.vault.bytes_of, KILL_LIST)
    saved = decode(template.blank(KILL_LIST) if old is None else old)
    new = saved.encode(await off_loop(with_kill, saved.raw, kill))
    if old is None:
        await off_loop(files.create, path, new)
    elif new != old:
        if not new.startswith(old):
            kept = set(decode(new).text.split("\n"))
            replaced = [line for line in saved.text.split("\n") if line not in kept]
            edit = {"path": KILL_LIST, "replaced_lines": replaced}
            await brain.journal.commit(NewEvent(Kind.FILE_EDITED, edit))
        await off_loop(lambda: files.replace(path, new, expected=old))
    await brain.journal.commit(NewEvent(Kind.KILL_LISTED, {"id": kill.id}))


class KillRequest(Request):
    claim: Line
    why: Line | None = None  # Only an amendment can do without.
    cost: float | None = Field(None, ge=0, lt=1e12, allow_inf_nan=False)
    rule: Line | None = None
    revive_if: Line | None = None
    watch: list[Line] = Field([], max_length=100)


class ListedKill(Disproof):
    watch: list[str]
    like: list[str]
    unlike: list[str]


class KillReply(ListedKill):
    changed: bool
    notices: list[str]


async def _kill(call: Call, request: KillRequest) -> KillReply:
    brain = call.brain
    reply = await kill(brain, request)
    written = [brain.journal.kills.all[reply.id]]
    reply.notices += await rule_faults.of(brain, written)
    return reply


async def restore(brain: Brain, kill_id: str) -> None:
    """Write an entry, or its rule, back into the file."""
    async with brain.locks[SUBJECT]:
        await _command(brain, Kind.KILL_SET, brain.journal.kills.all[kill_id].terms)


async def kill(brain: Brain, request: KillRequest, day: str | None = None) -> KillReply:
    """`day` is when it was killed, if that was not today."""
    day = day or brain.today()
    claim, _ = kill_entries.read_title(redacted(request.claim))
    if not normalise_claim(claim):
        raise UsageError("claim: it has no words")
    rule = kill_entries.read_rule(request.rule or "")
    try:
        if rule:
            expressions.parse_rule(rule)
    except UsageError as error:
        raise UsageError(f"rule: {error}") from error
    given = {
        "why": request.why and one_line(redacted(request.why)),
        "cost": None if request.cost is None else round(request.cost, 2),
        "revive_if": request.revive_if and one_line(redacted(request.revive_if)),
    }
    async with brain.locks[SUBJECT]:
        await _reconcile(brain)
        known = brain.journal.kills.all.get(claim_id(claim))
        if request.why is None and (known is None or known.revived):
            raise UsageError("why: a new kill needs its reason. Give it with --why.")
        is_name = kill_entries.is_name(request.claim)
        base = known or Kill(claim_id(claim), claim, is_name, "", day, None, None, None)
        new = replace(
            base,
            date=day if base.revived else base.date,
            rule=rule if request.rule else base.rule,
            watch=kill_entries.read_watched([*base.watch, *map(redacted, request.watch)]),
            **{name: value for name, value in given.items() if value is not None},  # type: ignore[arg-type]
        )
        changed = new != known or new.revived is not None or is_gone_from_file(brain, new)
        if changed:
            await _command(brain, Kind.KILL_SET, new.terms)
    return _reply(brain, new, changed=changed)


async def amend(brain: Brain, kill_id: str, change: Callable[[Kill], Kill]) -> KillReply:
    """Change an entry that is in force."""
    async with brain.locks[SUBJECT]:
        await _reconcile(brain)
        known = brain.journal.kills.all[kill_id]
        if known.revived:
            raise BrainError(f'"{known.claim}" has been revived.')
        if (new := change(known)) != known:
            await _command(brain, Kind.KILL_SET, new.terms)
    return _reply(brain, new, changed=new != known)


class ReviveRequest(Request):
    claim: Line
    why: Line | None = None


async def revive(call: Call, request: ReviveRequest) -> KillReply:
    brain = call.brain
    async with brain.locks[SUBJECT]:
        await _reconcile(brain)
        kill = named(list(brain.journal.kills.all.values()), request.claim)
        if kill.revived is None:
            note = ", ".join(filter(None, [brain.today(), one_line(redacted(request.why or ""))]))
            await _command(brain, Kind.KILL_REVIVED, {"id": kill.id, "note": note})
    return _reply(brain, kill, changed=kill.revived is None)


async def _command(brain: Brain, kind: Kind, payload: dict[str, object]) -> None:
    await brain.journal.commit(NewEvent(kind, payload, Channel.OWNER))
    brain.signals.announce(Topic.KILLS)
    await _reconcile(brain)


def _reply(brain: Brain, kill: Kill, *, changed: bool) -> KillReply:
    problem = brain.problems.get(SUBJECT)
    notices = [f"This holds, but {KILL_LIST} does not show it yet. {problem}"] if problem else []
    return KillReply(**dict(ListedKill.of(kill)), changed=changed, notices=notices)


def named(kills: list[Kill], wanted: str, *, by_a_part: bool = False) -> Kill:
    """Return a kill by its claim or its id. A revival takes no part of a claim: it lifts a rule."""
    exact = claim_id(kill_entries.read_title(wanted)[0])
    by_prefix = len(wanted) >= _MIN_ID_PREFIX
    found = [
        kill for kill in kills if kill.id == exact or (by_prefix and kill.id.startswith(wanted))
    ]
    if len(found) == 1:
        return found[0]
    claims = [kill.claim for kill in kills if kill.revived is None]
    close = [claim for claim in claims if normalise_claim(wanted) in normalise_claim(claim)]
    if by_a_part and len(close) == 1 and normalise_claim(wanted):
        return next(kill for kill in kills if kill.claim == close[0])
    if by_a_part and len(close) > 1:
        raise BrainError(f'"{wanted}" fits several killed beliefs: {"; ".join(close[:5])}.')
    close = close or get_close_matches(wanted, claims, 1, 0.4)
    hint = f'Did you mean "{close[0]}"?' if close else "`brainctl kills` lists them."
    raise BrainError(f'No killed belief reads "{wanted}". {hint}')


class KillsReply(Data):
    kills: list[ListedKill]


async def _kills(call: Call, _: Request) -> KillsReply:
    return KillsReply(kills=[ListedKill.of(kill) for kill in await in_force(call.brain)])


KILL = Operation("kill", KillRequest, KillReply, OWNER_ONLY, _kill)
REVIVE = Operation("revive", ReviveRequest, KillReply, OWNER_ONLY, revive)
KILLS = Operation("kills", Request, KillsReply, OWNER_ONLY, _kills)
