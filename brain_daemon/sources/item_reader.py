"""The child process that runs one source's reader.

It takes a line of JSON, and prints a line for each item and then one that says how it ended.
"""

import json
import os
import resource
import sys
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from importlib.metadata import entry_points
from typing import Any, TextIO
from zoneinfo import ZoneInfo

from brain_daemon.core.encoding import valid_unicode
from brain_daemon.core.errors import BrainError, UnavailableError
from brain_daemon.core.events import timestamp
from brain_daemon.core.secrets import redact_json
from brain_daemon.core.words import one_line, text_hash
from brain_daemon.core.write_policy import MAX_SUMMARY_CHARS, size_of
from brain_daemon.sources import memory_cap
from brain_daemon.sources.items import GROUP, MAX_TEXT_CHARS, Item, Source, reason_of

_NICENESS = 10


def _row(item: Item, source: Source) -> dict[str, Any]:
    payload = {**item.fields, "summary": one_line(item.summary[:2000]) or item.type}
    payload |= {"text": item.text.strip()[: 2 * MAX_TEXT_CHARS]} if item.text.strip() else {}
    said = {"payload": payload, "actor": item.actor and item.actor[:200], "type": item.type}
    # Cut only after the scan, which would not know half a secret.
    said = redact_json(json.loads(valid_unicode(json.dumps(said, ensure_ascii=False, default=str))))
    for name, most in (("summary", MAX_SUMMARY_CHARS), ("text", MAX_TEXT_CHARS)):
        if name in said["payload"]:
            said["payload"][name] = said["payload"][name][:most]
    size_of(said["payload"])
    ts = None
    with suppress(OverflowError, ValueError):
        ts = item.ts and timestamp(
            item.ts if item.ts.tzinfo else item.ts.replace(tzinfo=source.zone)
        )
    key = text_hash(valid_unicode(item.key))[:32]
    marks = {name: getattr(item, name) for name in ("is_own", "is_personal", "revision")}
    return {
        **said,
        **marks,
        "key": key,
        "ts": ts,
        "whole": item.whole and valid_unicode(item.whole),
    }


def _run(request: dict[str, Any], output: TextIO) -> dict[str, Any]:
    kinds, kind = entry_points(group=GROUP), request["kind"]
    if kind not in kinds.names:
        close = get_close_matches(kind, kinds.names, 1) or sorted(kinds.names)
        raise BrainError(f"there is no kind of source {kind!r}. Try: {', '.join(close)}")
    zone = ZoneInfo(request["zone"]) if request["zone"] else datetime.now().astimezone().tzinfo
    source = Source(
        **request["source"], zone=zone or UTC, now=datetime.fromisoformat(request["now"])
    )
    source.keep_alive = lambda: print('{"alive": true}', file=output)
    for item in kinds[kind].load()(source):
        try:
            output.write(json.dumps({"item": _row(item, source)}) + "\n")
        except BrainError as error:
            source.faults.append(f"{item.summary[:60]}: {error}")
    return {"cursor": source.cursor, "faults": list(map(valid_unicode, source.faults))}


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    # Nothing that a reader prints, or a program that it starts, may land among the items.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(OSError):
        os.nice(_NICENESS)
    memory_cap.set_backstop(resource.RLIMIT_DATA, memory_cap.SOURCE_BYTES)
    try:
        ending = json.dumps(_run(request, output))
    except Exception as error:  # noqa: BLE001 - a library's own error on a broken file
        is_outage = isinstance(error, UnavailableError | ImportError)
        ending = json.dumps({"error": valid_unicode(reason_of(error)), "is_outage": is_outage})
    output.write(ending + "\n")


if __name__ == "__main__":
    main()
