"""The child process that reads one untrusted file.

It takes a line of JSON and then the file's bytes, and prints one JSON document.
"""

import json
import re
import resource
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from typing import Any

from brain_daemon.core import distilling
from brain_daemon.core.encoding import unix_lines, valid_unicode
from brain_daemon.core.errors import UnreadableError
from brain_daemon.core.markdown import inert
from brain_daemon.core.secrets import redact, redacted
from brain_daemon.core.sentences import sentences
from brain_daemon.core.words import one_line, text_hash
from brain_daemon.sources import formats, memory_cap
from brain_daemon.sources.document import Distilled, Document, Origin, check_length

_MAX_TITLE_CHARS = 100
# Invisible characters could split a secret so that the scan misses it.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u2060\ufeff]")


def distil(document: Document, origin: Origin, keywords: Mapping[str, Sequence[str]]) -> Distilled:
    plain = _cleaned(document.text)
    check_length(len(plain.encode()))
    if not plain.strip():
        raise UnreadableError("it holds no text")
    text, redactions = redact(plain)
    capture_id = text_hash(one_line(text))
    title = one_line(redacted(_cleaned(document.title)))
    if heading := re.match(r"\s*# (.{1,200})\n+(?=\S)", text):
        title = title or one_line(heading[1])
        text = text[heading.end() :] if title == one_line(heading[1]) else text
    is_long = len(text) >= distilling.WORTH_SUMMARISING_CHARS
    return Distilled(
        id=capture_id,
        format=document.format,
        title=_shortened(title or _fallback_title(origin, text)),
        text=inert(text),
        stated={
            key: one_line(redacted(_cleaned(value)))[:200]
            for key, value in document.stated.items()
            if value.strip()
        },
        summary=(distilling.extractive_summary(text) or [_shortened(text)]) if is_long else [],
        domain=distilling.choose_domain(f"{title}\n{text}", keywords),
        source_type=distilling.source_type(origin.url, text),
        redactions=redactions,
    )


def _cleaned(text: str) -> str:
    visible = (
        _INVISIBLE.sub("", unix_lines(valid_unicode(text))).replace("\f", "\n").replace("\v", "\n")
    )
    return unicodedata.normalize("NFC", visible)


def _fallback_title(origin: Origin, text: str) -> str:
    name = redacted(origin.name).rstrip("/").rpartition("/")[2].partition("?")[0]
    stem = name[: len(name) - len(formats.suffix_of(name))]
    return re.sub(r"[_\s]+", " ", stem).strip() or next(iter(sentences(text[:2000])), "Capture")


def _shortened(text: str) -> str:
    line = one_line(text[: 10 * _MAX_TITLE_CHARS])
    cut = line[:_MAX_TITLE_CHARS]
    return line if cut == line else f"{cut.rpartition(' ')[0] or cut}…"


def _outcome(request: dict[str, Any], data: bytes) -> dict[str, Any]:
    origin = Origin(**request["origin"])
    try:
        document = formats.read(data, origin)
        if document.links:
            return {"links": document.links}
        return {"distilled": asdict(distil(document, origin, request["keywords"]))}
    except UnreadableError as error:
        return {"unreadable": str(error)}
    except (MemoryError, RecursionError):
        return {"unreadable": "it is too large or too deeply nested to read"}


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    seconds = int(request["seconds"]) + 2
    # The CPU limit ends this process even when the daemon that would have is gone.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    memory_cap.set_backstop(resource.RLIMIT_AS, memory_cap.DOCUMENT_BYTES)
    with redirect_stdout(sys.stderr):
        outcome = _outcome(request, sys.stdin.buffer.read())
    json.dump(outcome, sys.stdout)


if __name__ == "__main__":
    main()
