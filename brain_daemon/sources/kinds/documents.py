"""Read a document for a source, in a process of its own, so that one which hangs stops no other."""

import anyio

from brain_daemon.core.errors import BrainError, UnreadableError
from brain_daemon.sources.document import Distilled, Origin
from brain_daemon.sources.parsing import parse

_SECONDS = 60


def parsed(data: bytes, origin: Origin) -> Distilled:
    try:
        document = anyio.run(parse, data, origin, {}, _SECONDS)
    except BrainError as error:
        raise UnreadableError(str(error)) from error
    if isinstance(document, list):  # Only what the owner drops may cause a fetch.
        links = "\n".join(document)
        return Distilled("", "links", origin.name, links, {}, [], "", "", 0)
    return document
