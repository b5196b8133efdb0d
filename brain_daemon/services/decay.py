"""The beliefs whose evidence has aged: a page of them, and a question about those in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from brain_daemon.core.beliefs import Belief
from brain_daemon.core.events import NewEvent
from brain_daemon.core.evidence import DECAYED_BELOW
from brain_daemon.core.places import DECAYED_PAGE
from brain_daemon.core.privacy import Veil
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.services import editing, hearing, ledger, pages, privacy, proposing, rulings
from brain_daemon.services.brain import Brain
from brain_daemon.services.proposing import Choice
from brain_daemon.services.signals import Progress
from brain_daemon.vault import live_page

_ASKED_ABOUT = 20
_LISTED = 200


@dataclass
class _Written:
    under: Veil | None = None


async def _write_page(brain: Brain) -> tuple[list[Belief], list[Belief], list[Belief]]:
    """Returns the valid beliefs, those that have decayed, and those of them in use."""
    valid = [belief for belief in await ledger.weighed(brain) if belief.is_valid]
    decayed = sorted(
        (belief for belief in valid if belief.is_decayed),
        key=lambda belief: (not belief.is_finding, belief.posterior.trust),
    )

    def render(veil: Veil) -> str:
        shown = [belief for belief in decayed if belief.id not in veil.claims]
        in_use, unused = ([b for b in shown if b.in_use == used] for used in (True, False))
        return "\n".join(_page(brain.today(), len(valid), in_use, unused))

    await pages.write(brain, DECAYED_PAGE, render)
    return valid, decayed, [belief for belief in decayed if belief.in_use]


async def veil_the_page(brain: Brain) -> None:
    """What has become private must not stay on a synced page until next Sunday."""
    written, settings = brain.state(_Written), brain.settings
    if not (settings.vault.synced or settings.mirror.path):
        return
    veil = await privacy.veil(brain)
    if veil != written.under and await editing.read(brain, DECAYED_PAGE):
        await _write_page(brain)
    written.under = veil


async def run(brain: Brain, progress: Progress) -> dict[str, Any]:
    await hearing.require_current(brain, progress)
    valid, decayed, in_use = await _write_page(brain)
    settled = await proposing.settled(brain)
    unasked = [item for item in map(_question, in_use) if item.id not in settled]
    await proposing.keep_only(brain, Matter.DECAYED, unasked[:_ASKED_ABOUT])
    return {
        "valid": len(valid),
        "decayed": len(decayed),
        "in_use": len(in_use),
        "page": DECAYED_PAGE,
    }


async def drop_answered(brain: Brain) -> None:
    """Fresh evidence, or a `verify`, answers the question."""
    asked = (await proposing.undecided(brain, Matter.DECAYED)).values()
    beliefs = await ledger.by_claim(brain, (item.claims[0] for item in asked))
    answered = (item for item in asked if not beliefs[item.claims[0]].is_decayed)
    await brain.journal.commit(*(proposing.closed(item.id) for item in answered))


def _question(belief: Belief) -> Proposal:
    since = (
        f"was last supported on {belief.last_supported}"
        if belief.is_supported
        else "has no support"
    )
    return Proposal(
        proposal_id(Matter.DECAYED, belief.id, belief.last_supported),
        Matter.DECAYED,
        f'"{belief.text}" has a trust of {belief.posterior.trust:.2f}, and {since}. Does it hold?',
        [f"If it does not: brainctl deprecate {belief.id[:8]}"],
        claims=[belief.id],
        weight=1 + belief.is_finding,
    )


async def still_holds(choice: Choice) -> list[NewEvent]:
    belief = await ledger.named(choice.brain, choice.proposal.claims[0])
    choice.said = f'Verified "{belief.text}".'
    return rulings.verification(choice.brain, belief)


def _page(
    today: str, valid: int, in_use: Sequence[Belief], unused: Sequence[Belief]
) -> Iterator[str]:
    yield "# Decayed beliefs\n"
    yield (
        f"On {today}, {len(in_use) + len(unused):,} of {valid:,} valid beliefs had a trust under "
        f"{DECAYED_BELOW}. Check one, then run `brainctl verify ID`, `deprecate ID` or "
        "`supersede ID NEW`.\n"
    )
    for title, beliefs, limit in (("In use", in_use, None), ("Not in use", unused, _LISTED)):
        yield f"## {title} ({len(beliefs):,})\n"
        rows = [
            (b.text, f"{b.posterior.trust:.2f}", b.domain, b.last_supported or "never", b.id[:8])
            for b in beliefs[:limit]
        ]
        columns = ("Belief", "Trust", "Domain", "Last supported", "Id")
        yield from live_page.table(columns, rows) if rows else ["None.\n"]
        if more := len(beliefs) - len(rows):
            yield f"`brainctl claims --state decayed` also lists the other {more:,}."
