"""Watch the active hypotheses: list them in the vault, and say when one has met its terms."""

from collections.abc import Iterator, Sequence

from brain_daemon.core import hypotheses
from brain_daemon.core.markdown import HYPOTHESES_BLOCK, with_block
from brain_daemon.core.places import HYPOTHESES_LIST
from brain_daemon.core.proposals import Matter, Proposal, proposal_id
from brain_daemon.core.wording import wikilink, written
from brain_daemon.services import editing, hypothesis_book, indexing, proposing
from brain_daemon.services.brain import Brain
from brain_daemon.services.hypothesis_book import Hypothesis
from brain_daemon.store import proposals


async def step(brain: Brain) -> None:
    found, _ = await hypothesis_book.every(brain)
    if not indexing.is_whole(brain):  # A hypothesis that is missing now may be back in a moment.
        return
    active = [hypothesis for hypothesis in found if hypothesis.status == hypotheses.ACTIVE]
    faults = [f"{hypothesis.path}: {why}" for hypothesis in active for why in hypothesis.unchecked]
    brain.report("hypotheses", "; ".join(faults[:3]) or None)
    for kind, term in ((Matter.HYPOTHESIS_KILL, "kill_if"), (Matter.DOUBLE_DOWN, "double_down_if")):
        # A criterion that was met stays met. A lucky trade afterwards does not take it back.
        earlier, wanted = await brain.journal.read(proposals.ever_made, kind), []
        for hypothesis in active:
            criterion = getattr(hypothesis.terms, term)
            item = _met(kind, hypothesis, criterion)
            if item.id in earlier or hypothesis.meets(criterion):
                wanted.append(earlier.get(item.id, item))
        if kind == Matter.HYPOTHESIS_KILL:
            unlisted = (h for h in found if h.id not in brain.journal.kills.all)
            wanted += [_marked_dead(h) for h in unlisted if h.terms.status == hypotheses.KILLED]
        await proposing.keep_only(brain, kind, wanted)
    due = [_due(h) for h in active if h.terms.review and h.terms.review <= brain.today()]
    await proposing.keep_only(brain, Matter.HYPOTHESIS_DUE, due)
    block = "\n".join(_listing(active))
    await editing.rewrite(
        brain, HYPOTHESES_LIST, lambda text: with_block(text, HYPOTHESES_BLOCK, block), is_ours=True
    )


def _met(kind: Matter, hypothesis: Hypothesis, criterion: str | None) -> Proposal:
    terms = hypothesis.terms
    reason = f"{terms.bot} had {hypothesis.results}, which met `{criterion}`"
    action = "Kill" if kind == Matter.HYPOTHESIS_KILL else "Double down on"
    loss = -(hypothesis.results.profit or 0) if hypothesis.results else 0
    return Proposal(
        proposal_id(kind, hypothesis.id, criterion, terms.bot, terms.since, terms.where),
        kind,
        f'{action} "{hypothesis.claim}"? {reason}',
        claims=[hypothesis.id],
        subject={"hypothesis": hypothesis.id, "why": reason, "cost": loss if loss > 0 else None},
        weight=abs(loss),
    )


def _marked_dead(hypothesis: Hypothesis) -> Proposal:
    return Proposal(
        proposal_id(Matter.HYPOTHESIS_KILL, hypothesis.id),
        Matter.HYPOTHESIS_KILL,
        f'Kill "{hypothesis.claim}"? Its file says that it is dead, and the kill list does not',
        subject={"hypothesis": hypothesis.id, "why": f"see {wikilink(hypothesis.path)}"},
    )


def _due(hypothesis: Hypothesis) -> Proposal:
    short = hypothesis.id[:8]
    return Proposal(
        proposal_id(Matter.HYPOTHESIS_DUE, hypothesis.id, hypothesis.terms.review),
        Matter.HYPOTHESIS_DUE,
        f'"{hypothesis.claim}" was due for review on {hypothesis.terms.review}',
        [
            *_terms(hypothesis),
            f"To settle it: brainctl hypothesis kill {short}, or confirm {short}",
        ],
        claims=[hypothesis.id],
    )


def _terms(hypothesis: Hypothesis) -> list[str]:
    terms = hypothesis.terms
    named = {"kill if": terms.kill_if, "double down if": terms.double_down_if, "bot": terms.bot}
    return [f"{name}: {value}" for name, value in named.items() if value]


def _listing(active: Sequence[Hypothesis]) -> Iterator[str]:
    for hypothesis in active:
        yield f"- **{written(hypothesis.claim)}** {wikilink(hypothesis.path)}"
        review = [f"review: {hypothesis.terms.review}"] * bool(hypothesis.terms.review)
        yield from (f"    - {written(line)}" for line in [*_terms(hypothesis), *review])
    if active:
        yield "\n*(This list is written from `hypotheses/`. Edit the files there.)*"
