"""The owner's commands on hypotheses: state one, list them, kill one, confirm one."""

from dataclasses import replace
from datetime import date, timedelta

from pydantic import Field

from brain_daemon.core import criteria, expressions, findings, hypotheses
from brain_daemon.core.beliefs import Edge, Relation
from brain_daemon.core.data import Data
from brain_daemon.core.errors import BrainError, UsageError
from brain_daemon.core.events import NewEvent
from brain_daemon.core.hypotheses import Terms
from brain_daemon.core.places import FINDINGS
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import plain, wikilink
from brain_daemon.core.words import claim_id, one_line
from brain_daemon.services import (
    editing,
    hearing,
    hypothesis_book,
    kill_check,
    kill_list,
    ledger,
    rulings,
)
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.editing import Edit
from brain_daemon.services.hypothesis_book import Hypothesis
from brain_daemon.services.kill_check import Match
from brain_daemon.services.operation import (
    OWNER_ONLY,
    Call,
    Day,
    Line,
    Operation,
    Request,
)
from brain_daemon.services.proposing import Choice
from brain_daemon.settings.values import Name
from brain_daemon.vault.capture_note import file_name

REVIEW_DAYS = 30
_MIN_ID_PREFIX = 6


class HypothesisRow(Data):
    id: str
    claim: str
    path: str
    status: str
    kill_if: str | None
    double_down_if: str | None
    review: str | None
    bot: str | None
    since: str | None
    where: str | None
    results: dict[str, int | float | None] | None
    so_far: str | None
    kill_met: bool
    double_down_met: bool
    unchecked: list[str]

    @classmethod
    def of(cls, found: Hypothesis) -> "HypothesisRow":
        return cls(
            **vars(found.terms) | {"status": found.status},
            id=found.id,
            claim=found.claim,
            path=found.path,
            results=found.results._asdict() if found.results else None,
            so_far=str(found.results) if found.results else None,
            kill_met=found.meets(found.terms.kill_if),
            double_down_met=found.meets(found.terms.double_down_if),
            unchecked=found.unchecked,
        )


class HypothesisReply(Data):
    hypothesis: HypothesisRow | None  # None when it was refused, for the kills in `matches`.
    changed: bool
    matches: list[Match] = []
    notices: list[str] = []


class NewRequest(Request):
    claim: Line
    kill_if: Line
    double_down_if: Line | None = None
    review: Day | None = None
    bot: Name | None = None
    since: Day | None = None
    where: Line | None = None
    domain: Name | None = None
    anyway: bool = False


async def _new(call: Call, request: NewRequest) -> HypothesisReply:
    brain, claim = call.brain, ledger.claim_text(request.claim)
    terms = _terms(brain, request)
    await off_loop(brain.vault.require)
    await hearing.ensure_current(brain, call.progress)
    checked = await kill_check.check(call, claim)
    if any(not request.anyway or match.id == claim_id(claim) for match in checked.matches):
        return HypothesisReply(hypothesis=None, changed=False, matches=checked.matches)
    if any(known.id == claim_id(claim) for known in (await hypothesis_book.every(brain))[0]):
        reply = await _reply(call, claim, [])
        reply.notices.append("It has a file already, which is unchanged. Edit its terms there.")
        return reply
    events = await creation(brain, claim, terms, request.domain)
    # The owner has seen these kills and says that this is another idea, so they are never tied.
    for match in checked.matches:
        edge = Edge(Relation.RESTATES_KILL, claim_id(claim), match.id)
        events += [ledger.edge_made(edge), ledger.edge_ended(edge)]
    reply = await _reply(call, claim, events)
    reply.notices += checked.notices
    return reply


def _terms(brain: Brain, request: NewRequest) -> Terms:
    bots = brain.settings.bots
    if request.bot and request.bot not in bots:
        raise UsageError(
            f"bot: there is no {request.bot!r}. The config has: {', '.join(bots) or 'none'}. "
            "Add a [bots.NAME] table to it, or name no bot."
        )
    if not request.bot and (request.since or request.where):
        raise UsageError("since and where choose among a bot's trades, so name the bot")
    try:
        if request.where:
            expressions.parse_rule(request.where)
    except UsageError as error:
        raise UsageError(f"where: {error}") from error
    for name in ("kill_if", "double_down_if"):
        criterion = getattr(request, name) or ""
        try:
            if request.bot and set(criterion) & set("<>=≤≥"):
                criteria.expression(criterion)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from error
    return Terms(
        kill_if=one_line(redacted(request.kill_if)),
        double_down_if=request.double_down_if and one_line(redacted(request.double_down_if)),
        review=request.review.isoformat() if request.review else None,
        bot=request.bot,
        since=request.since.isoformat() if request.since else None,
        where=request.where and one_line(request.where),
    )


async def creation(brain: Brain, claim: str, terms: Terms, domain: str | None) -> list[NewEvent]:
    terms = replace(terms, review=terms.review or _next_review(brain))
    paths = [f"hypotheses/{file_name('', claim, claim_id(claim)[:n])}" for n in (0, 8, 64)]
    free = await off_loop(lambda: [p for p in paths if not (brain.vault.root / p).exists()])
    content = hypotheses.render(claim, terms, brain.today(), domain)
    return [editing.planned(next(iter(free), paths[-1]), Edit.CREATE, content=content)]


def _next_review(brain: Brain) -> str:
    return (date.fromisoformat(brain.today()) + timedelta(REVIEW_DAYS)).isoformat()


