"""The owner's terms, as their files stand at this moment: rules, findings and the two switches."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from brain_daemon import files
from brain_daemon.core import findings, live_gates
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError
from brain_daemon.core.kills import Kill
from brain_daemon.core.live_gates import Gate, Name
from brain_daemon.core.places import FINDINGS, LIVE_BOTS
from brain_daemon.core.verdicts import Lesson
from brain_daemon.services import kill_list
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import desks, rule_faults
from brain_daemon.sources import service_files


@dataclass(frozen=True)
class Terms:
    kills: list[Kill]
    findings: list[Lesson]
    switch: Gate
    live_bots: list[str]
    faults: dict[str, str]  # By file.

    def listing_of(self, bot: str) -> Gate:
        fault = self.faults.get(LIVE_BOTS)
        return Gate(Name.LISTED, False, fault) if fault else live_gates.listed(bot, self.live_bots)


@dataclass
class _Read:
    findings_signature: tuple[int, ...] = ()
    findings: list[Lesson] = field(default_factory=list)

    @cached_property
    def definition(self) -> Path:
        return service_files.definition()


async def current(brain: Brain) -> Terms:
    """From the files and not the index, so that a change holds for the very next trade."""
    return await off_loop(_read, brain, await kill_list.in_force(brain))


async def faults(brain: Brain, now: Terms) -> list[str]:
    """What in them cannot work as it is written."""
    known = desks.known_names(brain)
    unknown = [f"{LIVE_BOTS}: {desks.unknown(brain, b)}" for b in now.live_bots if b not in known]
    return [*now.faults.values(), *unknown, *await rule_faults.of(brain, now.kills)]


def _read(brain: Brain, kills: list[Kill]) -> Terms:
    read, faults, live_bots = brain.state(_Read), {}, []
    try:
        live_bots = live_gates.listed_bots(_text(brain, LIVE_BOTS))
    except (BrainError, OSError) as error:
        faults[LIVE_BOTS] = f"{LIVE_BOTS} cannot be read: {error}"
    try:
        signature = files.signature(brain.vault.root / FINDINGS)
        if signature != read.findings_signature:
            read.findings, read.findings_signature = _lessons(_text(brain, FINDINGS)), signature
    except (BrainError, OSError) as error:
        faults[FINDINGS] = f"{FINDINGS} cannot be read: {error}"
    switch = service_files.live_switch(read.definition, brain.home.root)
    return Terms(kills, [] if FINDINGS in faults else read.findings, switch, live_bots, faults)


def _text(brain: Brain, path: str) -> str:
    return decode(brain.vault.bytes_of(path) or b"").text


def _lessons(text: str) -> list[Lesson]:
    return [
        Lesson(
            f"{FINDINGS}#{finding.claim}",
            finding.claim,
            finding.text.partition("\n")[2],
            is_kill=False,
            is_confirmed=finding.status == findings.CONFIRMED,
        )
        for finding in findings.parse(text)
        if finding.status != findings.REJECTED
    ]
