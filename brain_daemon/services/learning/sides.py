"""The two sides of a tension, each with its domain: what was decided, and what was learnt."""

from brain_daemon.core import places
from brain_daemon.core.distilling import DEFAULT_DOMAIN, choose_domain
from brain_daemon.core.events import timestamp
from brain_daemon.core.evidence import Role
from brain_daemon.core.learning import tensions
from brain_daemon.core.learning.tensions import Side
from brain_daemon.core.secrets import redacted
from brain_daemon.core.words import claim_id, one_line
from brain_daemon.services import kill_list, ledger
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.store import event_log, notes, records

_PASSAGES_READ = 2000
_QUOTE_CHARS = 400


def _side(brain: Brain, text: str, source: str, domain: object, place: str) -> Side:
    """With no domain of its own, it goes by its keywords, and failing that by its place."""
    quote = one_line(redacted(text))[:_QUOTE_CHARS]
    own = domain if isinstance(domain, str) and domain.strip() else DEFAULT_DOMAIN
    by_words = choose_domain(quote, brain.settings.domain_keywords)
    chosen = next((name for name in (own, by_words) if name != DEFAULT_DOMAIN), place)
    return Side(claim_id(text), quote, one_line(chosen).casefold()[:60], source)


async def decisions(brain: Brain) -> list[Side]:
    """Recorded decisions, and sentences in the owner's notes that state one."""
    now, recorded = timestamp(brain.clock()), await brain.journal.read(records.decisions)
    active = [one for one in recorded if one.governance.at(now).lifecycle_status == "active"]
    events = await brain.journal.log.read(event_log.by_ids, [one.id for one in active])
    passages = await brain.index.read(notes.passages_with, tensions.DECIDING_WORDS, _PASSAGES_READ)

    def gather() -> list[Side]:
        found = [
            _side(
                brain,
                one.summary,
                f"event {one.id}",
                said.get("domain") or said.get("project"),
                one.source,
            )
            for one in active
            for said in [events[one.id].payload]
        ] + [
            _side(brain, sentence, path, domain, path.rpartition("/")[0] or DEFAULT_DOMAIN)
            for path, domain, text in passages
            if places.is_the_owners_to_keep(path)
            for sentence in tensions.decisions_in(text)
        ]
        return list({side.id: side for side in found}.values())

    return await off_loop(gather)


async def lessons(brain: Brain) -> list[Side]:
    """Confirmed findings, and killed beliefs."""
    findings = await ledger.in_role(brain, Role.FINDING)
    kills = [kill for kill in await kill_list.in_force(brain) if not kill.is_name]
    known = await ledger.by_claim(brain, [kill.id for kill in kills])
    domains = {claim: belief.domain for claim, belief in known.items()}
    return [
        _side(brain, one.text, places.FINDINGS, one.domain, DEFAULT_DOMAIN)._replace(id=one.id)
        for one in findings
        if one.is_valid and not one.is_only_a_topic
    ] + [
        _side(brain, kill.claim, places.KILL_LIST, domains.get(kill.id), DEFAULT_DOMAIN)._replace(
            id=kill.id, is_killed=True
        )
        for kill in kills
    ]
