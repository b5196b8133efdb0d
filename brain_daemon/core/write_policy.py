"""What an event from outside may hold."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from brain_daemon.core.errors import UsageError
from brain_daemon.core.secrets import redact_json

Mode = Literal["strict", "sanitize", "off"]
MAX_PAYLOAD_BYTES = 65_536
MAX_SUMMARY_CHARS = 500
_MAX_CODE_LINES = 50
_MAX_TRANSCRIPT_CHARS = 4000
_MAX_NESTING = 50
_FENCE = re.compile(r"\s*(?:```|~~~)")
_CODE_LINE = re.compile(
    r"^\s*(?:def|class|import|from \S+ import|return|function|const|let|var|fn|func|#include)\b"
    r"|[;{}]\s*$|^\s*[\w.\[\]]+ [-+:]?= \S|^\s*[\w.]+\(.*\)$|^\s*(?:if|for|while|else|try)\b.*:$"
)


def size_of(payload: Mapping[str, Any]) -> int:
    try:
        size = len(json.dumps(payload, ensure_ascii=False, allow_nan=False).encode())
    except ValueError as error:
        raise UsageError("payload: it holds NaN, an infinite number or invalid Unicode") from error
    if size > MAX_PAYLOAD_BYTES:
        raise UsageError(f"payload: it is {size} bytes, and the limit is {MAX_PAYLOAD_BYTES}")
    return size


def admitted(event_type: str, payload: Mapping[str, Any], mode: Mode) -> dict[str, Any]:
    """The payload as it may be stored. Raises UsageError, with the reason, if it may not."""
    found = list(texts(payload))
    if mode == "off":
        return dict(payload)
    summary = payload.get("summary")
    if not isinstance(summary, str) or not 1 <= len(summary.strip()) <= MAX_SUMMARY_CHARS:
        raise UsageError(f'payload: it needs a "summary" of 1 to {MAX_SUMMARY_CHARS} characters')
    for place, text in found:
        if _lines_of_code(text) > _MAX_CODE_LINES:
            raise UsageError(
                f"payload.{place}: it holds more than {_MAX_CODE_LINES} lines of code. Keep that "
                "in a file, and name it as the attachment"
            )
    said = sum(len(text) for place, text in found if "transcript" in place.lower().split("."))
    if said > _MAX_TRANSCRIPT_CHARS and event_type != "transcript":
        raise UsageError(
            f"payload: a transcript of over {_MAX_TRANSCRIPT_CHARS} characters needs the type "
            "`transcript`"
        )
    return dict(without_secrets(dict(payload), mode, "payload"))


def without_secrets(value: Any, mode: Mode, name: str) -> Any:
    clean = value if mode == "off" else redact_json(value)
    if mode == "strict" and clean != value:
        changed = (place for place, text in texts(clean) if "[redacted" in text)
        place = ".".join(filter(None, [name, next(changed, "")]))
        raise UsageError(f'{place}: it holds a secret, and events.policy is "strict"')
    return clean


def texts(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each nested string, with the keys that lead to it."""
    if depth > _MAX_NESTING:
        raise UsageError(f"payload: it is nested more than {_MAX_NESTING} levels deep")
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            yield from texts(inner, f"{place}.{key}" if place else key, depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from texts(inner, place, depth + 1)


def _lines_of_code(text: str) -> int:
    if text.count("\n") < _MAX_CODE_LINES:
        return 0
    count, is_fenced = 0, False
    for line in text.split("\n"):
        if _FENCE.match(line):
            is_fenced = not is_fenced
        else:
            count += is_fenced or bool(_CODE_LINE.search(line[:300]))
    return count
