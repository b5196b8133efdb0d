"""Commands for the verdicts on the bots' trades, their score, and going live."""

from collections.abc import Iterator
from pathlib import Path

import click

from brain_daemon.core import score_wording as words
from brain_daemon.interfaces.cli import completion
from brain_daemon.interfaces.cli.output import Reply, alarming, bold, call, dim, plural, prints

_NO_BOTS = "No bots yet. Name each one's log under [bots.NAME] in the config."
_for_a_bot = click.option("--bot", metavar="ID", help="Only this bot.")


def show_verdicts(reply: Reply) -> Iterator[str]:
    for row in reply["verdicts"]:
        verdict = {"veto": alarming("VETO   "), "warn": bold("warn   ")}.get(row["verdict"])
        mode = f"{row['mode']}, late" if row["late"] else row["mode"]
        yield (
            f"{dim(row['ts'][:19] + 'Z')} {row['bot']} {row['trade_id']} "
            f"{verdict or row['verdict']} ({mode}) {words.outcome(row['outcome'])}"
        ).rstrip()
        if row["cites"]:
            by = "" if row["by"] == "rules" else f"the {row['by']}, {row['confidence']:.0%} sure: "
            yield f"  {by}{row['reason']}"
            yield from (dim(f"  {cite}") for cite in row["cites"])
        if row["verdict"] == "veto" and row["gates_failed"]:
            yield dim(f"  not blocked; gates shut: {', '.join(row['gates_failed'])}")
        if row["checks"]["recall"] == "ran" or not row["checks"]["recall"].startswith("skipped"):
            yield dim("  " + "; ".join(f"{name} {how}" for name, how in row["checks"].items()))
        yield from (
            f'  skipped the rule of "{claim}": {why}' for claim, why in row["rules_skipped"].items()
        )
    if not reply["verdicts"]:
        yield "No verdicts yet. They come from the logs named under [bots.NAME] in the config."


@click.command()
@_for_a_bot
@click.option("--limit", type=int, default=50, show_default=True, help="How many.")
@prints(show_verdicts)
def verdicts(bot: str | None, limit: int) -> Reply:
    """List the verdicts on your bots' trades, newest first."""
    return call("verdicts", bot=bot, limit=limit)


@click.group()
def oversight() -> None:
    """Score the verdicts, try rules, and see what going live needs."""


def _show_gates(reply: Reply) -> Iterator[str]:
    for bot in reply["bots"]:
        yield bold(f"{bot['bot']}: {bot['mode']}")
        for row in bot["gates"]:
            yield f"  {'open' if row['open'] else alarming('SHUT')}  {row['gate']:<8} {row['says']}"
    yield from [] if reply["bots"] else [_NO_BOTS]


@oversight.command()
@_for_a_bot
@prints(_show_gates)
def gates(bot: str | None) -> Reply:
    """Show each gate to live verdicts, and what it still needs."""
    return call("oversight_gates", bot=bot)


def _scores(row: Reply) -> Iterator[str]:
    yield f"  accuracy        {words.share(row['accuracy'])}"
    yield f"  always approve  {words.share(row['always_approve'])}"
    yield f"  vetoes right    {words.share(row['vetoes_right'])}"
    yield f"  vetoes saved    {words.money(row['saved'])}"


def _show_report(reply: Reply) -> Iterator[str]:
    for bot in reply["bots"]:
        yield bold(f"{bot['bot']}: {plural(bot['verdicts'], 'verdict')}")
        yield dim(f"  {words.counts(bot)}")
        yield f"  judged in time  {words.share(bot['in_time'])}"
        yield from _scores(bot)
        for rule in bot["rules"]:
            yield f"  {rule['claim']}  {dim(rule['rule'] or '')}"
            scored = f"; {words.vetoes(rule)}" if rule["vetoes"] else ""
            yield f"    {rule['vetoes']:,} vetoed in time{scored}"
    yield dim("Late verdicts are not scored. Ranges are 95%.") if reply["bots"] else _NO_BOTS


