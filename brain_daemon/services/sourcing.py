"""Turn a source's items into events. What is logged already is left, and what changed replaced."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.events import Channel, NewEvent, timestamp
from brain_daemon.core.words import fold, text_hash
from brain_daemon.services import filing, transcribing
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress
from brain_daemon.settings.schema import SourceSettings
from brain_daemon.sources import item_stream, versions
from brain_daemon.sources.document import Origin
from brain_daemon.sources.item_stream import Row
from brain_daemon.store import event_log

SILENCE_SECONDS = 300
_WORTH_A_NOTE_CHARS = 200
# The same message may come by either way, and is then one event.
_FAMILIES = {"imap": "mail"}


@dataclass
class Reading:
    """One run of one reader."""

    brain: Brain
    name: str
    kind: str
    progress: Progress
    settings: SourceSettings | None = None  # None for a file, which may have come from anyone.
    read: int = 0
    added: int = 0
    newest: str | None = None  # Of those that are not in the future.
    faults: list[str] = field(default_factory=list)  # Of parts that were passed over.
    _site: str | None = None

    async def run(
        self, location: str | Path, options: Row, cursor: Row, origin: Origin | None = None
    ) -> Row:
        """Returns the cursor for the next run."""
        self._site = _site_of(origin.url) if origin else None
        if self.kind == "voice":
            options = options | await transcribing.model_options(self.brain, self.progress)
        source: Row = {"location": str(location), "options": options, "cursor": cursor}
        source |= {"url": origin.url, "media_type": origin.media_type} if origin else {}
        request = {
            "kind": self.kind,
            "source": source,
            "zone": getattr(self.brain.zone, "key", None),
            "now": timestamp(self.brain.clock()),
        }
        ending = await item_stream.stream(request, self._take, SILENCE_SECONDS)
        self.faults += ending["faults"]
        return dict(ending["cursor"])

    async def _take(self, rows: list[Row]) -> None:
        # Notes first: making one again is harmless, and a logged item is never looked at again.
        if self.settings and self.settings.distil:
            wholes = {row["key"]: row["whole"] for row in rows}
            for event in await self._news(rows):
                whole = wholes[event.payload["item"]["key"]]
                text = event.payload.get("text", "") if whole is None else whole
                await self._distil(event.payload, text, self.settings)
        async with self.brain.locks["sourcing"]:
            events = await self._news(rows)
            await self.brain.journal.commit(*events)
        now = timestamp(self.brain.clock())
        times = [self.newest, *(row["ts"] for row in rows if row["ts"] and row["ts"] <= now)]
        times += [now for event in events if event.ts is None]
        self.newest = max(filter(None, times), default=None)
        self.read, self.added = self.read + len(rows), self.added + len(events)
        self.progress(f"Reading {self.name}", self.read, self.read)

    async def _news(self, rows: list[Row]) -> list[NewEvent]:
        family = _FAMILIES.get(self.kind, self.kind)
        latest = {row["key"]: row for row in rows}
        for row in rows:  # Of two copies, the one that is vouched for.
            if row["is_own"] and row["payload"] == latest[row["key"]]["payload"]:
                latest[row["key"]] = row
        known = await self.brain.journal.log.read(
            event_log.versions, Channel.SOURCE, family, latest
        )
        events = []
        for key, row in latest.items():
            payload, (count, last) = self._payload(row), known.get(key, (0, {}))
            if versions.replaces(payload, last, self.brain.settings.sources):
                about = (family, f"{key}:{count}", row["actor"], row["ts"])
                events.append(NewEvent(row["type"], payload, Channel.SOURCE, *about))
        return events

    def _payload(self, row: Row) -> dict[str, Any]:
        stated = self.settings.private if self.settings else None
        options = self.settings.options if self.settings else {}
        # A later export of a chat may have another name, or more people in it.
        said = {name: value for name, value in row["payload"].items() if name != "chat"}
        item = {
            "key": row["key"],
            "digest": text_hash(json.dumps([said, row["actor"]], sort_keys=True))[:16],
            "revision": row["revision"],
            "via": self.name,
            "is_configured": self.settings is not None,
            "is_own": row["is_own"] and self.settings is not None,
            # What the config said of who the owner is, on which `is_own` rests.
            "owner": text_hash(json.dumps([options.get("me"), options.get("own")]))[:8],
        }
        is_private = row["is_personal"] if stated is None else stated
        is_private = is_private or row["payload"].get("private") is True
        return {**row["payload"], "private": is_private, "item": item}

    async def _distil(self, payload: Row, text: str, settings: SourceSettings) -> None:
        title, url = payload["summary"], payload.get("url")
        said = fold(f"{title}\n{text}")
        is_chosen = settings.distil is True or any(fold(w) in said for w in settings.distil or [])
        if not is_chosen or len(text) < _WORTH_A_NOTE_CHARS:
            return
        # Evidence is weighed by its address, so a feed cannot speak under another site's name.
        is_from_there = self._site is not None and _site_of(url) == self._site
        origin = Origin(f"{self.name}.md", url if is_from_there else self._site, "text/markdown")
        link = f"\n\n{url}" if isinstance(url, str) and not is_from_there else ""
        data = f"# {title[:200]}\n\n{text}{link}".encode()
        try:
            document = await filing.read(self.brain, data, origin)
        except UnreadableError as error:
            self.faults.append(f"no note was made of {title[:60]}: {error}")
            return
        if not isinstance(document, list):
            await filing.file_note(
                self.brain, data, origin, document, settings.domain, is_private=payload["private"]
            )
            self.progress(f"Distilling {self.name}", self.read, self.read)


def _site_of(url: object) -> str | None:
    try:
        address = urlsplit(str(url))
    except ValueError:
        return None
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}/"
