"""Check one statement against all the material that is newer. The latest word stands."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from brain_daemon.core.words import normalise_claim
from brain_daemon.core.world import bookings, messages, payments, progress
from brain_daemon.core.world.exchange import exchanges
from brain_daemon.core.world.finding import Finding, last_word
from brain_daemon.core.world.leaning import Weights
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


def check(
    matter: Matter, materials: Sequence[Material], since: datetime, weights: Weights
) -> Check:
    """Old calendar entries are read too, since they show that a newer one is another meeting."""
    newer = (one for one in materials if one.kind == CALENDAR or _is_newer(one, since))
    ordered = sorted(newer, key=lambda material: (material.at, material.id))
    said = [one for one in ordered if one.kind not in (CALENDAR, TRANSACTION, *_TITLES)]
    ties = Ties(matter, ordered)
    about = list(exchanges(matter, said, ties))
    candidates = [
        *messages.compare(about, weights),
        *(progress.by_its_title(matter, one) for one in ordered if one.kind in _TITLES),
        bookings.compare(matter, [one for one in ordered if one.kind == CALENDAR]),
        payments.compare(matter, [one for one in ordered if one.kind == TRANSACTION], ties),
    ]
    findings = [one for one in candidates if one and one.material.holds(one.quote)]
    findings = [one for one in findings if _is_newer(one.material, since) or not one.change]
    last = last_word(sorted(findings, key=lambda finding: finding.material.at))
    behind_by = sorted({finding.material.id for finding in findings if finding.change})
    return Check(last, behind_by, [one.material for one in about if one.tie.is_same])


def _is_newer(material: Material, since: datetime) -> bool:
    """A bank gives no time of day."""
    if material.kind == TRANSACTION:
        return material.at.date() >= since.astimezone(material.at.tzinfo).date()
    return material.at >= since


def repeats(other: Matter, stale: Matter, finding: Finding, weights: Weights) -> bool:
    """Does `other` state the same fact as `stale`, which `finding` has overtaken?"""
    if not other.all_topics & stale.all_topics:
        return False
    if stale.references and other.references and stale.references.isdisjoint(other.references):
        return False
    has_the_figure = stale.has_a_figure_of(other.facts)
    if normalise_claim(other.text) == normalise_claim(stale.text):
        return bool(stale.sure_names or stale.references) and (has_the_figure or not stale.days)
    again = (
        has_the_figure and check(other, [finding.material], finding.material.at, weights).finding
    )
    return bool(again and finding.news and finding.news.agrees_with(again.news))