@oversight.command()
@_for_a_bot
@click.option("--since", metavar="DATE", help="Only verdicts from this day on.")
@prints(_show_report)
def report(bot: str | None, since: str | None) -> Reply:
    """Show how often the verdicts were right, and what the vetoes saved or cost."""
    return call("oversight_report", bot=bot, since=since)


def _located(log: str | None) -> str | None:
    """The daemon has another working folder. A bot's name or a server's path goes as it is."""
    return str(Path(log).resolve()) if log and Path(log).is_file() else log


def _show_replay(reply: Reply) -> Iterator[str]:
    yield (
        f"{bold(reply['rule'])} would have vetoed {reply['vetoes']:,} of "
        f"{plural(reply['trades'], 'trade')}, of which {reply['resolved']:,} are resolved."
    )
    yield from _scores(reply)
    yield dim("A rule that was written with these trades in view will do worse on new ones.")


_read_as = click.option("--bot", metavar="ID", help="Read LOG with this bot's `fields`.")


@oversight.command()
@click.argument("log", shell_complete=completion.paths)
@click.option("--rule", required=True, metavar="EXPR", help="A condition on a trade's fields.")
@_read_as
@prints(_show_replay)
def replay(log: str, rule: str, bot: str | None) -> Reply:
    """Backtest a rule on LOG, which is a file or a bot's id. Nothing is changed."""
    return call("oversight_replay", log=_located(log), rule=rule, bot=bot)


def _show_suggestions(reply: Reply) -> Iterator[str]:
    for row in reply["suggestions"]:
        yield f"{row['bot'] + ': ' if row['bot'] else ''}{bold(row['rule'])}"
        yield dim(f"  on the earlier trades: {words.vetoes(row['found_on'])}")
        yield f"  on the later trades:   {words.vetoes(row['held_on'])}, p = {row['p_value']:.2g}"
        if row["review_id"]:
            yield f"  To put it in force: brainctl review approve {row['review_id']}"
    found = {row["bot"] for row in reply["suggestions"]}
    for row in (row for row in reply["searched"] if row["bot"] not in found and row["is_enough"]):
        yield (
            f"{row['bot'] or 'The log'}: no rule from the first {plural(row['found_on'], 'trade')} "
            f"held on the last {row['tested_on']:,}."
        )
    if not any(row["is_enough"] for row in reply["searched"]):
        yield "There are too few trades to search." if reply["searched"] else _NO_BOTS


@oversight.command()
@click.argument("log", shell_complete=completion.paths, required=False)
@click.option("--bot", metavar="ID", help="Only this bot; with LOG, read it with its `fields`.")
@prints(_show_suggestions)
def suggest(log: str | None, bot: str | None) -> Reply:
    """Propose simple rules that would have avoided losses, from the bots' trades or from LOG."""
    return call("oversight_suggest", log=_located(log), bot=bot)


def show_audited_bot(row: Reply) -> Iterator[str]:
    yield f"{row['bot']}: {row['says'] if row['ok'] else alarming(row['says'])}"
    if row["lines"] is not None:
        counted = f"{plural(row['trades'], 'trade')} in {plural(row['lines'], 'line')}"
        yield dim(f"  {counted}, {row['unreadable']:,} unreadable")
    if row["missing"]:
        yield "  `brainctl sync` judges those still in the log. For the rest: --accept-loss"


@oversight.command()
@_for_a_bot
@click.option("--accept-loss", is_flag=True, help="Give up missed trades that the log has lost.")
@prints(
    lambda reply: [line for row in reply["bots"] for line in show_audited_bot(row)] or [_NO_BOTS],
    is_no=lambda reply: not all(row["ok"] for row in reply["bots"]),
)
def audit(bot: str | None, accept_loss: bool) -> Reply:
    """Count each log where it is written, and compare with the verdicts.

    Exits 1 when there is a gap, or a log cannot be counted.
    """
    return call("oversight_audit", bot=bot, accept_loss=accept_loss)


@oversight.command()
@prints(lambda reply: reply["source"].splitlines())
def client() -> Reply:
    """Print the one-file client with which a bot asks before it trades."""
    from importlib.resources import files

    return {"source": (files("brain_daemon") / "bot_client.py").read_text("utf-8")}
