"""Check one statement against all the material that is newer. The latest word stands."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from brain_daemon.core.words import normalise_claim
from brain_daemon.core.world import bookings, cues, payments, plans, progress
from brain_daemon.core.world.cues import Change
from brain_daemon.core.world.exchange import Exchange, exchanges
from brain_daemon.core.world.finding import Finding
from brain_daemon.core.world.material import CALENDAR, TRANSACTION, Material
from brain_daemon.core.world.matter import Matter
from brain_daemon.core.world.ties import Ties

_TITLES = ("commit", "task")


class Check(NamedTuple):
    finding: Finding | None
    behind_by: list[int]  # Every piece of material that says that it is behind.
    related: list[Material]  # What is about it, whether or not a rule could read it.

    @property
    def unread(self) -> bool:
        """Something about it came after the last that a rule could read."""
        newest = self.related[-1].at if self.related else None
        return bool(newest and (self.finding is None or newest > self.finding.material.at))


def check(matter: Matter, materials: Sequence[Material], since: datetime) -> Check:
    """Old calendar entries are read too, since they show that a newer one is another meeting."""
    newer = (one for one in materials if one.kind == CALENDAR or _is_newer(one, since))
    ordered = sorted(newer, key=lambda material: (material.at, material.id))
    said = [one for one in ordered if one.kind not in (CALENDAR, TRANSACTION, *_TITLES)]
    ties = Ties(matter, ordered)
    about = list(exchanges(matter, said, ties))
    candidates = [
        *_of_messages(about),
        *(progress.by_its_title(matter, one) for one in ordered if one.kind in _TITLES),
        bookings.compare(matter, [one for one in ordered if one.kind == CALENDAR]),
        payments.compare(matter, [one for one in ordered if one.kind == TRANSACTION], ties),
    ]
    findings = [one for one in candidates if one and one.material.holds(one.quote)]
    findings = [one for one in findings if _is_newer(one.material, since) or not one.change]
    last = _last_word(sorted(findings, key=lambda finding: finding.material.at))
    behind_by = sorted({finding.material.id for finding in findings if finding.change})
    return Check(last, behind_by, [one.material for one in about if one.tie.is_same])


def _is_newer(material: Material, since: datetime) -> bool:
    """A bank gives no time of day."""
    if material.kind == TRANSACTION:
        return material.at.date() >= since.astimezone(material.at.tzinfo).date()
    return material.at >= since


def repeats(other: Matter, stale: Matter, finding: Finding) -> bool:
    """Does `other` state the same fact as `stale`, which `finding` has overtaken?"""
    if not other.all_topics & stale.all_topics:
        return False
    if stale.references and other.references and stale.references.isdisjoint(other.references):
        return False
    has_the_figure = stale.has_a_figure_of(other.facts)
    if normalise_claim(other.text) == normalise_claim(stale.text):
        return bool(stale.sure_names or stale.references) and (has_the_figure or not stale.days)
    again = has_the_figure and check(other, [finding.material], finding.material.at).finding
    return bool(again and finding.news and finding.news.agrees_with(again.news))


def _last_word(findings: Sequence[Finding]) -> Finding | None:
    last = None
    for finding in findings:
        if last is None or not last.change:
            last = finding
        elif finding.change:
            is_the_same = finding[2:6] == last[2:6]
            last = last if is_the_same and _weight(last) > _weight(finding) else finding
        elif _undoes(finding, last):
            last = finding
    return last


def _weight(finding: Finding) -> int:
    return finding.is_certain + finding.material.is_own


def _undoes(agreeing: Finding, behind: Finding) -> bool:
    """A diary entry or a payment bears out a line's day or sum, and says nothing of the rest."""
    if agreeing.material.kind == CALENDAR:
        return behind.change in (Change.MOVED, Change.CANCELLED, Change.POSTPONED)
    if agreeing.material.kind == TRANSACTION:
        is_charged = behind.amount != abs(Decimal(agreeing.material.fields["amount"]))
        return behind.change == Change.PAID or bool(
            behind.amount and is_charged and not behind.is_certain
        )
    is_on_record = behind.material.kind in (CALENDAR, TRANSACTION)
    return not is_on_record or bool(cues.TAKES_BACK.search(agreeing.material.text))


def _of_messages(about: Sequence[Exchange]) -> Iterator[Finding]:
    last: Finding | None = None
    for exchange in about:
        if last and last.change and (taken_back := exchange.says(cues.TAKES_BACK)):
            last = Finding(exchange.material, taken_back.quote)
        else:
            found = list(filter(None, _readings(exchange, last.day if last else None)))
            behind = [finding for finding in found if finding.change]
            # "Fine, see you then" agrees with the change, and not with the note.
            is_aside = last and last.change and not behind and not exchange.tie.is_close
            if not found or is_aside:
                continue
            last = max(behind, key=lambda finding: any(finding[3:6])) if behind else found[0]
        yield last


def _readings(exchange: Exchange, moved_to: date | None) -> Iterator[Finding | None]:
    matter = exchange.matter
    advance = progress.compare(exchange)
    yield advance
    is_a_task = matter.statement.is_open and advance is not None
    if matter.days and (found := plans.of_the_day(exchange, moved_to)):
        # "I will pay on the 30th" moves no due date.
        yield (
            None if is_a_task and cues.PAYS.search(matter.text) and not found.is_certain else found
        )
    if matter.sums:
        yield plans.of_the_sum(exchange)