async def _reply(call: Call, claim: str, events: list[NewEvent]) -> HypothesisReply:
    brain = call.brain
    await brain.journal.commit(*events)
    await editing.flush(brain)
    if problem := brain.problems.get(editing.SUBJECT):
        raise BrainError(f"This is logged, and will be written when it can be. {problem}")
    found = await _named(call, claim)
    notices = [f"{why[0].upper()}{why[1:]}." for why in found.unchecked]
    return HypothesisReply(
        hypothesis=HypothesisRow.of(found), changed=bool(events), notices=notices
    )


async def _named(call: Call, wanted: str) -> Hypothesis:
    """By its claim, its file or the start of its id."""
    await hearing.ensure_current(call.brain, call.progress)
    name, exact = f"/{wanted.removesuffix('.md')}.md", claim_id(plain(wanted))
    found = [
        known
        for known in (await hypothesis_book.every(call.brain))[0]
        if known.id == exact
        or f"/{known.path}".endswith(name)
        or (len(wanted) >= _MIN_ID_PREFIX and known.id.startswith(wanted))
    ]
    if len({known.id for known in found}) != 1:
        raise BrainError(
            f'No one hypothesis reads "{wanted}". `brainctl hypothesis list` has the ids.'
        )
    return found[0]


class ListRequest(Request):
    all: bool = False


class ListReply(Data):
    hypotheses: list[HypothesisRow]
    notices: list[str]


async def _list(call: Call, request: ListRequest) -> ListReply:
    notices = await hearing.ensure_current(call.brain, call.progress)
    found, unstated = await hypothesis_book.every(call.brain)
    notices += [f"{path} states no claim. Give it a `claim:` field." for path in unstated]
    shown = [known for known in found if request.all or known.status == hypotheses.ACTIVE]
    return ListReply(hypotheses=list(map(HypothesisRow.of, shown)), notices=notices)


class ConfirmRequest(Request):
    hypothesis: Line
    why: Line | None = None


class KillRequest(Request):
    hypothesis: Line
    why: Line
    cost: float | None = Field(None, ge=0, lt=1e12, allow_inf_nan=False)
    rule: Line | None = None


def _field(found: Hypothesis, key: str, value: str) -> list[NewEvent]:
    edit = editing.planned(found.path, Edit.HYPOTHESIS_FIELD, key=key, value=value)
    return [] if getattr(found.terms, key) == value else [edit]


async def _killing(call: Call, request: KillRequest) -> tuple[Hypothesis, list[NewEvent]]:
    found = await _named(call, request.hypothesis)
    terms = kill_list.KillRequest(claim=found.claim, **request.model_dump(exclude={"hypothesis"}))
    await kill_list.kill(call.brain, terms)
    return found, _field(found, "status", hypotheses.KILLED)


async def _confirming(call: Call, request: ConfirmRequest) -> tuple[Hypothesis, list[NewEvent]]:
    """It becomes a finding on the owner's word. Its entry is ours, so that is not counted twice."""
    brain, found = call.brain, await _named(call, request.hypothesis)
    belief = await ledger.named(brain, found.id)
    rulings.refuse_if_killed(belief)
    if found.status == hypotheses.CONFIRMED and belief.is_finding:
        return found, []
    fields = {"status": findings.CONFIRMED, "promoted": brain.today(), "domain": belief.domain}
    fields |= {"why": redacted(request.why)} if request.why else {}
    entry = editing.planned(
        FINDINGS, Edit.ADD_FINDING, claim=found.claim, fields=fields, sources=[wikilink(found.path)]
    )
    closed = _field(found, "status", hypotheses.CONFIRMED)
    return found, [*rulings.verification(brain, belief), entry, *closed]


async def _kill(call: Call, request: KillRequest) -> HypothesisReply:
    found, events = await _killing(call, request)
    return await _reply(call, found.id, events)


async def _confirm(call: Call, request: ConfirmRequest) -> HypothesisReply:
    found, events = await _confirming(call, request)
    return await _reply(call, found.id, events)


async def kill_as_proposed(choice: Choice) -> list[NewEvent]:
    request = KillRequest(**choice.proposal.subject)
    found, events = await _killing(choice.call, request)
    choice.said = f'Killed "{found.claim}".'
    return events


async def confirm_as_proposed(choice: Choice) -> list[NewEvent]:
    request = ConfirmRequest(
        hypothesis=choice.proposal.claims[0], why=choice.proposal.subject["why"]
    )
    found, events = await _confirming(choice.call, request)
    choice.said = f'Confirmed "{found.claim}" as a finding.'
    return events


async def extend(choice: Choice) -> list[NewEvent]:
    found, day = await _named(choice.call, choice.proposal.claims[0]), _next_review(choice.brain)
    choice.said = f"Its next review is on {day}."
    return _field(found, "review", day)


NEW = Operation("new_hypothesis", NewRequest, HypothesisReply, OWNER_ONLY, _new, needs_upkeep=True)
LIST = Operation("hypotheses", ListRequest, ListReply, OWNER_ONLY, _list)
KILL = Operation(
    "kill_hypothesis", KillRequest, HypothesisReply, OWNER_ONLY, _kill, needs_upkeep=True
)
CONFIRM = Operation(
    "confirm_hypothesis", ConfirmRequest, HypothesisReply, OWNER_ONLY, _confirm, needs_upkeep=True
)
