"""The owner's terms, as their files stand at this moment: rules, findings and the two switches."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from brain_daemon import files
from brain_daemon.core import findings, live_gates
from brain_daemon.core.encoding import decode
from brain_daemon.core.errors import BrainError
from brain_daemon.core.kills import Kill
from brain_daemon.core.live_gates import Gate, Name
from brain_daemon.core.places import FINDINGS, KILL_LIST, LIVE_BOTS
from brain_daemon.core.verdicts import Lesson
from brain_daemon.services import kill_list
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.kill_list import KillFile
from brain_daemon.services.oversight import desks, rule_faults
from brain_daemon.services.oversight.switch import live_switch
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
    signatures: object = None
    terms: Terms | None = None

    @cached_property
    def definition(self) -> Path:
        return service_files.definition()


async def current(brain: Brain) -> Terms:
    """From the files and not the index, so that a change holds for the very next trade."""
    read = brain.state(_Read)
    kill_file, signatures = await off_loop(_signatures, brain.vault.root, read.definition)
    terms = read.terms
    if terms is None or terms.faults or not signatures or signatures != read.signatures:
        terms = await off_loop(_read, brain, read.definition)
        read.terms, read.signatures = terms, signatures
    if kill_file != brain.state(KillFile).signature:
        await kill_list.in_force(brain)
    return replace(terms, kills=brain.journal.kills.in_force)


def _signatures(vault: Path, definition: Path) -> tuple[object, list[tuple[int, ...]]]:
    """The kill list's, and the others'. All in one hop, since a bot is waiting."""
    try:
        others = [vault / LIVE_BOTS, vault / FINDINGS, *service_files.parts(definition)]
        return files.signature(vault / KILL_LIST), list(map(files.signature, others))
    except OSError:
        return (), []


async def faults(brain: Brain, now: Terms) -> list[str]:
    """What in them cannot work as it is written."""
    known = desks.known_names(brain)
    unknown = [f"{LIVE_BOTS}: {desks.unknown(brain, b)}" for b in now.live_bots if b not in known]
    is_away = "vault" in brain.problems  # That is said once already.
    return [
        *([] if is_away else now.faults.values()),
        *unknown,
        *await rule_faults.of(brain, now.kills),
    ]


def _read(brain: Brain, definition: Path) -> Terms:
    texts, faults = dict.fromkeys([LIVE_BOTS, FINDINGS], ""), {}
    for path in texts:
        try:
            texts[path] = decode(brain.vault.bytes_of(path) or b"").text
        except (BrainError, OSError) as error:
            faults[path] = f"{path} cannot be read: {error}"
    switch = live_switch(definition, brain.home.root)
    live_bots = live_gates.listed_bots(texts[LIVE_BOTS])
    return Terms([], _lessons(texts[FINDINGS]), switch, live_bots, faults)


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
