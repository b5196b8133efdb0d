"""A page that the brain generates. Its first line seals it, so that any other hand shows."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from brain_daemon.core.markdown import PAGE_MARK
from brain_daemon.core.wording import written


def sealed(content: str) -> bytes:
    body = content.strip().encode("utf-8", "replace") + b"\n"
    return _seal(body) + b"\n" + body


def is_sealed(data: bytes) -> bool:
    first, _, body = data.replace(b"\r\n", b"\n").partition(b"\n")
    return first == _seal(body)


def _seal(body: bytes) -> bytes:
    digest = hashlib.sha256(body).hexdigest()[:12]
    return (
        f"{PAGE_MARK} {digest} Generated. A copy that you edit is moved to archive/. -->".encode()
    )


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield f"| {' | '.join(columns)} |"
    yield "|" + "---|" * len(columns)
    for row in rows:
        yield "| " + " | ".join(written(str(cell)).replace("|", "\\|") for cell in row) + " |"
    yield ""
