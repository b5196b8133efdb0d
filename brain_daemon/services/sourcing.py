"""Turn a source's items into events. What is logged already is left, and what changed replaced."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain_daemon.core.events import Channel, NewEvent, timestamp
from brain_daemon.core.words import fold, text_hash
from brain_daemon.services import filing, transcribing
from brain_daemon.services.brain import Brain
from brain_daemon.services.signals import Progress
from brain_daemon.settings.schema import SourceSettings
from brain_daemon.sources import item_stream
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

    async def run(
        self, location: str | Path, options: Row, cursor: Row, origin: Origin | None = None
    ) -> Row:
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
        return await item_stream.stream(request, self._take, SILENCE_SECONDS)

    async def _take(self, rows: list[Row]) -> None:
        # Notes first: making one again is harmless, and a logged item is never looked at again.
        if self.settings and self.settings.distil:
            for event in await self._news(rows):
                await self._distil(event.payload, self.settings)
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
        family, latest = _FAMILIES.get(self.kind, self.kind), {row["key"]: row for row in rows}
        known = await self.brain.journal.log.read(
            event_log.versions, Channel.SOURCE, family, latest
        )
        events = []
        for key, row in latest.items():
            payload, (count, last) = self._payload(row), known.get(key, (0, {}))
            if _replaces(payload, last):
                about = (family, f"{key}:{count}", row["actor"], row["ts"])
                events.append(NewEvent(row["type"], payload, Channel.SOURCE, *about))
        return events

    def _payload(self, row: Row) -> dict[str, Any]:
        stated = self.settings.private if self.settings else None
        item = {
            "key": row["key"],
            "digest": text_hash(json.dumps(row["payload"], sort_keys=True))[:16],
            "via": self.name,
            "is_configured": self.settings is not None,
            "is_own": row["is_own"] and self.settings is not None,
        }
        is_private = row["is_personal"] if stated is None else stated
        return {**row["payload"], "private": is_private, "item": item}

    async def _distil(self, payload: Row, settings: SourceSettings) -> None:
        title, text, url = payload["summary"], payload.get("text", ""), payload.get("url")
        said = fold(f"{title}\n{text}")
        is_chosen = settings.distil is True or any(fold(w) in said for w in settings.distil or [])
        if not is_chosen or len(text) < _WORTH_A_NOTE_CHARS:
            return
        is_on_the_web = isinstance(url, str) and url.startswith(("http://", "https://"))
        origin = Origin(f"{self.name}.md", url if is_on_the_web else None, "text/markdown")
        data = f"# {title[:200]}\n\n{text}".encode()
        document = await filing.read(self.brain, data, origin)
        if not isinstance(document, list):
            await filing.file_note(
                self.brain, data, origin, document, settings.domain, is_private=payload["private"]
            )
            self.progress(f"Distilling {self.name}", self.read, self.read)


def _replaces(payload: Row, last: Row) -> bool:
    """Two sources that hold one thing do not take turns at replacing it."""
    if "item" not in last:
        return not last  # It was redacted, and must not come back.
    old, new = last["item"], payload["item"]
    if old.get("via") != new["via"]:
        return any(new[mark] and not old.get(mark) for mark in ("is_configured", "is_own"))
    return bool((old, last.get("private")) != (new, payload["private"]))
