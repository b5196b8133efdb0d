"""Fetch the source material that may bear on a statement, and compare the two by code."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from brain_daemon.core.events import Event, timestamp
from brain_daemon.core.world import checking, material
from brain_daemon.core.world.checking import Check
from brain_daemon.core.world.material import CALENDAR, MESSAGE, TRANSACTION, Material
from brain_daemon.models import leaning
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.nightly.stated import Stated
from brain_daemon.store import event_log, source_search

_KEPT = 3000
_REPLIES = 3
_REPLIED_WITHIN = timedelta(days=4)
_RETURNED_WITHIN = timedelta(days=14)


@dataclass
class Gatherer:
    """For one run, in which many statements meet the same material."""

    brain: Brain
    _read: dict[int, Material] = field(default_factory=dict)
    _replies: dict[int, list[int]] = field(default_factory=dict)

    async def check(self, stated: Stated, ignored: Collection[int] = ()) -> Check:
        matter, since = stated.matter, datetime.fromisoformat(stated.since)
        day = matter.days[0].dates[0].isoformat() if matter.days else self.brain.today()
        # A bank gives no time of day, and a note may be dated in another zone.
        ids = await self.brain.journal.read(
            source_search.about, *matter.search_words, timestamp(since - timedelta(hours=12)), day
        )
        if not ids:
            return Check(None, [], [])
        found = await self.materials(ids)
        replies = [reply for one in found for reply in await self._after(one)]
        if replies := list(set(replies) - set(ids)):
            found += await self.materials(
                await self.brain.journal.read(source_search.current, replies)
            )
        kept = [one for one in found if one.id not in ignored and not one.fields.get("undated")]
        return await off_loop(checking.check, matter, kept, since, leaning.weights())

    async def materials(self, ids: Collection[int]) -> list[Material]:
        if len(self._read) > _KEPT:
            self._read, self._replies = {}, {}
        if new := [event_id for event_id in ids if event_id not in self._read]:
            events = await self.brain.journal.log.read(event_log.by_ids, new)
            earlier = await self._earlier([e.id for e in events.values() if e.type == CALENDAR])
            for event in events.values():
                self._read[event.id] = material.of_an_event(
                    event, earlier[event.id], self.brain.zone, self.brain.settings.own_names
                )
        return [self._read[event_id] for event_id in ids]

    async def _earlier(self, ids: list[int]) -> defaultdict[int, list[Event]]:
        found = defaultdict[int, list[Event]](list)
        if ids and (pairs := await self.brain.journal.read(source_search.earlier_versions, ids)):
            events = await self.brain.journal.log.read(event_log.by_ids, [old for _, old in pairs])
            for event_id, old in pairs:
                found[event_id].append(events[old])
        return found

    async def _after(self, one: Material) -> list[int]:
        """A "yes, fine", or a payment's return, may have none of the statement's words."""
        if one.id not in self._replies and one.kind == MESSAGE:
            until = timestamp(one.at + _REPLIED_WITHIN)
            self._replies[one.id] = await self.brain.journal.log.read(
                event_log.next_in_the_chat, one.id, until, _REPLIES
            )
        elif one.id not in self._replies and one.kind == TRANSACTION:
            self._replies[one.id] = await self.brain.journal.log.read(
                event_log.opposite_payments, one.id, timestamp(one.at + _RETURNED_WITHIN)
            )
        return self._replies.get(one.id, [])
