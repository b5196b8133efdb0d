"""The events that a note's present testimony amounts to, given what the ledger has of it."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from brain_daemon.core.events import Channel, Kind, NewEvent
from brain_daemon.core.evidence import Evidence
from brain_daemon.core.testimony import Statement, Testimony
from brain_daemon.core.urls import canonical_url


class Logged(NamedTuple):
    """A piece of evidence, with what its date was worked out from."""

    piece: Evidence
    first_date: str  # The file's time when this source was first seen to make this claim.
    stated: str | None  # The date that the note gives.


class Witness(NamedTuple):
    note: str
    testimony: Testimony
    file_date: str


def evidence_event(text: str, logged: Logged, channel: Channel = Channel.VAULT) -> NewEvent:
    payload: dict[str, Any] = {"text": text, **logged.piece._asdict()}
    dating = {"first_date": logged.first_date, "stated": logged.stated}
    return NewEvent(Kind.EVIDENCE_SET, payload | dating, channel)


def withdrawal(claim: str, note: str) -> NewEvent:
    return NewEvent(Kind.EVIDENCE_WITHDRAWN, {"claim": claim, "note": note}, Channel.VAULT)


def changes(
    witness: Witness,
    held: Mapping[str, Logged],
    first_date: Callable[[Evidence], str],
    today: str,
) -> Iterator[NewEvent]:
    """`held` is this note's evidence now, by claim.

    `first_date` gives the earliest date that the piece's source has had for its claim, the piece's
    own included.
    """
    for statement in witness.testimony.statements:
        wanted = _logged(witness, statement, held.get(statement.id), first_date, today)
        if wanted != held.get(statement.id):
            yield evidence_event(statement.text, wanted)
    for claim in sorted(held.keys() - {s.id for s in witness.testimony.statements}):
        yield withdrawal(claim, witness.note)


def _logged(
    witness: Witness,
    statement: Statement,
    before: Logged | None,
    first_date: Callable[[Evidence], str],
    today: str,
) -> Logged:
    testimony, stated = witness.testimony, statement.verified or statement.date
    # A capture's `date` is only when it was dropped, and dropping it again is no news.
    is_arrival = testimony.is_capture and not statement.verified
    piece = Evidence(
        claim=statement.id,
        note=witness.note,
        polarity=statement.polarity,
        role=statement.role,
        date=min(stated or witness.file_date, today),
        is_verified=statement.verified is not None,
        url=canonical_url(testimony.url or ""),
        fingerprint=statement.fingerprint,
        source_type=testimony.source_type,
        domain=statement.domain,
        is_narration=statement.is_narration,
    )
    first = before.first_date if before else first_date(piece)
    if before and before.stated == stated and before.piece.is_verified == piece.is_verified:
        day = before.piece.date  # A date in the future stays the day on which it was first read.
    elif stated is None or stated > today or (is_arrival and before is None):
        day = first
    else:
        day = piece.date
    return Logged(piece._replace(date=day), first, stated)
