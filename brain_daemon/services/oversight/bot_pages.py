"""Write `live/BRAIN_VERDICTS.md` and `live/BOT_STATUS.md`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from brain_daemon.core import score_wording as words
from brain_daemon.core.places import BOTS_PAGE, VERDICTS_PAGE
from brain_daemon.core.privacy import Veil
from brain_daemon.core.secrets import redacted
from brain_daemon.core.wording import written
from brain_daemon.services import pages
from brain_daemon.services.brain import Brain, off_loop
from brain_daemon.services.oversight import desks, gates, report, standing, terms
from brain_daemon.services.oversight.gates import BotGates
from brain_daemon.services.oversight.report import BotReport
from brain_daemon.services.oversight.standing import Bot
from brain_daemon.store import verdicts
from brain_daemon.vault.live_page import table

_RECENT_VERDICTS = 25
_COUNTED = "{}, which `brainctl status` lists"
_METHOD = (
    "Only verdicts that were given in time are scored. A warning counts as an approval, and "
    "break-even is left out. Ranges are 95% intervals.\n"
)


@dataclass
class _Scored:
    version: object = None
    reports: Sequence[BotReport] = ()


async def write(brain: Brain) -> None:
    scored, journal = brain.state(_Scored), brain.journal
    with brain.reporting("bots' pages"):
        recent = await journal.read(verdicts.newest, None, _RECENT_VERDICTS)
        if not recent and not brain.settings.bots and not scored.reports:
            return
        await off_loop(brain.vault.require)
        now = await terms.current(brain)
        version = await journal.read(verdicts.outcomes_version), now.kills, brain.settings.bots
        if version != scored.version:  # Scoring reads every verdict.
            scored.reports, scored.version = await report.of_every_bot(brain), version
        await pages.write(
            brain,
            VERDICTS_PAGE,
            lambda veil: "\n".join(_verdicts(_veiled(scored.reports, veil), recent, veil)),
        )
        every = [await gates.standing(brain, desk, now) for desk in desks.every(brain)]
        bots, problems = await standing.bots(brain), await standing.problems(brain)
        await pages.write(
            brain,
            BOTS_PAGE,
            lambda veil: "\n".join(
                _bots(
                    bots,
                    every,
                    _veiled(scored.reports, veil),
                    [_COUNTED.format(len(problems))] if veil.is_drawn and problems else problems,
                )
            ),
        )


def _veiled(reports: Sequence[BotReport], veil: Veil) -> list[BotReport]:
    return [
        one.model_copy(update={"rules": [r for r in one.rules if not veil.hides_cite(r.cite)]})
        for one in reports
    ]


def _scores(reports: Sequence[BotReport]) -> Iterator[str]:
    yield from table(
        ["Bot", "Judged in time", "Accuracy", "Always approve", "Vetoes saved"],
        (
            [
                row["bot"],
                *(words.share(row[name]) for name in ("in_time", "accuracy", "always_approve")),
                words.money(row["saved"]),
            ]
            for row in (one.model_dump() for one in reports)
        ),
    )


def _by_rule(one: BotReport) -> Iterator[str]:
    rows = (rule.model_dump() for rule in one.rules)
    yield from table(
        ["Entry", "Rule", "Vetoes", "Right", "Saved"],
        (
            [
                *(row["claim"], row["rule"] or "", f"{row['vetoes']:,}"),
                *(words.share(row["vetoes_right"]), words.money(row["saved"])),
            ]
            for row in rows
        ),
    )


def _verdicts(
    reports: Sequence[BotReport], recent: Sequence[dict[str, Any]], veil: Veil
) -> Iterator[str]:
    yield f"# Verdicts\n\n{_METHOD}"
    yield from _scores(reports)
    for one in reports:
        yield f"## {one.bot}\n\n{words.counts(one.model_dump())}.\n"
        yield from _by_rule(one) if one.rules else ()
    yield "## Latest\n"
    yield from table(
        ["Time (UTC)", "Bot", "Trade", "Verdict", "Outcome", "Why"],
        (
            [
                *(row["ts"][:19].replace("T", " "), row["bot"], redacted(row["trade_id"])),
                f"{row['verdict']} ({'late' if row['late'] else row['mode']})",
                words.outcome(row["outcome"]),
                _reason(row, veil),
            ]
            for row in recent
        ),
    )


def _reason(verdict: dict[str, Any], veil: Veil) -> str:
    """A model's words may come from any entry that it was shown, cited or not."""
    is_hidden = any(map(veil.hides_cite, verdict["cites"])) or (
        veil.claims and verdict["by"] == "model"
    )
    return verdict["reason"][:200] if verdict["cites"] and not is_hidden else ""


def _bots(
    bots: Sequence[Bot],
    every: Sequence[BotGates],
    reports: Sequence[BotReport],
    problems: list[str],
) -> Iterator[str]:
    yield f"# Bots\n\n{_METHOD}"
    yield from _scores(reports)
    for bot, of_the_bot in zip(bots, every, strict=False):
        yield f"## {bot.name}: {bot.mode}\n\nIts log is {words.log_state(bot.model_dump())}.\n"
        rows = ([row.gate, "open" if row.open else "shut", row.says] for row in of_the_bot.gates)
        yield from table(["Gate", "State", "Detail"], rows)
        for one in (one for one in reports if one.bot == bot.name and one.rules):
            yield from _by_rule(one)
    if problems:
        yield from table(["Problems"], ([written(redacted(problem))] for problem in problems))
